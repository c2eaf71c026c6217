"""A file too long for a prompt is covered from start to end, and she says what she has not read."""

import re
import sqlite3
import uuid
from contextlib import closing
from itertools import pairwise

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from conversations import answering, log
from conversations.answering import long_documents
from conversations.answering.reply_writer import ReplyWriter
from conversations.log import upgrade_copies
from conversations.log.attachments import record_reading
from conversations.memory import document_job, documents
from conversations.models import Document, DocumentSummary, Job
from tests.support.in_process import (
    ask,
    client_for,
    do_background_work,
    fill,
    fresh,
    run_jobs,
    submit,
    upload,
)
from tests.support.memory import filler_turns, preview
from tests.support.model_server import Failure, count_tokens
from tests.support.samples import pdf
from tests.support.stored_text import every_row

pytestmark = pytest.mark.slow

PROSE = "The committee went over the yearly accounts and found them in order.\n"
DETAIL = "The spare key to the boathouse hangs behind the barometer."


def pages(count, lines=24):
    return [
        f"Chapter mark{number}x.\n{PROSE * lines}{DETAIL if number == 93 else ''}".strip()
        for number in range(1, count + 1)
    ]


def attach(conversation, text, name="report.pdf"):
    """Upload a file that has been read already, which spares the reader's process."""
    public_id = upload(conversation, name, b"%PDF")
    record_reading(conversation.account.attachments.get(public_id=public_id), "document", text=text)
    return public_id


def report(conversation, count=117, **options):
    text = "\n\n".join(f"[Page {number}]\n{page}" for number, page in enumerate(pages(count), start=1))
    return attach(conversation, text, **options)


def marks(text):
    return [int(number) for number in re.findall(r"mark(\d+)x", text)]


def first_and_last_mark(call):
    found = marks(call.prompt) or [0]
    return f"It runs from mark{min(found)}x to mark{max(found)}x. {'More is said. ' * 5}"


def summarised_pages(text):
    spans = re.findall(r"Summary of pages? (\d+)(?:-(\d+))?:", text)
    return {page for first, last in spans for page in range(int(first), int(last or first) + 1)}


def raw_marks(scripted):
    """The pages that the summary model has been sent word for word, as often as it has."""
    return [int(n) for call in scripted.summary_calls for n in re.findall(r"Chapter mark(\d+)x", call.prompt)]


@pytest.fixture(autouse=True)
def _no_worker(settings, scripted, conversation, monkeypatch):
    settings.PIPPA_CONTEXT_TOKENS = 32768
    scripted.respond_summary = first_and_last_mark
    monkeypatch.setattr(long_documents, "IDLE_SECONDS", -1)


@pytest.fixture
def worker(monkeypatch):
    """Run the job while an answer waits for it."""
    monkeypatch.setattr(long_documents, "IDLE_SECONDS", 60)
    monkeypatch.setattr(ReplyWriter, "pause", lambda writer, seconds: run_jobs("document"))


def test_a_117_page_pdf_is_covered_to_its_end_in_its_own_turn_and_in_follow_ups(
    conversation, scripted, worker
):
    file = upload(conversation, "report.pdf", pdf(*pages(117)))
    turns = [ask(conversation, "Sum this up.", attachments=[file]), ask(conversation, "And how does it end?")]
    for turn, call in zip(turns, scripted.calls, strict=True):
        assert summarised_pages(call.prompt) == set(range(1, 118))
        assert "to mark117x" in call.prompt
        assert turn.reply.notices == []
    assert raw_marks(scripted) == list(range(1, 118))


@pytest.mark.any_database
@pytest.mark.parametrize("window", [1024, 2048, 8192])
@pytest.mark.parametrize("model", ["openai:test", "openai:gemma3:1b"])
def test_the_summaries_cover_the_whole_file_in_any_window(
    conversation, scripted, settings, worker, window, model
):
    ask(conversation, "Sum this up.", attachments=[report(conversation)])
    settings.PIPPA_CONTEXT_TOKENS, settings.PIPPA_MODEL = window, model
    built = preview(conversation, "Thanks!")
    sent = "".join(message.text for message in built.messages)
    assert summarised_pages(sent) == set(range(1, 118))
    assert count_tokens(sent) + built.budget.reply <= window
    assert ("[Attached file" in sent) == (model == "openai:test")


