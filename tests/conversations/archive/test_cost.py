"""An import's cost follows its turns, however many conversations they are in."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from conversations.log.importing import batches
from conversations.models import LogHead
from conversations.recall.models import Passage, Volume
from tests.support.exports import jsonl, log_records
from tests.support.log_contents import all_columns, all_exchanges

TALK = [(f"Question {number}?", f"Answer {number}.") for number in range(300)]


def in_conversations_of(length, talk=TALK):
    starts = range(0, len(talk), length)
    return jsonl(
        [each for start in starts for each in log_records(f"Talk {start}", *talk[start : start + length])]
    )


def queries_and_commits(run):
    with CaptureQueriesContext(connection) as captured:
        run()
    locking = f'SELECT "{LogHead._meta.db_table}"'
    return len(captured), sum(query["sql"].startswith(locking) for query in captured)


def test_many_conversations_take_no_more_queries_or_commits_than_one(run_import, account, other_account):
    one = queries_and_commits(lambda: run_import(in_conversations_of(300)))
    many = queries_and_commits(lambda: run_import(in_conversations_of(10), to=other_account))

    assert many[0] <= 1.2 * one[0]
    assert many[1] <= one[1] + 1
    assert min(one[1], many[1]) >= len(TALK) * batches.TURN_SIZE / batches.BATCH_SIZE


def test_conversations_that_share_a_write_are_stored_and_indexed_as_if_alone(
    run_import, account, other_account, monkeypatch
):
    def indexed(owner):
        counts = Volume.objects.filter(account=owner).values_list(
            "turn_count", "passage_count", "typed_tokens", "answer_tokens"
        )
        return sorted(counts), list(
            Passage.objects.filter(turn__account=owner).order_by("pk").values_list("text")
        )

    run_import(in_conversations_of(2, TALK[:7]))
    monkeypatch.setattr("conversations.log.importing.fresh.stands_alone", lambda arrival: False)
    run_import(in_conversations_of(2, TALK[:7]), to=other_account)

    assert (all_columns(account), indexed(account)) == (all_columns(other_account), indexed(other_account))


def test_two_conversations_of_one_write_may_name_the_same_turn(run_import, account):
    run_import(jsonl([*log_records("One", TALK[0]), *log_records("Two", TALK[0])]))

    assert all_exchanges(account) == [("One", TALK[:1]), ("Two", TALK[:1])]
    assert len({turn.copy_key for turn in account.turns.all()}) == 1
