import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from django.db import connection

from conversations import log
from conversations.archive import export
from conversations.archive.importer import import_archive
from conversations.archive.report import Report
from conversations.log import files
from conversations.models import Job, Turn
from pippa.errors import Refusal
from tests.support.exports import id_of, jsonl, log_records, zipped
from tests.support.in_process import ask, do_background_work
from tests.support.log_contents import all_exchanges, attached_files, exchanges_of, turns, visible

TALK = [(f"question {number}", f"answer {number}") for number in range(1, 8)]
FILE_ID = id_of("a file")


def trip(*exchanges):
    return jsonl(log_records("Trip", *exchanges))


def with_file(records, **fields):
    records[-1]["attachments"] = [{"id": FILE_ID, "name": "notes.txt", **fields}]
    return zipped({"log.jsonl": jsonl(records), f"files/{FILE_ID}.txt": b"gate 14"})


def test_the_fewest_fields_are_enough_and_keep_their_ids_and_dates(run_import, api):
    report = run_import(trip(("Where to?", "Jeju.")))

    assert (report.sources, report.new, report.turns) == (["Pippa"], 1, 1)
    conversation = api.get(f"/api/conversations/{id_of('Trip')}").json()
    assert (conversation["title"], conversation["origin_surface"]) == ("Trip", "phone")
    assert (conversation["created_at"], conversation["updated_at"]) == (
        "2024-05-08T13:56:00Z",
        "2024-05-08T23:00:00Z",
    )
    turn = api.get(f"/api/turns/{id_of('Where to?')}").json()
    assert (turn["seq"], turn["status"], turn["answer"]) == (1, "answered", "Jeju.")


def test_an_import_calls_no_model_and_leaves_nothing_pending(run_import, account, scripted):
    records = log_records("", ("one", None), ("two", "half an ans"), ("three", ""))
    records[2]["status"], records[3]["status"] = "answering", "pending"

    run_import(jsonl(records))

    assert [(turn.status, turn.answer) for turn in turns(visible(account)[0])] == [
        ("cancelled", ""),
        ("cancelled", "half an ans"),
        ("cancelled", ""),
    ]
    assert not Job.objects.exists()


def test_imported_turns_are_found_by_search(run_import, api):
    run_import(trip(("제주도에서 카드결제를 Django로 했다", "잘했어")))

    assert [hit["request_id"] for hit in api.get("/api/search?q=결제").json()["results"]] == [
        id_of("제주도에서 카드결제를 Django로 했다")
    ]


def test_a_repeat_adds_nothing_and_undoes_nothing(run_import, account, short_batches):
    run_import(trip(*TALK))
    log.update_conversation(account, id_of("Trip"), title="Renamed", starred=True)

    report = run_import(trip(*TALK) + trip(*TALK))

    assert (report.unchanged, report.turns) == (1, 0)
    assert all_exchanges(account) == [("Renamed", TALK)]


def test_a_longer_export_adds_its_new_turns_and_a_shorter_one_nothing(run_import, account, short_batches):
    run_import(trip(*TALK[:3]))

    longer, shorter = run_import(trip(*TALK)), run_import(trip(*TALK[:2]))

    assert (longer.extended, longer.turns, shorter.unchanged) == (1, 4, 1)
    assert all_exchanges(account) == [("Trip", TALK)]


def test_an_answer_that_came_after_the_first_export_is_added(run_import, account):
    run_import(trip(TALK[0], (TALK[1][0], None)))

    run_import(trip(*TALK[:3]))

    assert all_exchanges(account) == [("Trip", TALK[:3])]


def test_a_newer_answer_to_the_last_turn_becomes_another_attempt(run_import, account):
    for answer in ("Jeju.", "Busan.", "Jeju.", "Busan."):
        run_import(trip(("Where to?", answer)))

    [turn] = turns(visible(account)[0])
    assert turn.answer == "Busan."
    assert [reply.text for reply in turn.replies.order_by("attempt")] == ["Jeju.", "Busan."]