def test_recall_adds_the_exact_passage_with_its_page_while_the_turn_is_in_the_tail(
    conversation, scripted, worker
):
    ask(conversation, "Where is the boathouse key?", attachments=[report(conversation)])
    ask(conversation, "Remind me where the spare boathouse key hangs.")
    for call in scripted.calls:
        leading = call.prompt.partition(DETAIL)[0]
        assert DETAIL in call.prompt
        assert re.findall(r"(?:report.pdf, page|\[Page) (\d+)", leading)[-1] == "93"
        assert "report.pdf, page" in leading


@pytest.mark.any_database
def test_a_file_reads_the_same_from_turn_to_turn_and_its_text_is_not_loaded_again(
    conversation, scripted, worker
):
    ask(conversation, "Sum this up.", attachments=[report(conversation)])
    prompts = []
    for _ in range(3):
        prompts.append(preview(conversation, "Thanks!"))
        fill(conversation, filler_turns(1))
    assert all(one.messages[:2] == other.messages[:2] for one, other in pairwise(prompts))
    conversation.account.attachments.update(text="")
    assert preview(conversation, "Thanks!").messages[:2] == prompts[0].messages[:2]


@pytest.mark.any_database
def test_a_turn_with_no_file_asks_nothing_about_documents(conversation):
    with CaptureQueriesContext(connection) as queries:
        ask(conversation, "Hello")
    assert not [query for query in queries if "conversations_document" in query["sql"]]


@pytest.mark.any_database
def test_a_file_that_fits_its_own_turn_is_sent_whole_and_summarised_for_the_next(conversation, scripted):
    turn = ask(conversation, "Sum this up.", attachments=[report(conversation, 38)])
    assert (marks(scripted.calls[0].prompt), turn.reply.notices) == (list(range(1, 39)), [])
    run_jobs("document")
    ask(conversation, "Thanks!")
    assert summarised_pages(scripted.calls[1].prompt) == set(range(1, 39))


@pytest.mark.any_database
def test_a_short_file_beside_a_long_one_stays_whole(conversation, scripted, worker):
    files = [report(conversation), attach(conversation, "The rent is 740.", "lease.txt")]
    ask(conversation, "Hello!", attachments=files)
    assert "lease.txt]\nThe rent is 740." in scripted.calls[0].prompt


@pytest.mark.any_database
def test_while_the_summary_model_is_down_she_has_excerpts_to_the_end_and_says_so(
    conversation, scripted, worker
):
    scripted.respond_summary = lambda call: Failure(500)
    turns = [ask(conversation, "Hello!", attachments=[report(conversation)]), ask(conversation, "Thanks!")]
    for turn, call in zip(turns, scripted.calls, strict=True):
        quoted = [int(page) for page in re.findall(r"Excerpt at page (\d+)", call.prompt)]
        assert (quoted[0], quoted[-1], len(quoted) > 30) == (1, 117, True)
        assert "you have not read it" in call.prompt
        assert (turn.status, turn.reply.notices) == ("answered", ["file_not_ready"])


@pytest.mark.any_database
def test_the_model_is_told_which_pages_have_no_summary_yet(conversation, scripted):
    ask(conversation, "Hello!", attachments=[report(conversation)])
    document_job.summarise_next(Document.objects.get().pk)
    turn, read = ask(conversation, "Thanks!"), max(raw_marks(scripted))
    assert summarised_pages(scripted.calls[1].prompt) == set(range(1, read + 1))
    assert f"You have not read pages {read + 1}-117." in scripted.calls[1].prompt
    assert "Excerpt at page 117" in scripted.calls[1].prompt
    assert turn.reply.notices == ["file_not_ready"]


@pytest.mark.any_database
def test_the_built_in_model_summarises_no_file_and_a_later_model_does(conversation, scripted, settings):
    settings.PIPPA_SUMMARY_MODEL = "local:some/model"
    turn = ask(conversation, "Hello!", attachments=[report(conversation)])
    assert (turn.reply.notices, run_jobs("document")) == (["file_needs_model"], 0)
    settings.PIPPA_SUMMARY_MODEL = "openai:summary"
    ask(conversation, "Thanks!")
    run_jobs("document")
    assert raw_marks(scripted) == list(range(1, 118))


