"""However long a text is, each write indexes, copies or erases only a little of it."""

import io
import uuid
import zipfile
from contextlib import contextmanager

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from conversations import answering, log
from conversations.archive import export
from conversations.log import attachments, attempts, erasing, projects, sizes, writing
from conversations.models import Attachment, Job, Turn
from conversations.recall.index import backlog, indexer, passages
from conversations.recall.models import LongMessage, Passage, Terms, Volume
from tests.support.in_process import ask, client_for, fill, run_jobs, submit
from tests.support.memory import recalled, search_results

pytestmark = pytest.mark.slow

ROOM = 3000
"""Stands in for the characters that one write has room for, so that short texts prove the same."""


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    monkeypatch.setattr(writing, "WRITE_CHARACTERS", ROOM)
    monkeypatch.setattr(passages, "WRITE_CHARACTERS", ROOM)
    monkeypatch.setattr(sizes, "BATCH_BYTES", ROOM)
    monkeypatch.setattr(backlog, "BATCH_CHARACTERS", ROOM)
    monkeypatch.setattr(backlog, "BATCH_PASSAGES", 6)
    monkeypatch.setattr(indexer, "MOST_DROPPED", 6)
    monkeypatch.setattr(erasing, "FILE_BYTES_A_CHARACTER", 1)


@pytest.fixture
def short_writes(monkeypatch):
    """Fail a write that adds or removes much of the index, or cuts much text, or deletes much of files."""
    real, cut = writing._outermost, passages.cut

    def stored():
        files = Attachment.objects.values_list("pk", "text")
        return {*Passage.stored.values_list("pk", "text")}, dict(files)

    class Watched:
        get, cut_inside = real.get, 0

        def set(self, write):
            if real.get() is None:
                self.before, self.cut_inside = stored(), 0
            return real.set(write)

        def reset(self, token):
            real.reset(token)
            if real.get() is None:
                (old, old_files), (new, files) = self.before, stored()
                assert sum(len(text) for _, text in old ^ new) <= 3 * ROOM
                assert sum(len(old_files[key]) for key in old_files.keys() - files.keys()) <= table_size
                assert self.cut_inside <= ROOM

    def counting_cut(text, start=0):
        for piece in cut(text, start):
            watched.cut_inside += len(piece) if real.get() else 0
            yield piece

    watched, table_size = Watched(), len(table("x" * 20))
    monkeypatch.setattr(writing, "_outermost", watched)
    monkeypatch.setattr(passages, "cut", counting_cut)


def table(word):
    rows = [f"row {number}, a plain item of stock\n" for number in range(200)]
    return "".join([*rows[:77], f"{word}, 42\n", *rows[77:]])


def long_text(last_word):
    return "One more sentence about nothing. " * 450 + last_word


def read_file(account, word):
    file, _ = log.store_attachment(account, uuid.uuid4(), [table(word).encode()], name=f"{word[0]}.csv")
    attachments.record_reading(file, Attachment.Reading.DOCUMENT, text=table(word))
    Job.objects.filter(kind="read").delete()
    return file.public_id


@pytest.fixture
def files(account):
    return [read_file(account, word) for word in ("aardvark", "bandicoot", "capybara")]


def fork(conversation, before_seq):
    source = {"source_id": conversation.public_id, "before_seq": before_seq, "origin_surface": "api"}
    return log.fork_conversation(conversation.account, uuid.uuid4(), **source)[0]


def finish_jobs():
    while sum(map(run_jobs, ["passages", "purge", "purge_file", "read"])):
        pass
    assert not Job.objects.filter(failures__gt=0).exists()


def index():
    return list(Passage.objects.order_by("pk").values_list("pk", "file_name", "text"))


def assert_index_is_whole():
    every = passages.messages(list(Turn.objects.values_list("pk", flat=True)))
    wanted = sorted((each.pk, each.file_name, each.text) for message in every for each in message.passages())
    assert index() == wanted
    assert Passage.stored.count() == Terms.objects.count() == len(wanted)
    assert sum(Volume.objects.filter(conversation=None).values_list("passage_count", flat=True)) == len(
        wanted
    )


def test_big_files_are_asked_about_forked_reindexed_and_erased_in_short_writes(
    conversation, scripted, settings, files, api, short_writes
):
    settings.PIPPA_CONTEXT_TOKENS, settings.PIPPA_REPLY_TOKENS = 2048, 256
    turn = ask(conversation, "How many of the capybara?", attachments=files)
    assert (turn.status, "unread" in turn.reply.notices) == ("answered", False)
    assert "capybara, 42" in scripted.calls[-1].question
    copy = fork(conversation, 2)
    finish_jobs()
    assert_index_is_whole()
    assert indexer.rebuild() == 2
    assert_index_is_whole()

    log.erase_turn(conversation.account, turn.request_id)
    assert Passage.stored.exists()
    assert (index(), search_results(api, "capybara")) == ([], [])
    assert "plain item" not in recalled(copy, "How many of the capybara are in stock?")
    assert {api.get(f"/api/attachments/{each}").status_code for each in files} == {404}
    with zipfile.ZipFile(io.BytesIO(b"".join(export.zipped(conversation.account)))) as archive:
        assert not any(b"capybara" in archive.read(name) for name in archive.namelist())

    Job.objects.filter(kind="scrub").delete()
    finish_jobs()
    assert [model._base_manager.count() for model in (Terms, Attachment, LongMessage)] == [0, 0, 0]
    assert Job.objects.filter(kind="scrub").exists()
    assert_index_is_whole()


