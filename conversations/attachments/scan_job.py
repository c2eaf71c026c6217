"""The job that reads a PDF's pages that have no text, one a step, and adds them to its stored text.

OCR tries each page as soon as the file is uploaded. A model that sees is sent those that are left, once the
file has been claimed. The attachment's notes hold the progress, so the job resumes where it stopped.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from conversations.attachments import ocr, pages, reader_process, vision
from conversations.attachments.readers import MOST_SCANNED_PAGES, Notes, Problem
from conversations.llm.completion import Said
from conversations.llm.erasure_watch import Erased, ErasureWatch
from conversations.log import files
from conversations.log.attachments import record_notes, record_reading
from conversations.log.writing import writing
from conversations.models import Attachment, Conversation, Document
from conversations.workers import jobs
from pippa.base.database import release_connection
from pippa.base.text import storable

Means = Literal["ocr", "model"]


def start_ocr(attachment_id: int, notes: Notes) -> None:
    """Queue OCR if it can help a file that has just been read. Call it in the write that saves `notes`."""
    if _next_page(notes, "ocr") and ocr.is_installed():
        notes["scanning"] = True
        jobs.request("scan", attachment_id)


def claim(attachment: Attachment) -> bool:
    """Let a model read the scanned pages of a turn's or a project's file. Say whether there are any."""
    if not _next_page(attachment.notes, "model"):
        return False
    with writing(attachment.account_id) as write:
        if current := Attachment.objects.defer("text").filter(pk=attachment.pk).first():
            current.notes.setdefault("scan", {}).update(claimed=True, lacks_model=False)
            current.notes["scanning"] = True
            record_notes(write, current)
            jobs.request("scan", current.pk)
    return True


def read_next(attachment_id: int) -> bool:
    """Run the job: read one page, and say whether there may be more to do."""
    attachment = Attachment.objects.defer("text").filter(pk=attachment_id).first()
    if attachment is None:
        return False
    notes: Notes = attachment.notes
    if (number := _next_page(notes, "ocr")) and ocr.is_installed():
        with _rendered(attachment, number, ocr.LONGEST_SIDE) as picture:
            text = ocr.read(picture) if picture.exists() else ""
        _store(attachment, number, "ocr", text)
    elif (number := _next_page(notes, "model")) and notes.get("scan", {}).get("claimed"):
        try:
            with suppress(Erased):
                said = _ask_a_model(attachment, number)
                _store(attachment, number, "model", said.text, is_cut=said.cut_off)
        except vision.CannotSee:
            return _finish(attachment, lacks_model=True)
    else:
        return _finish(attachment)
    return True


def _next_page(notes: Notes, means: Means) -> int:
    """Return the first page within the limit that is unread, and has not been tried this way, or 0."""
    unread, tried = notes.get("unread_pages", []), notes.get("scan", {}).get(means, 0)
    allowed = sorted([*unread, *notes.get("scanned_pages", [])])[:MOST_SCANNED_PAGES]
    return next((number for number in allowed if number > tried and number in unread), 0)


@contextmanager
def _rendered(attachment: Attachment, number: int, longest_side: int) -> Iterator[Path]:
    """Give the path of a page's picture, which does not exist if the page cannot be drawn."""
    release_connection()
    with TemporaryDirectory() as folder:
        picture = Path(folder, "page.jpg")
        reader_process.run("--scan", files.path(attachment.file_key), str(number), str(longest_side), picture)
        yield picture


def _ask_a_model(attachment: Attachment, number: int) -> Said:
    watch = ErasureWatch(attachment.account_id)
    conversations = Conversation.objects.with_files().filter(turns__enclosures__attachment=attachment)
    # A page is new to every model, so it stays private if any conversation that holds the file is.
    conversation = conversations.order_by("-private", "-updated_at").first()
    if conversation is None:
        raise vision.CannotSee
    budgets = vision.budgets_for(conversation)
    with _rendered(attachment, number, vision.LONGEST_SIDE) as picture:
        jpeg = picture.read_bytes() if picture.exists() else None
    return vision.read(jpeg, budgets, watch) if jpeg else vision.NOTHING


def _store(attachment: Attachment, number: int, means: Means, text: str, *, is_cut: bool = False) -> None:
    with writing(attachment.account_id) as write:
        current = Attachment.objects.filter(pk=attachment.pk).first()
        if current is None or _next_page(current.notes, means) != number:
            return
        notes: Notes = current.notes
        notes.setdefault("scan", {})[means] = number
        if not (text := storable(text).strip()):
            record_notes(write, current)
            return
        notes["unread_pages"].remove(number)
        notes["scanned_pages"] = sorted([*notes.get("scanned_pages", []), number])
        if is_cut:
            notes.setdefault("cut_pages", []).append(number)
        # Summaries name places in the old text. They are written again when they are next needed.
        Document.objects.filter(pk=current.pk).delete()
        notes.pop("unread_rest", None)
        record_reading(
            current,
            Attachment.Reading.DOCUMENT,
            text=pages.add(current.text, number, text),
            problem="" if current.problem == Problem.NO_TEXT else current.problem,
            notes=notes,
        )


def _finish(attachment: Attachment, *, lacks_model: bool = False) -> bool:
    """Mark the file as read, and return False, unless it was claimed meanwhile."""
    with writing(attachment.account_id) as write:
        current = Attachment.objects.defer("text").filter(pk=attachment.pk).first()
        if current is None or current.notes.get("scan") != attachment.notes.get("scan"):
            return current is not None
        current.notes.pop("scanning", None)
        current.notes.setdefault("scan", {}).update(claimed=False, lacks_model=lacks_model)
        record_notes(write, current)
        for project_id in current.project_files.values_list("project", flat=True):
            jobs.request("project", project_id)
    return False