@pytest.mark.any_database
def test_a_refused_piece_holds_up_no_other_and_is_named(conversation, scripted, worker):
    refusal = Failure(400, "The prompt was filtered by our content management policy.")
    scripted.respond_summary = lambda call: refusal if DETAIL in call.prompt else first_and_last_mark(call)
    turn = ask(conversation, "Hello!", attachments=[report(conversation)])
    first, last = re.search(r"You have not read pages (\d+)-(\d+)", scripted.calls[0].prompt).groups()
    assert int(first) <= 93 <= int(last) < 117
    assert turn.reply.notices == ["file_refused"]


@pytest.mark.any_database
def test_compaction_waits_for_the_summaries_and_never_reads_the_file_again(conversation, scripted, settings):
    settings.PIPPA_CONTEXT_TOKENS = 8192
    ask(conversation, "Hello!", attachments=[report(conversation)])
    fill(conversation, filler_turns(120))
    ask(conversation, "Thanks!")
    run_jobs("compact")
    assert scripted.summary_calls == []
    run_jobs("document")
    run_jobs("compact")
    assert raw_marks(scripted) == list(range(1, 118))
    assert "mark1x to mark117x" in conversation.summaries.get(first_seq=1, level=0).text


@pytest.mark.any_database
def test_no_model_sees_a_file_until_its_conversation_is_continued(conversation, scripted):
    report(conversation)
    old = submit(conversation, "From an earlier release", attachments=[report(conversation)])
    log.cancel_turn(conversation.account, old.request_id)
    preview(conversation, "What is in it?")
    assert (run_jobs("document"), run_jobs("compact"), Document.objects.count()) == (0, 0, 0)
    ask(conversation, "Thanks!")
    run_jobs("document")
    assert raw_marks(scripted) == list(range(1, 118))


@pytest.mark.any_database
def test_a_file_that_forks_share_is_summarised_once(conversation, scripted, worker):
    ask(conversation, "Hello!", attachments=[report(conversation)])
    ask(conversation, "Thanks!")
    fork, _ = log.fork_conversation(
        conversation.account,
        uuid.uuid4(),
        source_id=conversation.public_id,
        before_seq=2,
        origin_surface="api",
    )
    ask(fork, "Thank you!")
    assert summarised_pages(scripted.calls[-1].prompt) == set(range(1, 118))
    assert raw_marks(scripted) == list(range(1, 118))


def test_past_the_limit_of_a_turn_the_rest_is_offered(
    conversation, scripted, worker, api, monkeypatch, other_account
):
    monkeypatch.setattr(documents, "TOKENS_PER_TURN", 40_000)
    files = [report(conversation), report(conversation, 45, name="annex.pdf")]
    turn = ask(conversation, "Hello!", attachments=files)
    long, short = api.get(f"/api/turns/{turn.request_id}").json()["attachments"]
    page = long["unread_rest"]["from_page"]
    assert sorted(raw_marks(scripted)) == sorted([*range(1, 46), *range(1, page)])
    assert (short["unread_rest"], turn.reply.notices) == (None, ["file_rest_unread"])
    assert f"page {page} onwards" in long["notice"]
    assert f"You have not read pages {page}-117" in scripted.calls[0].prompt

    route, before = f"/api/attachments/{files[0]}/read-rest", len(scripted.summary_calls)
    assert client_for(other_account).post(route).status_code == 404
    assert [api.post(route).json()["unread_rest"] for _ in range(2)] == [None, None]
    run_jobs("document")
    assert sorted(raw_marks(scripted)) == sorted([*range(1, 46), *range(1, 118)])
    spent = sum(count_tokens(call.prompt) for call in scripted.summary_calls[before:])
    assert long["unread_rest"]["tokens"] == pytest.approx(spent, rel=0.5)
    assert ask(conversation, "Thanks!").reply.notices == []


@pytest.mark.any_database
@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
def test_a_big_table_gets_its_header_size_and_a_sample_without_a_model(conversation, scripted, delimiter):
    rows = [("city", "rain"), *((f"town{number}", f'"{number},5"') for number in range(1, 4001))]
    table = attach(conversation, "\r\n".join(map(delimiter.join, rows)), "rain.csv")
    turn = ask(conversation, "Hello!", attachments=[table])
    for expected in ("a table of 4000 rows", "Header: city | rain", "Row 1: town1 |", "Row 4000: town4000 |"):
        assert expected in scripted.calls[0].prompt
    assert (turn.reply.notices, run_jobs("document")) == (["table_sampled"], 0)