def test_a_projects_big_files_are_added_asked_about_and_deleted_in_short_writes(
    account, conversation, scripted, files, short_writes
):
    project, _ = projects.create_project(account, uuid.uuid4(), name="Stock", attachments=files)
    projects.move_conversations(account, [conversation.public_id], project.public_id)
    ask(conversation, "How many of the bandicoot?")
    assert_index_is_whole()
    projects.delete_project(account, project.public_id)
    finish_jobs()
    assert not Attachment.objects.exists()
    assert_index_is_whole()


def test_long_messages_are_found_as_soon_as_they_are_answered_or_imported(
    conversation, api, other_account, run_import, files, short_writes
):
    submit(conversation, long_text("dugong"), attachments=files)
    reply = attempts.claim(conversation.pk)
    attempts.append(reply, long_text("echidna"), "")
    attempts.finish(reply)
    assert search_results(api, "dugong echidna")

    run_import(b"".join(export.zipped(conversation.account)), "export.zip", to=other_account)
    assert search_results(client_for(other_account), "dugong echidna")
    finish_jobs()
    assert search_results(client_for(other_account), "capybara")
    assert_index_is_whole()


def test_many_middling_turns_are_forked_reindexed_and_deleted_in_short_writes(conversation, short_writes):
    fill(conversation, [("A question. " * 80, "An answer. " * 80)] * 6)
    copied = []
    with watching_inserts("conversations_turn", copied):
        fork(conversation, 7)
    assert len(copied) == 6
    indexer.rebuild()
    log.delete_conversation(conversation.account, conversation.public_id)
    assert conversation.turns.filter(status=Turn.Status.ERASED).count() == 1
    finish_jobs()
    assert not conversation.turns.exclude(status=Turn.Status.ERASED).exists()
    assert_index_is_whole()


@contextmanager
def watching_inserts(table_name, seen):
    def note(execute, sql, *rest):
        seen.extend([sql] * sql.startswith(f'INSERT INTO "{table_name}"'))
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        yield


def test_files_are_not_cut_again_when_the_rest_of_their_turn_changes(conversation, scripted, files):
    turn = ask(conversation, "Read these", attachments=files)
    log.retry_turn(conversation.account, turn.request_id, turn.attempt)
    assert not backlog.waiting().exists()
    answering.answer_pending(conversation.pk)
    assert not backlog.waiting().exists()
    assert_index_is_whole()


def test_a_batch_that_was_cut_before_an_erasure_is_not_written_after_it(conversation, files, monkeypatch):
    turn, terms = submit(conversation, "Read these", attachments=files), backlog.storage.terms

    def erase_meanwhile(*arguments):
        monkeypatch.setattr(backlog.storage, "terms", terms)
        log.erase_turn(conversation.account, turn.request_id)
        return terms(*arguments)

    monkeypatch.setattr(backlog.storage, "terms", erase_meanwhile)
    backlog.work(conversation.pk)
    assert not Passage.stored.exists()


def test_an_edited_question_is_still_found_when_its_big_files_are_erased(conversation, scripted, files, api):
    first = ask(conversation, "Read these", attachments=files)
    ask(fork(conversation, 1), "Read the fennec ones", attachments=files)
    log.erase_turn(conversation.account, first.request_id)
    assert not any(file_name for _, file_name, _ in index())
    assert search_results(api, "fennec")
    finish_jobs()
    assert_index_is_whole()


@pytest.mark.any_database
@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite has these pages.")
def test_the_pages_that_a_write_merges_are_small(conversation):
    fill(conversation, [(" ".join(f"word{number}" for number in range(400)), "Noted")])
    with connection.cursor() as cursor:
        (longest,) = cursor.execute("SELECT max(length(block)) FROM recall_terms_data").fetchone()
    assert 400 < longest < 1000


def test_forking_and_erasing_do_not_read_the_text_of_big_files(conversation, scripted, files):
    turn = ask(conversation, "Read these", attachments=files)
    with CaptureQueriesContext(connection) as queries:
        assert fork(conversation, 2).turns.get().enclosures.count() == len(files)
        log.erase_turn(conversation.account, turn.request_id)
    assert [each["sql"] for each in queries if '"conversations_attachment"."text"' in each["sql"]] == []
    assert not turn.enclosures.exists()


@pytest.mark.any_database
@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL stores long texts outside the row.")
def test_no_column_is_stored_after_a_files_text(db):
    with connection.cursor() as cursor:
        columns = connection.introspection.get_table_description(cursor, Attachment._meta.db_table)
    assert columns[-1].name == "text", "Move it as the migration attachment_text_last does."
