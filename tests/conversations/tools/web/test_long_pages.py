"""A long page gets what a long document gets, in its own turn and later, and stays in its conversation."""

import re
import sqlite3
import uuid
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from conversations import limits, log
from conversations.answering import long_documents
from conversations.answering.reply_writer import ReplyWriter
from conversations.archive import export
from conversations.log import files, upgrade_copies
from conversations.log.attachments import sweep_attachments
from conversations.memory import document_job, documents
from conversations.models import Attachment, Connection, Document, Fact
from conversations.tools import long_pages
from tests.support.in_process import ask, do_background_work, fill, fresh, run_jobs, upload
from tests.support.memory import filler_turns
from tests.support.model_script import Use
from tests.support.model_server import ModelServer
from tests.support.stored_text import every_row
from tests.support.tools import decide, shown

pytestmark = [pytest.mark.usefixtures("reader_in_process"), pytest.mark.slow]

PROSE = "The committee went over the yearly accounts and found them in order.\n"
DETAIL = "The spare key to the boathouse hangs behind the barometer."
CHAPTERS = list(range(1, 41))
TEXT = "\n".join(
    f"Chapter mark{each}x.\n{PROSE * 12}{DETAIL * (each == 27)}\n{PROSE * 12}" for each in CHAPTERS
)
STILL_READING = "I'm still reading the rest, so ask me again later."


def first_and_last_mark(call):
    found = [int(number) for number in re.findall(r"mark(\d+)x", call.prompt)] or [0]
    return f"It runs from mark{min(found)}x to mark{max(found)}x."


def summarised(model):
    """The chapters that a summary model has been sent word for word, as often as it has."""
    return [int(n) for call in model.summary_calls for n in re.findall(r"Chapter mark(\d+)x", call.prompt)]


def tools_of(turn):
    return [step["tool"] for step in shown(turn)["steps"]]


@pytest.fixture(autouse=True)
def _model(settings, scripted):
    settings.PIPPA_CONTEXT_TOKENS = 16_000
    scripted.respond_summary, scripted.takes_tools = first_and_last_mark, False


@pytest.fixture
def worker(monkeypatch):
    """Run the job while an answer waits for it."""
    monkeypatch.setattr(long_documents, "IDLE_SECONDS", 60)
    monkeypatch.setattr(ReplyWriter, "pause", lambda writer, seconds: run_jobs("document"))


@pytest.fixture
def url(site):
    return site.serve("/minutes", TEXT, "text/plain")


@pytest.mark.parametrize("takes_tools", [True, False])
def test_it_is_summarised_once_from_start_to_end_and_each_question_gets_its_passage(
    site, url, scripted, conversation, worker, takes_tools
):
    scripted.takes_tools = takes_tools
    scripted.queue(*[Use("read_page", {"url": url})] * takes_tools)
    first = ask(conversation, f"Sum up {url}")
    prompts = [scripted.calls[-1].prompt]
    second = ask(conversation, "Where is the boathouse key?")
    prompts.append(scripted.calls[-1].prompt)

    for prompt in prompts:
        assert all(words in prompt for words in ("summaries of all of it", "from mark1x", "to mark40x"))
    assert [DETAIL in prompt for prompt in prompts] == [False, True]
    assert [(tools_of(turn), shown(turn)["notices"]) for turn in (first, second)] == [
        (["read_page"], []),
        (["recall_pages"], []),
    ]
    assert site.paths == ["/minutes"]

    scripted.queue(*[Use("read_page", {"url": url})] * takes_tools)
    assert tools_of(ask(conversation, f"Read {url} again")) == ["read_page"]
    assert (summarised(scripted), len(list(files.folder().iterdir()))) == (CHAPTERS, 1)