@pytest.mark.any_database
@pytest.mark.parametrize("line", ["Well, she went home early.\n", "그래서 우리는 집에 갔다. ", "x"])
def test_text_without_pages_is_summarised_to_its_end(conversation, scripted, worker, line):
    text = line * (100_000 // len(line)) + "mark7x"
    ask(conversation, "Hello!", attachments=[attach(conversation, text, "notes.txt")])
    assert re.search(r"Summary of \d+-100%: .*mark7x", scripted.calls[0].prompt)


def test_what_pippa_saw_shows_what_stood_in_at_the_time(conversation, scripted, api):
    turns = [ask(conversation, "Hello!", attachments=[report(conversation)])]
    for _ in range(2):
        for _ in range(3):
            document_job.summarise_next(Document.objects.get().pk)
        turns.append(ask(conversation, "Thanks!"))
    run_jobs("document")
    for turn, call in zip(turns, scripted.calls, strict=True):
        [shown] = api.get(f"/api/turns/{turn.request_id}/context").json()["documents"]
        assert (shown["seq"], shown["name"]) == (1, "report.pdf")
        assert f"]\n{shown['text']}\n[End of report.pdf]" in call.prompt
    log.erase_turn(conversation.account, turns[0].request_id)
    assert api.get(f"/api/turns/{turns[1].request_id}/context").json()["documents"][0]["text"] is None


def test_erasing_removes_the_summaries(conversation, worker):
    turn = ask(conversation, "Hello!", attachments=[report(conversation)])
    assert DocumentSummary.objects.exists()
    log.erase_turn(conversation.account, turn.request_id)
    assert not DocumentSummary.objects.exists()
    do_background_work()
    assert marks(every_row()) == []


def test_no_request_starts_after_the_erase(conversation, scripted, monkeypatch):
    turn = submit(conversation, "Hello!", attachments=[report(conversation)])
    answering.answer_pending(conversation.pk)
    scripted.respond_summary = lambda call: call.prompt
    ask_model = document_job.completion.ask

    def erase_meanwhile(*arguments, **options):
        said = ask_model(*arguments, **options)
        log.erase_turn(conversation.account, turn.request_id)
        return said

    monkeypatch.setattr(document_job.completion, "ask", erase_meanwhile)
    run_jobs("document")
    assert (fresh(turn).status, len(scripted.summary_calls)) == ("erased", 1)
    assert not DocumentSummary.objects.exists()
    assert not Job.objects.filter(kind="document").exists()


@pytest.mark.any_database
@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite is copied before an upgrade.")
@pytest.mark.django_db(transaction=True)
def test_erasing_removes_the_summaries_from_an_upgrades_copy(conversation, settings, worker):
    turns = [ask(conversation, "Hello!", attachments=[report(conversation, 60)]) for _ in range(2)]
    path = settings.PIPPA_DATA_DIR / "before-migration-1.sqlite3"
    connection.cursor().execute("VACUUM INTO %s", [str(path)])
    log.erase_turn(conversation.account, turns[0].request_id)
    upgrade_copies.repeat_erasures()
    with closing(sqlite3.connect(path)) as copy:
        kept = copy.execute("SELECT DISTINCT document_id FROM conversations_documentsummary").fetchall()
        assert kept == [(turns[1].attachments[0].pk,)]
        assert copy.execute("PRAGMA foreign_key_check").fetchall() == []


@pytest.mark.any_database
@pytest.mark.parametrize("window", [512, 700, 2048, 8192])
def test_a_prompt_fits_with_any_files_at_any_stage_of_their_summaries(
    conversation, scripted, settings, window
):
    settings.PIPPA_CONTEXT_TOKENS = window
    texts = ["!", PROSE * 3, PROSE * 120, "그래서 집에 갔다. " * 400, "😀" * 900, "a,b\n" + "1,2\n" * 900]
    for count in (1, 3, 6):
        files = [attach(conversation, text, f"{'long name ' * count}.txt") for text in texts[-count:]]
        turns = [ask(conversation, PROSE * count, attachments=files)]
        for document in Document.objects.all():
            document_job.summarise_next(document.pk)
        turns.append(ask(conversation, "What did the committee find?"))
        assert [turn.status for turn in turns] == ["answered", "answered"]
    reply = preview(conversation, "Thanks!").budget.reply
    for call in [*scripted.calls, *scripted.summary_calls]:
        assert count_tokens(call.prompt) + reply <= window
