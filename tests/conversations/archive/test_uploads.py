"""The import page's background job."""

import json
import os

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError

from conversations.archive import uploads
from conversations.archive.models import Upload
from conversations.archive.report import Report
from conversations.log.importing import batches
from conversations.models import Job
from conversations.workers import jobs
from conversations.workers.lifecycle import stopping
from tests.support.exports import chatgpt, jsonl, log_records
from tests.support.in_process import run_jobs
from tests.support.log_contents import all_exchanges, visible

THREE = json.dumps([chatgpt(title, "q", "a") for title in ("One", "<b>Two</b>", "Three")]).encode()


@pytest.fixture
def upload(account):
    return uploads.receive(account, "conversations.json", [THREE])


@pytest.fixture
def after_each_conversation(monkeypatch):
    monkeypatch.setattr(uploads, "SAVE_SECONDS", 0)
    monkeypatch.setattr(batches, "CONVERSATION_SIZE", batches.BATCH_SIZE)
    original = Report.add

    def arrange(happen):
        def adding(*arguments, **options):
            original(*arguments, **options)
            happen()

        monkeypatch.setattr(Report, "add", adding)

    return arrange


def ended(upload):
    run_jobs("import")
    upload.refresh_from_db()
    assert not upload.path.exists()
    assert not Job.objects.filter(kind="import").exists()
    return upload


def test_each_uploaded_file_is_imported_in_the_background_and_reported(client, account):
    client.force_login(account)
    chosen = [SimpleUploadedFile("conversations.json", THREE), SimpleUploadedFile("<i>cat.png", b"\x89PNG")]

    waiting = client.post("/settings/import/", {"file": chosen}, follow=True)
    before = visible(account)
    run_jobs("import")
    done = client.get("/settings/import/")

    assert (waiting.text.count("Waiting its turn"), before) == (2, [])
    assert "3 new conversations · 3 turns" in done.text
    assert "&lt;i&gt;cat.png is not an export" in done.text
    assert list(Upload.folder().iterdir()) == []


def test_an_import_carries_on_after_a_restart_with_one_true_report(account, upload, after_each_conversation):
    after_each_conversation(stopping.set)
    try:
        run_jobs("import")
    finally:
        stopping.clear()
    upload.refresh_from_db()
    assert (upload.state, len(visible(account))) == ("importing", 1)
    assert 0 < upload.percent < 100

    after_each_conversation(lambda: None)

    assert ended(upload).state == "done"
    assert (upload.report["new"], upload.report["unchanged"], len(visible(account))) == (3, 0, 3)


def test_a_busy_database_only_puts_the_import_off(upload, after_each_conversation):
    def busy():
        raise OperationalError("database is locked")

    after_each_conversation(busy)
    run_jobs("import")
    after_each_conversation(lambda: None)
    jobs.retry_failed()

    assert ended(upload).state == "done"


def test_stop_keeps_whole_conversations_and_leaves_none_half_filled(
    account, after_each_conversation, short_batches
):
    talks = {title: [(f"{title} {number}", "a") for number in range(5)] for title in "ABC"}
    records = [record for title, talk in talks.items() for record in log_records(title, *talk)]
    upload = uploads.receive(account, "log.jsonl", [jsonl(records)])
    after_each_conversation(lambda: uploads.stop(account, upload.public_id))

    assert ended(upload).state == "stopped"
    assert all_exchanges(account) == list(talks.items())[:2]
    assert account.conversations.count() == 2


def test_an_upload_that_a_restore_left_without_its_file_fails_with_a_sentence(upload):
    upload.path.unlink()

    assert (ended(upload).state, upload.problem) == (
        "failed",
        "The uploaded file is no longer here. Upload it again.",
    )


def test_an_import_that_keeps_killing_its_worker_is_given_up(upload):
    Upload.objects.update(starts=uploads.MOST_STARTS)

    assert "interrupted every time" in ended(upload).problem


def test_a_full_disk_ends_the_import_and_says_so(upload, after_each_conversation):
    def full():
        raise OperationalError("database or disk is full")

    after_each_conversation(full)

    assert "disk is full" in ended(upload).problem


def test_a_file_left_by_a_crash_is_swept_but_one_that_waits_is_not(account, upload):
    orphan = Upload.folder() / "orphan"
    orphan.touch()
    for path in (orphan, upload.path):
        os.utime(path, (0, 0))

    newer = uploads.receive(account, "more.json", [THREE])

    assert set(Upload.folder().iterdir()) == {upload.path, newer.path}


def test_another_account_can_neither_see_nor_stop_nor_dismiss_an_upload(client, other_account, upload):
    client.force_login(other_account)
    address = f"/settings/uploads/{upload.public_id}/"

    seen = [client.get("/settings/import/"), client.get(address), client.post(address)]
    assert ended(upload).state == "done"
    seen.append(client.delete(address))

    assert not any("conversations.json" in response.text for response in seen)
    assert Upload.objects.exists()