@pytest.mark.any_database
def test_she_says_what_she_has_not_read_until_she_has(url, scripted, conversation):
    first = ask(conversation, f"Sum up {url}")
    assert "you have not read it" in scripted.calls[-1].prompt
    assert shown(first)["notices"] == [f"I read only part of the page at 127.0.0.1. {STILL_READING}"]
    second = ask(conversation, "And how does it end?")
    assert shown(second)["notices"] == [f"I've read only part of the page from earlier. {STILL_READING}"]
    then = shown(second)["steps"]

    run_jobs("document")
    assert shown(ask(conversation, "And now?"))["notices"] == []
    assert "to mark40x" in scripted.calls[-1].prompt
    assert shown(second)["steps"] == then


@pytest.mark.any_database
def test_the_pages_of_one_turn_share_its_limit(site, url, scripted, conversation, worker, monkeypatch):
    monkeypatch.setattr(documents, "TOKENS_PER_TURN", 25_000)
    turn = ask(conversation, f"{url} {site.serve('/copy', TEXT, 'text/plain')}")
    assert len(CHAPTERS) < len(summarised(scripted)) < 2 * len(CHAPTERS)
    assert re.search(r"You have not read \d+-100%", scripted.calls[-1].prompt)
    assert shown(turn)["notices"] == ["I read only part of the page at 127.0.0.1."]


@pytest.mark.any_database
def test_looking_for_words_in_it_costs_no_summary(url, scripted, conversation, worker):
    scripted.takes_tools = True
    scripted.queue(Use("read_page", {"url": url, "find": "boathouse"}))
    ask(conversation, url)
    assert (DETAIL in scripted.calls[-1].prompt, run_jobs("document")) == (True, 0)


@pytest.mark.any_database
def test_later_it_comes_back_only_for_a_question_about_it(url, conversation, worker):
    ask(conversation, url)
    assert tools_of(ask(conversation, "Thanks!")) == []
    fill(conversation, filler_turns(3))
    questions = {
        "Which train goes to Busan in the morning?": [],
        "Where does the spare boathouse key hang?": ["recall_pages"],
        "Why?": ["recall_pages"],
        "Will it rain?": [],
    }
    assert {text: tools_of(ask(conversation, text)) for text in questions} == questions


def test_a_korean_question_is_about_a_page_by_its_words_too():
    page = f"{PROSE * 50}보트 창고의 여분 열쇠는 기압계 뒤에 걸려 있다.{PROSE * 50}"
    assert long_pages.is_about("창고 여분 열쇠가 어디 있지?", page)
    assert not long_pages.is_about("내일 부산 가는 기차는 어디서 타?", page)


@pytest.mark.any_database
def test_a_model_without_tools_is_given_a_short_page_again_too(site, scripted, conversation):
    ask(conversation, site.serve("/menu", "<title>Menu</title><p>Soup is 4 pounds."))
    ask(conversation, "How much is the soup?")
    assert ("Soup is 4 pounds." in scripted.calls[-1].question, Document.objects.count()) == (True, 0)


@pytest.mark.any_database
def test_it_is_no_source_of_facts_and_reaches_no_other_conversation(url, scripted, conversation, worker, api):
    scripted.takes_tools = True
    scripted.queue(Use("read_page", {"url": url}))
    ask(conversation, f"I like tea. Sum up {url}")
    scripted.queue(Use("remember", {"text": "I like tea"}))
    turn = ask(conversation, "Where is the boathouse key?")
    assert [step.reason for step in turn.steps.all()] == ["", "read_outside"]

    sent = len(scripted.summary_calls)
    ask(conversation, "Thanks!")
    do_background_work()
    other = log.create_conversation(conversation.account, uuid.uuid4(), origin_surface="api")[0]
    ask(other, "Where does the spare boathouse key hang?")
    later = [*scripted.summary_calls[sent:], scripted.calls[-1]]
    assert len(later) > 1
    assert not any("barometer" in call.prompt or "mark1x" in call.prompt for call in later)
    assert (api.get("/api/search?q=barometer").json()["results"], Fact.objects.count()) == ([], 0)


