import io
import json
import random
import uuid
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from conversations import log
from conversations.archive import export
from conversations.log import attempts
from conversations.models import Turn
from pippa.errors import Refusal
from tests.support.exports import jsonl, log_records
from tests.support.in_process import ask, client_for, do_background_work, fill, submit
from tests.support.log_contents import all_columns, all_exchanges, attached_files, exported, turns, visible
from tests.support.selection import seeds

pytestmark = pytest.mark.slow

KEPT = Path(__file__).with_name("samples")
WORDS = ["tea", "서울에서", "😀", "\n", "\r\n", "  ", '"', "\\", "\u2028", "{", "<b>", "é", "e\u0301", "\x1b"]
CONTEXT = {"budget_tokens": 900, "used_tokens": 40, "parts": [], "yielded": []}


class Life:
    """Someone doing everything that changes the log, at random."""

    def __init__(self, account, seed):
        self.account, self.random = account, random.Random(seed)

    def live(self, steps):
        self.start()
        actions = [self.start, self.fork, self.mark, self.erase, self.delete, self.pin, self.retry, self.say]
        for action in self.random.choices(actions, [2, 2, 2, 1, 0.5, 2, 5, 14], k=steps):
            with suppress(Refusal, IndexError):
                action()

    def words(self):
        return "x" + "".join(self.random.choices(WORDS, k=self.random.randint(0, 6)))

    def new_id(self):
        return uuid.UUID(int=self.random.getrandbits(128))

    def conversation(self):
        return self.random.choice(visible(self.account))

    def turn(self):
        return self.random.choice(turns(self.conversation()))

    def start(self):
        log.create_conversation(self.account, self.new_id(), origin_surface="phone", title=self.words()[1:])

    def say(self):
        conversation = self.conversation()
        names = self.random.choices(
            ["a.txt", "사진 1.png", "no suffix"], k=self.random.choice([0, 0, 0, 1, 2])
        )
        stored = [
            log.store_attachment(self.account, self.new_id(), [self.words().encode()], name=each)
            for each in names
        ]
        written_at = self.random.choice([None, conversation.created_at])
        submit(
            conversation,
            self.words(),
            attachments=[each.public_id for each, _ in stored],
            written_at=written_at,
        )
        self.answer(conversation)

    def answer(self, conversation):
        reply = attempts.claim(conversation.pk)
        attempts.append(reply, self.words(), self.words()[1:], model="openai:test", context=CONTEXT)
        match self.random.choice(["finish"] * 4 + ["fail", "cancel", "restart"]):
            case "finish":
                attempts.finish(reply, prompt_tokens=40, reply_tokens=0, notices=["cut_off"])
            case "fail":
                attempts.fail(reply, "busy", self.words())
            case "cancel":
                log.cancel_turn(self.account, reply.turn.request_id)
            case "restart":
                attempts.finish(attempts.restart(reply), text=self.words())

    def retry(self):
        turn = turns(self.conversation())[-1]
        log.retry_turn(self.account, turn.request_id, turn.attempt)
        self.answer(turn.conversation)

    def fork(self):
        turn = self.turn()
        source = {"source_id": turn.conversation.public_id, "before_seq": turn.seq + 1}
        log.fork_conversation(self.account, self.new_id(), origin_surface="desktop", **source)

    def mark(self):
        marks = {name: self.random.random() < 0.5 for name in ("starred", "archived", "kept_apart")}
        log.update_conversation(self.account, self.conversation().public_id, model="ollama:small", **marks)

    def pin(self):
        log.pin_turn(self.account, self.turn().request_id, True)

    def erase(self):
        log.erase_turn(self.account, self.turn().request_id)

    def delete(self):
        log.delete_conversation(self.account, self.conversation().public_id)


@pytest.mark.parametrize("seed", seeds(3))
def test_any_log_comes_back_whole_from_its_export(
    run_import, account, other_account, scripted, short_batches, seed
):
    Life(account, seed).live(45)
    before, zipped = all_columns(account), exported(account)

    run_import(zipped, to=other_account)
    repeats = [run_import(zipped, to=other_account), run_import(zipped), run_import(exported(other_account))]

    assert all_columns(other_account) == all_columns(account) == before
    assert [report.unchanged for report in repeats] == [len(before)] * 3


