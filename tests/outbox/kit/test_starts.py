"""A new conversation's options travel with its messages."""

import json

import httpx
import pytest

from outbox.kit import Engine, Failure, State, Store
from outbox.kit.errors import Invalid
from outbox.kit.item import Problem
from tests.support.person import new_id

STARTS = {"model": "home/ollama:qwen3:8b", "temporary": True}


def test_they_outlast_a_restart_the_first_message_and_a_remedy(tmp_path):
    first = Store(tmp_path, "token").enqueue("One", starts=STARTS)
    store = Store(tmp_path, "token")
    second = store.enqueue("Two", conversation_id=first.conversation_id)
    store.discard(first.request_id)
    store.update(second.request_id, state=State.FAILED, problem=Problem("conversation_deleted", "Gone."))

    assert store.send_as_new(second.request_id).starts == STARTS
    assert store.enqueue("Elsewhere").starts == {}
    assert json.loads((tmp_path / "turns.json").read_bytes())["version"] == 2


def test_options_that_are_off_leave_a_store_that_older_kits_open(tmp_path):
    store = Store(tmp_path, "token")
    store.enqueue("One", starts={"model": "", "temporary": False})
    with pytest.raises(Invalid):
        store.enqueue("Two", starts={"model": ["a list"]})
    document = json.loads((tmp_path / "turns.json").read_bytes())
    assert (document["version"], ["starts" in item for item in document["items"]]) == (1, [False])


def test_an_engine_that_ignores_them_is_sent_no_words():
    conversation_id = new_id()
    earlier = httpx.MockTransport(
        lambda _: httpx.Response(201, json={"id": conversation_id, "turn_count": 0})
    )
    with Engine("http://pippa.test", transport=earlier) as engine, pytest.raises(Failure) as refusal:
        engine.create(conversation_id, STARTS)
    assert refusal.value.code == "invalid"
