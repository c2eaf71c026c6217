"""Each account's tokens, by model and month."""

from datetime import UTC, datetime

import pytest

from conversations import log
from conversations.llm import usage
from conversations.providers import Address
from tests.support.connections import HOME, finish_jobs, start
from tests.support.in_process import ask
from tests.support.model_server import Failure, Script, count_tokens


def rows(api, **query):
    return api.get("/api/usage", query).json()["results"]


def test_every_job_is_counted_under_its_own_model_and_erasing_lowers_nothing(api, account, hosted, home):
    conversation = start(account)
    turn = ask(conversation, "I keep bees")
    ask(start(account, HOME), "I keep hens")
    finish_jobs()
    counted = {row["model"]: row for row in rows(api)}
    assert {model: row["requests"] for model, row in counted.items()} == {
        HOME: 3,
        "openai:summary": 2,
        "openai:test": 1,
        "openai:vectors": 2,
    }
    answers = counted["openai:test"]
    assert (answers["prompt_tokens"], answers["reply_tokens"], answers["estimated_tokens"]) == (
        count_tokens(hosted.calls[0].prompt),
        count_tokens(turn.answer),
        0,
    )
    background = sum(count_tokens(call.prompt) for call in (*hosted.summary_calls, *hosted.fact_calls))
    assert counted["openai:summary"]["prompt_tokens"] == background

    log.erase_turn(account, turn.request_id)
    log.delete_conversation(account, conversation.public_id)
    finish_jobs()
    assert rows(api) == list(counted.values())


@pytest.mark.any_database
def test_what_a_server_does_not_count_is_estimated_and_what_it_refuses_is_free(api, conversation, scripted):
    scripted.queue(Failure(401))
    ask(conversation, "Hello")
    assert rows(api) == []
    scripted.queue(
        Script(["Half an ans", Failure(429, "You exceeded your current quota", "insufficient_quota")])
    )
    ask(conversation, "Hello")
    [row] = rows(api)
    assert row["reply_tokens"] > 0
    assert row["estimated_tokens"] == row["prompt_tokens"] + row["reply_tokens"]


def test_a_member_sees_their_own_months_and_an_owner_sees_everyones(
    api, owner_api, account, other_account, monkeypatch
):
    for who, day in ((account, (2026, 11, 30)), (account, (2026, 12, 1)), (other_account, (2026, 12, 31))):
        with monkeypatch.context() as clock:
            clock.setattr(usage.timezone, "now", lambda day=day: datetime(*day, 23, tzinfo=UTC))
            for _ in range(2):
                usage.record(who.pk, Address("openai", "test"), prompt=10, reply=1)

    def seen(client, **query):
        return [(row["account"], row["month"], row["prompt_tokens"]) for row in rows(client, **query)]

    assert seen(api) == [("member", "2026-12", 20), ("member", "2026-11", 20)]
    assert seen(owner_api, month="2026-12") == [("member", "2026-12", 20), ("other", "2026-12", 20)]
    assert api.get("/api/usage", {"month": "December"}).status_code == 400