@pytest.mark.any_database
def test_a_private_conversations_page_goes_to_its_own_connection_alone(url, scripted, conversation, worker):
    with ModelServer() as home:
        home.takes_tools = False
        home.respond = home.respond_summary = first_and_last_mark
        Connection.objects.create(name="home", kind="openai", url=f"{home.url}/v1", private=True)
        log.update_conversation(conversation.account, conversation.public_id, model="home/openai:test")
        decide(ask(conversation, url), approved=True)
        turn = ask(conversation, "Where is the boathouse key?")
        assert (turn.status, Document.objects.get().finished) == ("answered", True)
        assert DETAIL in home.calls[-1].prompt
    assert (scripted.calls, scripted.summary_calls) == ([], [])


def test_a_fork_keeps_it_and_erasing_its_turn_leaves_nothing(
    url, scripted, conversation, worker, django_capture_on_commit_callbacks
):
    account = conversation.account
    first = ask(conversation, url)
    fork, _ = log.fork_conversation(
        account, uuid.uuid4(), source_id=conversation.public_id, before_seq=2, origin_surface="api"
    )
    log.delete_conversation(account, conversation.public_id)
    Attachment.objects.update(uploaded_at=timezone.now() - timedelta(days=2))
    sweep_attachments()
    second = ask(fork, "Where is the boathouse key?")
    assert DETAIL in shown(second)["steps"][0]["result"]

    with django_capture_on_commit_callbacks(execute=True):
        log.erase_turn(account, first.request_id)
    assert fresh(second).revision > second.revision
    assert "has since been erased" in shown(second)["steps"][0]["result"]
    assert not re.search("barometer|mark1x|/minutes", str(every_row()))
    assert list(files.folder().iterdir()) == []
    assert tools_of(ask(fork, "Where is the boathouse key?")) == []


def test_a_turn_erased_while_its_page_is_summarised_leaves_nothing(url, conversation, worker, monkeypatch):
    def erase(writer, seconds):
        document_job.summarise_next(Document.objects.get().pk)
        log.erase_turn(conversation.account, writer.reply.turn.request_id)

    monkeypatch.setattr(ReplyWriter, "pause", erase)
    assert ask(conversation, url).status == "erased"
    assert (run_jobs("document"), "mark1x" in str(every_row())) == (0, False)


@pytest.mark.any_database
def test_an_export_has_the_steps_and_not_the_page(url, conversation, worker, run_import, other_account):
    ask(conversation, url)
    ask(conversation, "Where is the boathouse key?")
    run_import(b"".join(export.zipped(conversation.account)), to=other_account)
    read, recalled = (shown(turn)["steps"][0]["result"] for turn in other_account.turns.order_by("seq"))
    assert ("to mark40x" in read, DETAIL in recalled, other_account.attachments.count()) == (True, False, 0)


@pytest.mark.any_database
@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite is copied before an upgrade.")
@pytest.mark.django_db(transaction=True)
def test_erasing_removes_it_from_an_upgrades_copy(url, conversation, settings, worker):
    turn = ask(conversation, url)
    path = settings.PIPPA_DATA_DIR / "before-migration-1.sqlite3"
    connection.cursor().execute("VACUUM INTO %s", [str(path)])
    log.erase_turn(conversation.account, turn.request_id)
    upgrade_copies.repeat_erasures()
    assert b"mark1x" not in path.read_bytes()
    with closing(sqlite3.connect(path)) as copy:
        assert copy.execute("PRAGMA foreign_key_check").fetchall() == []


@pytest.mark.any_database
def test_it_does_not_count_as_an_upload_that_was_never_sent(url, conversation, monkeypatch):
    monkeypatch.setattr(limits, "UNCLAIMED_FILES", 1)
    ask(conversation, url)
    assert upload(conversation, "a.txt", b"Hello")


@pytest.mark.any_database
def test_a_conversation_without_a_page_looks_for_none(conversation):
    with CaptureQueriesContext(connection) as queries:
        ask(conversation, "Where is the boathouse key?")
    assert not [query for query in queries if "page_id" in query["sql"]]
