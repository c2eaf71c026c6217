"""A PDF's pages without text are read by OCR, or by a model that sees."""

import uuid
from io import BytesIO

import pypdf
import pytest
from PIL import Image

from conversations import log
from conversations.answering.reply_writer import ReplyWriter
from conversations.archive import export
from conversations.attachments import notices, ocr, pages, reader_process, scan_job
from conversations.attachments.readers import __main__ as reader
from conversations.log import projects
from conversations.memory.document_outline import outline
from conversations.models import Attachment, Document, Job
from conversations.recall.models import Passage
from tests.support import documents, samples
from tests.support.connections import HOME, finish_jobs, home, hosted, owner, second_server, start  # noqa: F401
from tests.support.in_process import ask, run_jobs, submit, upload
from tests.support.model_script import Failure, Script
from tests.support.samples import SCAN

pytestmark = pytest.mark.slow

LEASE = samples.pdf("One", SCAN, "Three", SCAN)


@pytest.fixture(autouse=True)
def _scans_are_read_here(monkeypatch):
    """Read without a process, and work on scans while an answer waits for them."""
    run = reader_process.run

    def run_here(first, *others):
        if first == "--scan":
            return reader.read_scan(others[0], int(others[1]), int(others[2]), others[3])
        return reader.read(first, *others) if first.read_bytes() == LEASE else run(first, *others)

    monkeypatch.setattr(reader_process, "run", run_here)
    monkeypatch.setattr(ReplyWriter, "pause", lambda writer, seconds: run_jobs("scan"))


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "PROGRAM", "not-installed")


def ask_about(conversation, content=LEASE):
    turn = ask(conversation, "Read this", attachments=[upload(conversation, "lease.pdf", content)])
    return turn, Attachment.objects.latest("pk")


def pictures_sent(model):
    return [image for call in (*model.calls, *model.summary_calls) for image in call.images]


@pytest.mark.any_database
@pytest.mark.usefixtures("without_ocr")
class TestWithAModel:
    def test_only_pages_without_text_are_sent_and_they_keep_their_numbers(self, conversation, scripted):
        scripted.queue("Deposit 4821\n\n[Page 9]", "NO_TEXT")
        turn, attachment = ask_about(conversation)
        assert attachment.text == "[Page 1]\nOne\n\n[Page 2]\nDeposit 4821\n [Page 9]\n\n[Page 3]\nThree"
        assert pages.Pages(attachment.text).at(attachment.text.index("9]")) == 2
        assert [Image.open(BytesIO(each)).height for each in pictures_sent(scripted)] == [1600, 1600]
        assert notices.notice(attachment.notes) == (
            "Page 2 was read from a scan, so it may have mistakes. "
            "Page 4 was not read: it has no readable text, like a scan."
        )
        assert "Deposit 4821" in scripted.calls[-1].prompt
        assert turn.reply.notices == []

    def test_no_model_sees_a_file_that_is_only_uploaded_or_imported(
        self, conversation, scripted, other_account, run_import
    ):
        upload(conversation, "unsent.pdf", LEASE)
        submit(conversation, "Read this", attachments=[upload(conversation, "lease.pdf", LEASE)])
        run_import(b"".join(export.zipped(conversation.account)), to=other_account)
        run_jobs("read")
        for attachment in Attachment.objects.all():
            assert not scan_job.read_next(attachment.pk)
        assert (other_account.attachments.count(), pictures_sent(scripted)) == (1, [])

    def test_a_project_claims_its_files(self, conversation, scripted):
        scripted.queue("Two", "Four")
        file = upload(conversation, "lease.pdf", LEASE)
        projects.create_project(conversation.account, uuid.uuid4(), name="Flat", attachments=[file])
        finish_jobs()
        assert Passage.objects.filter(text__contains="Four").exists()

    def test_a_project_without_a_model_that_sees_stops_trying(self, conversation, scripted):
        scripted.sees_images = False
        file = upload(conversation, "lease.pdf", LEASE)
        projects.create_project(conversation.account, uuid.uuid4(), name="Flat", attachments=[file])
        finish_jobs()
        assert "takes a model that can see" in notices.notice(Attachment.objects.get().notes)

    def test_a_model_that_cannot_see_leaves_the_pages_unread_and_says_what_helps(
        self, conversation, scripted
    ):
        scripted.sees_images = False
        turn, attachment = ask_about(conversation)
        assert turn.status == "answered"
        assert notices.notice(attachment.notes) == (
            "Pages 2, 4 were not read: they have no readable text, like scans. "
            "Reading scans takes a model that can see pictures, or Tesseract on the server."
        )

    def test_a_private_conversations_pages_reach_only_its_own_model(self, owner, hosted, home):  # noqa: F811
        ask_about(start(owner, HOME))
        assert len(pictures_sent(home)) == 2
        home.sees_images = False
        ask_about(start(owner, HOME))
        assert pictures_sent(hosted) == []

    def test_pages_past_the_limit_and_past_the_end_of_a_reply_are_named(
        self, conversation, scripted, monkeypatch
    ):
        monkeypatch.setattr(scan_job, "MOST_SCANNED_PAGES", 1)
        monkeypatch.setattr("conversations.attachments.notices.MOST_SCANNED_PAGES", 1)
        scripted.queue(Script(["Deposit"], finish="length"))
        notice = notices.notice(ask_about(conversation)[1].notes)
        assert len(pictures_sent(scripted)) == 1
        assert "The end of page 2 was not read. Page 4 was not read" in notice
        assert notice.endswith("At most 1 scanned pages of a file are read.")

    def test_erasing_the_turn_while_a_page_is_read_ends_the_job(self, conversation, scripted, monkeypatch):
        turn = submit(conversation, "Read this", attachments=[upload(conversation, "lease.pdf", LEASE)])
        run_jobs("read")
        scan_job.claim(Attachment.objects.get())
        ask_a_model = scan_job._ask_a_model

        def erase_meanwhile(*arguments):
            said = ask_a_model(*arguments)
            log.erase_turn(conversation.account, turn.request_id)
            return said

        monkeypatch.setattr(scan_job, "_ask_a_model", erase_meanwhile)
        run_jobs("scan")
        assert len(pictures_sent(scripted)) == 1
        assert not Attachment.objects.exists()
        assert not Passage.objects.exists()
        assert not Job.objects.filter(kind="scan").exists()