def test_a_conversation_that_went_on_in_both_places_comes_in_as_one_fork(
    run_import, account, scripted, short_batches
):
    run_import(trip(*TALK[:3]))
    here = ask(visible(account)[0], "asked here")

    first, again, later = run_import(trip(*TALK[:5])), run_import(trip(*TALK[:5])), run_import(trip(*TALK))

    original, fork = visible(account)
    assert exchanges_of(original) == [*TALK[:3], ("asked here", here.answer)]
    assert (exchanges_of(fork), fork.fork_of, fork.fork_before_seq) == (TALK, original, 4)
    assert (first.names["forked"], again.unchanged, later.turns) == (["Trip"], 1, 2)


@pytest.mark.parametrize("changed", [("question 1", "another answer"), ("question 1, edited", "answer 1")])
def test_other_words_under_the_same_id_overwrite_nothing(run_import, account, changed):
    run_import(trip(*TALK[:2]))
    records = log_records("Trip", *TALK[:2])
    records[1]["text"], records[1]["answer"] = changed

    run_import(jsonl(records))
    run_import(jsonl(records))

    assert all_exchanges(account) == [("Trip", TALK[:2]), ("Trip", [changed, TALK[1]])]


def test_carrying_exports_back_and_forth_settles(run_import, account, other_account):
    run_import(trip(*TALK[:2]))
    run_import(trip(TALK[0], TALK[2]), to=other_account)

    def swap():
        there = run_import(b"".join(export.zipped(account)), to=other_account)
        return there.new + run_import(b"".join(export.zipped(other_account))).new

    swap()
    swap()

    assert swap() == 0
    for each in (account, other_account):
        assert {tuple(said) for _, said in all_exchanges(each)} == {(TALK[0], TALK[1]), (TALK[0], TALK[2])}


def test_a_deleted_conversation_is_skipped_and_reported(run_import, account):
    both = with_file([*log_records("Other", ("kept", "yes")), *log_records("Trip", *TALK)])
    run_import(both)
    log.delete_conversation(account, id_of("Trip"))

    report = run_import(both)

    assert report.names["deleted"] == ["Trip"]
    assert all_exchanges(account) == [("Other", [("kept", "yes")])]
    assert not account.attachments.exists()


def test_an_erased_turn_comes_back_neither_in_its_place_nor_in_a_fork(
    run_import, account, scripted, django_capture_on_commit_callbacks
):
    records = log_records("Trip", ("my secret", "noted"))
    run_import(with_file(records))
    ask(visible(account)[0], "asked here")

    with django_capture_on_commit_callbacks(execute=True):
        log.erase_turn(account, id_of("my secret"))
        report = run_import(with_file(records))
        run_import(
            zipped({"log.jsonl": jsonl(records + log_records("Trip", TALK[0])), f"files/{FILE_ID}": b"x"})
        )

    assert report.unchanged == 1
    assert [exchanges_of(each)[0] for each in visible(account)] == [("", ""), ("", "")]
    assert list(files.folder().iterdir()) == []


def test_erasing_a_turn_reaches_its_copy_in_an_imported_fork(run_import, account):
    run_import(trip(*TALK[:2]))
    run_import(trip(TALK[0], TALK[2]))

    log.erase_turn(account, id_of(TALK[0][0]))

    assert [exchanges_of(each) for each in visible(account)] == [[("", ""), TALK[1]], [("", ""), TALK[2]]]


@pytest.mark.parametrize("batches", [1, 2, 3])
def test_an_interrupted_import_shows_nothing_and_the_next_finishes_it(
    run_import, account, api, short_batches, batches
):
    def crash(fraction):
        if Turn.objects.count() >= 2 * batches:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_import(trip(*TALK, ("one more", "yes")), progress=crash)

    assert api.get("/api/conversations").json()["results"] == []
    assert api.get(f"/api/turns/{id_of(TALK[0][0])}").status_code == 404
    assert api.get("/api/search?q=question").json()["results"] == []
    assert run_import(trip(*TALK, ("one more", "yes"))).turns == 8
    assert all_exchanges(account) == [("Trip", [*TALK, ("one more", "yes")])]


