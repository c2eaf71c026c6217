import uuid
from dataclasses import replace

import pytest

from conversations import log
from conversations.llm import budget
from conversations.models import Step, Turn
from conversations.tools import references, registry
from conversations.tools.base import Context
from tests.conversations.facts.conftest import memory  # noqa: F401
from tests.support.in_process import fill, run_jobs, submit


class Own:
    """Calls Pippa's own tools as the engine does, and stores each call as a step."""

    def __init__(self, account):
        self.account = account
        self.room = 2000

    def conversation(self, *said, account=None, **fields):
        made = log.create_conversation(account or self.account, uuid.uuid4(), origin_surface="api")[0]
        type(made).objects.filter(pk=made.pk).update(**fields)
        made.refresh_from_db()
        fill(made, [(text, "I see.") for text in said])
        return made

    def turn(self, text="Well?", within=None, **fields):
        turn = submit(within or self.conversation(), text, **fields)
        run_jobs("read")
        return turn

    def context(self, turn, **limits):
        turn = Turn.objects.get(pk=turn.pk)
        limited = replace(budget.for_conversation(turn.conversation), **limits)
        return Context(turn, limited, list(turn.steps.all()), self.room)

    def offered(self, turn):
        return {tool.name: tool for tool in registry.tools_for(self.context(turn))}

    def call(self, turn, tool, **arguments):
        result = self.offered(turn)[tool].run(self.context(turn), arguments)
        fields = {"result": result.text, "references": result.references, "status": "done"}
        position = turn.steps.count() + 1
        return Step.objects.create(
            turn=turn, position=position, attempt=1, round=position, tool=tool, **fields
        )

    def text(self, step):
        return f"{step.result}\n{references.quote(Turn.objects.get(pk=step.turn_id), step.references)}"

    def search(self, query, within=None, **days):
        return self.text(self.call(self.turn(within=within), "search_memory", query=query, **days))


@pytest.fixture
def own(account, scripted):
    return Own(account)
