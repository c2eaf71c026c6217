"""The background job that extracts an attachment's text in a subprocess."""

from pathlib import Path

from conversations.attachments import reader_process, scan_job
from conversations.attachments.readers import Found
from conversations.log import files
from conversations.log.attachments import record_reading
from conversations.log.writing import writing
from conversations.models import Attachment
from pippa.base.database import release_connection
from pippa.base.text import storable


def read_attachment(attachment_id: int) -> bool:
    """Run the job: read a waiting attachment and store the result."""
    unread = Attachment.objects.filter(pk=attachment_id, reading=Attachment.Reading.WAITING)
    if attachment := unread.first():
        release_connection()
        found = _extract(attachment)
        text, notes = storable(found.get("text", "")), found.get("notes", {})
        with writing(attachment.account_id):
            scan_job.start_ocr(attachment_id, notes)
            record_reading(
                attachment, found["reading"], text=text, problem=found.get("problem", ""), notes=notes
            )
        if not Attachment.objects.filter(pk=attachment_id).exists():
            # It was deleted meanwhile, and its picture was written afterwards.
            files.remove(attachment.file_key)
    return False


def _extract(attachment: Attachment) -> Found:
    return extract(files.path(attachment.file_key), files.picture_path(attachment.file_key))


def extract(path: Path, picture_path: Path) -> Found:
    """Read a file in a subprocess. If it is a picture, write its JPEG for models to `picture_path`."""
    return reader_process.run(path, picture_path)