@pytest.mark.django_db(transaction=True)
def test_imports_at_once_make_one_conversation(account, tmp_path, short_batches):
    path = tmp_path / "trip.jsonl"
    path.write_bytes(trip(*TALK))

    def import_it(_):
        import_archive(account, path, Report(), lambda fraction: None)
        connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(import_it, range(4)))

    assert all_exchanges(account) == [("Trip", TALK)]


def test_two_accounts_import_the_same_ids_apart(run_import, account, other_account):
    run_import(trip(*TALK))
    log.delete_conversation(account, id_of("Trip"))

    run_import(trip(*TALK), to=other_account)

    assert (all_exchanges(account), all_exchanges(other_account)) == ([], [("Trip", TALK)])


def test_turns_of_several_conversations_may_be_interleaved(run_import, account):
    first, second = log_records("First", *TALK[:2]), log_records("Second", *TALK[2:4])

    run_import(jsonl(record for pair in zip(first, second, strict=True) for record in pair))

    assert all_exchanges(account) == [("First", TALK[:2]), ("Second", TALK[2:4])]


def test_what_no_database_can_hold_is_replaced(run_import, account):
    records = log_records("Trip", ("", "line\u2028break\r\n"))
    records[0]["title"] = records[1]["text"] = "a\ud83d b\0 😀"

    run_import(jsonl(records))

    assert all_exchanges(account) == [("a\ufffd b\ufffd 😀", [("a\ufffd b\ufffd 😀", "line\u2028break\r\n")])]


def test_a_date_without_a_zone_is_utc(run_import, account):
    records = log_records("Trip", TALK[0])
    records[1]["created_at"] = "2024-05-09 08:00"

    run_import(jsonl(records))

    assert turns(visible(account)[0])[0].created_at == datetime(2024, 5, 9, 8, tzinfo=UTC)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"type": "turn", "text": "cut sho', "one whole JSON object"),
        ("[" * 100_000, "one whole JSON object"),
        ("[1, 2]", "its type must be"),
        ({"type": "Turn"}, "its type must be"),
        ('{"type": "pippa", "version": 2}', "Upgrade"),
        ({"request_id": "41"}, "request_id"),
        ({"text": ["a", "list"]}, "text"),
        ({"answer": "a" * 8_000_001}, "8 million characters"),
        ({"created_at": "01/02/2024"}, "created_at"),
        ({"created_at": "0001-01-01T00:00:00+09:00"}, "created_at"),
        ({"conversation_id": str(uuid.UUID(int=7))}, "no line describes"),
        ({"replies": [{"attempt": 1}, {"attempt": 1}]}, "one attempt number"),
        ({"replies": [{"context": {"parts": "none"}}]}, "context"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_nothing_is_imported(run_import, account, line, said):
    if isinstance(line, dict):
        line = json.dumps(log_records("Trip", TALK[1])[1] | line)

    with pytest.raises(Refusal, match=f"trip.jsonl, line 4: .*{said}"):
        run_import(trip(TALK[0]) + line.encode(), "trip.jsonl")

    assert not account.conversations.exists()


def test_unknown_fields_are_ignored_and_unknown_lines_reported(run_import, account):
    records = log_records("Trip", TALK[0])
    records[1]["mood"] = "sunny"

    report = run_import(jsonl([*records, {"type": "dream"}]))

    assert all_exchanges(account) == [("Trip", TALK[:1])]
    assert report.names["unknown_records"] == ["4: dream"]


def test_a_file_that_was_missing_or_damaged_comes_with_a_later_import(run_import, account):
    records = log_records("Trip", TALK[0])

    damaged = run_import(with_file(records, sha256="0" * 64))
    run_import(with_file(records))
    do_background_work()

    [turn] = turns(visible(account)[0])
    assert damaged.names["damaged"] == ["notes.txt (Trip)"]
    assert attached_files(turn) == [("notes.txt", b"gate 14")]
    assert turn.attachments[0].text == "gate 14"


def test_standing_instructions_come_along_but_replace_none(run_import, account):
    run_import(jsonl([{"type": "account", "instructions": "Answer in French."}]))
    report = run_import(jsonl([{"type": "account", "instructions": "Shout."}]))

    account.refresh_from_db()
    assert (account.instructions, report.counts) == ("Answer in French.", {"instructions": 1})
