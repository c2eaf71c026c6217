"""A file's notice reaches the API, the model, the terminal and an import."""

import uuid

import pytest

from conversations import log
from conversations.archive import export
from conversations.archive.importer import import_archive
from conversations.archive.report import Report
from conversations.attachments import notices
from tests.support import samples
from tests.support.in_process import ask, run_jobs
from tests.support.terminal import Terminal

pytestmark = pytest.mark.any_database

LEASE = samples.pdf("One", samples.Page(b"Two", picture_side=590), "Three")
NOTICE = "Pictures on page 2 were not read."


@pytest.fixture
def turn(conversation, scripted):
    attachment = log.store_attachment(conversation.account, uuid.uuid4(), [LEASE], name="lease.pdf")[0]
    return ask(conversation, "Read this", attachments=[attachment.public_id])


def test_the_reader_and_the_model_are_told_what_was_not_read(turn, api, scripted):
    [attachment] = api.get(f"/api/turns/{turn.request_id}").json()["attachments"]
    assert (attachment["reading"], attachment["problem"], attachment["notice"]) == ("document", None, NOTICE)
    assert NOTICE in scripted.calls[0].prompt


def test_an_imported_file_has_its_notice_again(turn, account, other_account, tmp_path):
    (tmp_path / "export.zip").write_bytes(b"".join(export.zipped(account)))
    import_archive(other_account, tmp_path / "export.zip", Report(), lambda fraction: None)
    run_jobs("read")
    assert notices.notice(other_account.attachments.get().notes) == NOTICE


@pytest.mark.any_database
def test_the_terminal_says_what_was_not_read(tmp_path, person):
    (tmp_path / "lease.pdf").write_bytes(LEASE)
    done = Terminal(tmp_path, person).run("ask", "Read this", "--attach", "lease.pdf")
    assert done.stderr == f"lease.pdf: {NOTICE}\n"


def test_an_answer_waits_for_a_scan_and_the_terminal_says_so(tmp_path, person):
    (tmp_path / "scan.pdf").write_bytes(samples.pdf("One", samples.SCAN))
    done = Terminal(tmp_path, person).run("ask", "Read this", "--attach", "scan.pdf")
    assert done.stderr == "scan.pdf: Page 2 was read from a scan, so it may have mistakes.\n"
