"""Tools for in-process tests, which count their calls. The `toolbox` fixture offers these and no others."""

import pytest

from conversations import answering, log
from conversations.serializers import TurnSerializer
from conversations.tools import registry
from conversations.tools.base import Result, Tool, always
from tests.support.in_process import fresh

TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "additionalProperties": False}


class Toolbox:
    """It has `look`, which reads from outside, `send`, which asks and changes, and `note`, her own."""

    def __init__(self):
        self.tools, self.calls = {}, []
        self.add("look", outside=True)
        self.add("send", outside=True, changes=True, needs_consent=always)
        self.add("note", changes=True)

    def add(self, name, run=None, parameters=TEXT, description="A tool.", **fields):
        def counted(context, arguments):
            self.calls.append((name, arguments.get("text")))
            return run(context, arguments) if run else Result(f"{name} got {arguments.get('text')}")

        self.tools[name] = Tool(name, description, parameters, counted, **fields)
        return self.tools[name]


@pytest.fixture
def toolbox(monkeypatch):
    box = Toolbox()
    monkeypatch.setattr(registry, "TOOLS", [lambda context: box.tools.values()])
    monkeypatch.setattr(registry, "ENGINE_CALLS", [])
    monkeypatch.setattr("conversations.answering.turn.RETRY_PAUSES", (0, 0, 0))
    return box


def shown(turn):
    """The turn's JSON as it is now."""
    return TurnSerializer(fresh(turn)).data


def statuses(turn):
    return [step["status"] for step in shown(turn)["steps"]]


def go_on(turn):
    answering.answer_pending(turn.conversation_id)
    return fresh(turn)


def decide(turn, approved):
    """Answer the first request for consent, and let the turn go on."""
    step = turn.steps.filter(status="awaiting_approval").first()
    log.decide_step(turn.account, turn.request_id, step.public_id, approved=approved)
    return go_on(turn)


def retry(turn):
    log.retry_turn(turn.account, turn.request_id, fresh(turn).attempt)
    return go_on(turn)