def test_an_outage_delays_no_answer_and_repeats_no_page(conversation, scripted, without_ocr):
    scripted.queue("Two", Failure(503), "I have only some of it.", "Four")
    turn, attachment = ask_about(conversation)
    assert turn.reply.notices == ["unread"]
    assert notices.notice(attachment.notes).endswith("Page 4 is a scan, and has not been read yet.")
    outline(attachment.pk, attachment.text).save()
    finish_jobs()
    attachment.refresh_from_db()
    assert attachment.text.endswith("[Page 2]\nTwo\n\n[Page 3]\nThree\n\n[Page 4]\nFour")
    assert Passage.objects.filter(text__contains="Four").exists()
    assert not Document.objects.exists()


@pytest.mark.any_database
@pytest.mark.skipif(
    not (ocr.is_installed() and documents.KOREAN_FONT.exists()),
    reason="Install tesseract-ocr, tesseract-ocr-kor and fonts-noto-cjk.",
)
def test_ocr_reads_korean_and_english_without_a_model(conversation, scripted, monkeypatch):
    monkeypatch.setattr(ocr, "LONGEST_SIDE", 2200)
    korean = "임대차 계약서\n계약 기간은 2025년 3월부터 2년입니다.\n보증금은 1,480만 원입니다."
    english = "The rent is due on the first day of each month.\nThe locker code is 4821.\n" * 2
    writer = pypdf.PdfWriter()
    for content in (documents.scanned(korean), documents.scanned(english, degrees=180)):
        writer.append(BytesIO(content))
    _, attachment = ask_about(conversation, samples.saved(writer.write))
    first, second = attachment.text.split("\n\n")
    assert first.startswith("[Page 1]\n임대차 계약서\n계약 기간은 2025년 3월부터")
    assert second == f"[Page 2]\n{english}".strip()
    assert (attachment.reading, attachment.problem, pictures_sent(scripted)) == ("document", "", [])
    assert notices.notice(attachment.notes) == "Pages 1–2 were read from scans, so they may have mistakes."
