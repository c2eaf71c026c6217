"""`search_memory` finds what recall may draw on, and its stored result follows the log."""

import json
import uuid
from datetime import UTC, datetime

import pytest

from conversations import facts, log
from conversations.llm import tokens
from conversations.log import signals
from conversations.models import Fact, Turn
from conversations.tools import references
from conversations.tools.base import ToolError
from tests.support.in_process import fill, upload

LOCKER = "The locker code at the pool is 4417."


def said_on(conversation, *moments):
    for turn, moment in zip(conversation.turns.order_by("seq"), moments, strict=True):
        Turn.objects.filter(pk=turn.pk).update(created_at=moment)
    signals.send_turns_changed(list(conversation.turns.order_by("seq")))


def test_it_finds_messages_files_and_facts_and_stores_none_of_their_words(own, account):
    elsewhere = own.conversation(LOCKER, "Who built the pyramids?", title="Swimming")
    own.turn("See this.", elsewhere, attachments=[upload(elsewhere, "rules.txt", b"A locker costs 3 euros.")])
    facts.add_fact(account, uuid.uuid4(), "Rents a locker by the year")
    here = own.conversation("내 사물함은 locker 12번이야")
    step = own.call(own.turn("Which locker was it?", here), "search_memory", query="locker")
    found = own.text(step)
    assert all(each in found for each in [LOCKER, '"Swimming"', "3 euros", "by the year", "12번"])
    assert "Which locker" not in found
    assert "locker" not in json.dumps([step.result, step.references])


def test_it_says_when_it_finds_nothing(own):
    own.conversation(LOCKER)
    assert "Nothing was found" in own.search("giraffe")


def test_the_result_fits_its_room(own):
    own.conversation(*(f"Locker number {n} is painted in colour {n}. " * 5 for n in range(40)))
    own.room = 400
    assert 200 < tokens.estimate(own.search("locker")) <= 400


@pytest.mark.parametrize(
    ("there", "here", "found"),
    [
        ({"kept_apart": True}, {}, False),
        ({}, {"kept_apart": True}, False),
        ({"private": True}, {}, False),
        ({"private": True}, {"private": True}, True),
        ({}, {"private": True}, True),
    ],
)
def test_it_obeys_keeping_apart_and_privacy(own, monkeypatch, there, here, found):
    monkeypatch.setattr("conversations.llm.config.ModelConfig.is_private", lambda *_: True)
    own.turn("Remember that my locker is blue.", own.conversation(LOCKER, **there))
    for days in ({}, {"after": "2020-01-01"}):
        result = own.search("locker", own.conversation(**here), **days)
        assert ("4417" in result, "blue" in result, references.LEFT_OUT in result) == (found, found, False)


def test_with_recall_across_off_it_searches_this_conversation_alone_and_says_so(own, account):
    own.conversation(LOCKER)
    account.recall_across = False
    account.save()
    found = own.search("locker", own.conversation("My locker is blue."))
    assert ("4417" in found, "blue" in found, "Only this conversation" in found) == (False, True, True)


def test_nothing_of_another_account_is_found_or_can_be_named(own, other_account):
    theirs = own.conversation(LOCKER, account=other_account).turns.get()
    fact, _ = facts.add_fact(other_account, uuid.uuid4(), "Has locker 4417")
    assert "4417" not in own.search("locker")
    forged = references.stored(
        references.Passages(request_id=theirs.request_id, copy_key=theirs.copy_key, places=[0]),
        references.Facts(facts=[fact.public_id]),
    )
    malformed = [{}, {"places": "x"}, 7, {**forged[0], "places": [2**70]}]
    assert references.quote(own.turn(), [*forged, *malformed]) == references.LEFT_OUT


def test_days_are_the_persons_own_and_are_applied_before_ranking(own, account):
    account.time_zone = "Asia/Seoul"
    account.save()
    own.conversation(*[f"The locker {n}" for n in range(150)])
    days = [datetime(2025, 3, day, 16, tzinfo=UTC) for day in (1, 2, 3)]
    said_on(own.conversation(*(f"A story, of which a locker is one part: {n}x" for n in (2, 3, 4))), *days)

    def found(query, **days):
        result = own.search(query, **days)
        assert "The locker" not in result
        return [n for n in (2, 3, 4) if f"{n}x" in result]

    assert found("locker", after="2025-03-03", before="2025-03-04") == [3]
    assert found("locker", after="2025-03-03", before="2025-03-03") == [3]
    assert found("locker", before="2025-03-04T00:00:00Z", after=None) == [2, 3]
    assert found("", after="0001-01-01", before="2025-04-01") == [2, 3, 4]
    assert found("giraffe", before="2025-03-03") == [2]
    assert found("locker", after="9999-12-31") == []


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": " "},
        {"query": "a", "after": "May"},
        {"query": "a", "after": "2025-02-02", "before": "2025-02-01"},
    ],
)
def test_bad_arguments_are_explained_to_the_model(own, arguments):
    with pytest.raises(ToolError):
        own.call(own.turn(), "search_memory", **arguments)


WITHDRAWALS = {
    "erase": lambda turn: log.erase_turn(turn.account, turn.request_id),
    "delete": lambda turn: log.delete_conversation(turn.account, turn.conversation.public_id),
    "keep apart": lambda turn: log.update_conversation(
        turn.account, turn.conversation.public_id, kept_apart=True
    ),
    "forget": lambda turn: facts.forget_fact(turn.account, Fact.objects.get().public_id),
}


@pytest.mark.parametrize("withdraw", WITHDRAWALS.values(), ids=WITHDRAWALS)
def test_what_is_withdrawn_leaves_a_stored_result_and_screens_are_told(own, withdraw):
    source = own.turn("Remember that my locker is 4417.")
    source.conversation.refresh_from_db()
    fill(source.conversation, [("And so on.", "Yes.")] * 12)
    own.conversation("The pool is closed.")
    quoting, unrelated = (own.call(own.turn(), "search_memory", query=each) for each in ("locker", "pool"))
    assert own.text(quoting).count("4417") == 2
    before = dict(Turn.objects.values_list("pk", "revision"))

    withdraw(source)
    assert ("4417" in own.text(quoting), references.LEFT_OUT in own.text(quoting)) == (False, True)
    after = dict(Turn.objects.values_list("pk", "revision"))
    assert [after[each.turn_id] > before[each.turn_id] for each in (quoting, unrelated)] == [True, False]


def test_a_fork_that_is_kept_apart_reads_its_own_copy(own, account):
    original = own.conversation(LOCKER, kept_apart=True)
    step = own.call(fill(original, [("Which?", "4417")])[0], "search_memory", query="locker")
    fork, _ = log.fork_conversation(
        account, uuid.uuid4(), source_id=original.public_id, before_seq=3, origin_surface="api"
    )
    log.delete_conversation(account, original.public_id)
    assert LOCKER in references.quote(fork.turns.get(seq=2), step.references)
