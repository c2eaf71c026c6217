"""What servers put in a stream besides plain words."""

import itertools
import json

import pytest

from conversations.providers import Call, Problem, ProviderError, Reasoning
from tests.conversations.providers.calls import ask, refusal, request, take_until, text_of
from tests.support.model_server import Raw, Script

pytestmark = pytest.mark.any_database

PINGS = [("openai", ": PROCESSING\n\n"), ("anthropic", 'event: ping\ndata: {"type": "ping"}\n\n')]


def delta(**fields):
    return Raw(f"data: {json.dumps({'choices': [{'delta': fields}]}, ensure_ascii=False)}\r\n\r\n")


@pytest.mark.parametrize(
    ("finish", "problem"),
    [
        ("error", Problem.BROKEN_STREAM),
        ("insufficient_system_resource", Problem.BROKEN_STREAM),
        ("never_heard_of", Problem.BROKEN_STREAM),
        ("model_length", Problem.TOO_LONG),
        ("content_filter: PROHIBITED_CONTENT", Problem.CONTENT_REFUSED),
    ],
)
def test_only_a_known_good_reason_is_an_end(model, address, finish, problem):
    model.queue(Script(["Half"], finish=finish))
    assert refusal(address).problem is problem


@pytest.mark.parametrize("kind", ["openai"])
def test_content_may_come_as_a_list_of_parts(model, address):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}
    model.queue(Script([delta(content=[thinking, {"type": "text", "text": "One\u2028"}]), "two"]))
    pieces = ask(address)
    assert (text_of(pieces, Reasoning), text_of(pieces)) == ("Hmm.", "One\u2028two")


@pytest.mark.parametrize("kind", ["openai"])
@pytest.mark.parametrize("form", ['{"error": {"message": "%s"}}', '{"message": "%s"}', "%s"])
def test_an_error_event_is_sorted_whatever_its_form(model, address, form):
    model.queue(Script([Raw(f"event: error\ndata: {form % 'n_keep (4500) >= n_ctx (4096)'}\n\n")]))
    error = refusal(address)
    assert (error.problem, error.window) == (Problem.TOO_LONG, 4096)


@pytest.mark.parametrize(("kind", "ping"), PINGS)
@pytest.mark.slow
def test_pings_are_signs_of_life(model, address, ping):
    model.queue(Script(["One", *[Raw(ping), 0.05] * 30, " two"]))
    with Call(address, request(), pause_seconds=1) as call:
        assert text_of(take_until(call)) == "One two"


@pytest.mark.parametrize(("kind", "ping"), PINGS)
def test_pings_alone_are_not_waited_on_for_ever(model, address, ping, monkeypatch):
    monkeypatch.setattr("conversations.providers.call.PINGING_FACTOR", 0.001)
    model.queue(Script(itertools.cycle([Raw(ping), 0.02])))
    with pytest.raises(ProviderError, match=r"model_stalled: Only pings"):
        ask(address)