@pytest.mark.parametrize("written_at", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_a_device_with_an_impossible_clock_does_not_spoil_the_export(
    run_import, account, other_account, conversation, written_at
):
    question = {"request_id": str(uuid.uuid4()), "text": "When?", "written_at": written_at}
    client_for(account).post(f"/api/conversations/{conversation.public_id}/turns", question)

    run_import(exported(account), to=other_account)

    assert [(turn.text, turn.written_at) for turn in turns(visible(other_account)[0])] == [("When?", None)]


def test_an_answer_under_way_is_exported_as_far_as_it_got(
    run_import, account, other_account, conversation, scripted
):
    answered = ask(conversation, "first")
    log.retry_turn(account, answered.request_id, 1)
    attempts.append(attempts.claim(conversation.pk), "a second tr", "")
    submit(conversation, "typed ahead")

    run_import(exported(account), to=other_account)

    first, second = turns(visible(other_account)[0])
    assert (first.status, first.answer, second.status) == ("answered", answered.answer, "cancelled")
    assert first.replies.get(attempt=2, status="cancelled").text == "a second tr"


def test_what_pippa_saw_comes_along_without_keys_that_would_point_at_other_rows(
    run_import, account, other_account, conversation, scripted, settings
):
    settings.PIPPA_CONTEXT_TOKENS = 2048
    fill(conversation, [(f"Note {number} about tea. " * 12, "Noted.") for number in range(60)])
    ask(conversation, "And coffee?")
    do_background_work()
    address = f"/api/turns/{ask(conversation, 'What was note 3?').request_id}/context"

    run_import(exported(account), to=other_account)

    here, there = (client_for(each).get(address).json() for each in (account, other_account))
    summaries = [part for part in here["parts"] if part["kind"] == "summary"]
    assert summaries
    for part in summaries:
        part |= {"text": None, "not_exported": True}
    assert there == here


def test_what_did_not_come_with_an_export_is_not_said_to_be_erased(run_import, account, client):
    span = {"first_seq": 1, "last_seq": 1, "tokens": 5}
    parts = [{"kind": "summary", **span}, {"kind": "recalled", "source": 7, "places": [0], **span}]
    records = log_records("Trip", ("q", "a"), ("r", "b"))
    records[2] |= {"shown": 1, "replies": [{"context": CONTEXT | {"parts": parts}}]}
    run_import(jsonl(records))
    client.force_login(account)

    page = client.get(f"/t/{records[2]['request_id']}/saw").text

    assert (page.count("did not come with the export"), page.count("erased")) == (2, 0)


def test_an_export_holds_nothing_erased_deleted_or_of_another_account(account, other_account, scripted):
    for owner, text in (
        (account, "erased"),
        (account, "deleted"),
        (other_account, "theirs"),
        (account, "mine"),
    ):
        ask(log.create_conversation(owner, uuid.uuid4(), origin_surface="api")[0], f"{text} words")
    log.erase_turn(account, Turn.objects.get(text="erased words").request_id)
    log.delete_conversation(account, Turn.objects.get(text="deleted words").conversation.public_id)

    lines = zipfile.ZipFile(io.BytesIO(exported(account))).read("log.jsonl").splitlines()

    records = [json.loads(line) for line in lines]
    assert records[0] == {"type": "pippa", "version": 1}
    assert [record["text"] for record in records if record["type"] == "turn"] == ["", "mine words"]


def test_an_import_counts_the_turns_that_its_export_counted(run_import, conversation, other_account):
    account, reported = conversation.account, 0
    for _ in range(2):
        _, secret = fill(conversation, [("Kept", "Yes"), ("Erased", "Yes")])
        log.erase_turn(account, secret.request_id)
        reported += run_import(exported(account), to=other_account).turns
    assert reported == export.contents(account)["turns"] == 2


def test_an_export_in_version_1_of_the_format_still_opens(run_import, account):
    """The file was written by the first release. Never make it again: add a newer one beside it."""
    report = run_import((KEPT / "version-1.zip").read_bytes())

    trip, fork = visible(account)
    first, _erased, last = turns(trip)
    account.refresh_from_db()
    assert all_exchanges(account) == [
        ("제주 trip", [("Which gate?", "Gate 14."), ("", ""), ("고마워 😀", "")]),
        ("제주 trip", [("Which gate?", "Gate 14.")]),
    ]
    assert [(reply.text, reply.reasoning) for reply in first.replies.order_by("attempt")] == [
        ("Fourteen, I think.", ""),
        ("Gate 14.", "The ticket says so."),
    ]
    assert attached_files(first) == attached_files(turns(fork)[0]) == [("ticket.txt", b"Gate 14")]
    assert (trip.starred, first.pinned, last.status, last.reply.error_code) == (True, True, "failed", "busy")
    assert (fork.fork_of, account.instructions, report.counts) == (trip, "Be brief.", {})
