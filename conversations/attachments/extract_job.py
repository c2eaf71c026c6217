"""The background job that extracts an attachment's text in a subprocess."""

import json
import signal
import subprocess
import sys
from pathlib import Path

from conversations.attachments import notices, readers
from conversations.attachments.readers import Found, Problem
from conversations.log import files
from conversations.log.attachments import record_reading
from conversations.models import Attachment
from conversations.workers.jobs import RetryLater
from conversations.workers.lifecycle import Stopping
from pippa.base.database import release_connection
from pippa.base.text import storable


def explain(problem: str) -> str:
    """Say why a file was not read, or not to its end."""
    return notices.explain(problem)


def notice(attachment: Attachment) -> str:
    """Say what else was left out of it, or guessed."""
    return notices.notice(attachment.notes)


def read_attachment(attachment_id: int) -> bool:
    """Run the job: read a waiting attachment and store the result."""
    unread = Attachment.objects.filter(pk=attachment_id, reading=Attachment.Reading.WAITING)
    if attachment := unread.first():
        release_connection()
        found = _extract(attachment)
        text = storable(found.get("text", ""))
        record_reading(
            attachment,
            found["reading"],
            text=text,
            problem=found.get("problem", ""),
            notes=found.get("notes"),
        )
        if not Attachment.objects.filter(pk=attachment_id).exists():
            # It was deleted meanwhile, and its picture was written afterwards.
            files.remove(attachment.file_key)
    return False


def _extract(attachment: Attachment) -> Found:
    return extract(files.path(attachment.file_key), files.picture_path(attachment.file_key))


def extract(path: Path, picture_path: Path) -> Found:
    """Read a file in a subprocess. If it is a picture, write its JPEG for models to `picture_path`."""
    paths = path, picture_path
    # -P keeps the working directory, which could hold anything, off the import path.
    done = subprocess.run([sys.executable, "-P", "-m", readers.__name__, *paths], capture_output=True)
    if done.returncode > 0:
        raise RetryLater(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    if done.returncode in (-signal.SIGINT, -signal.SIGTERM):
        raise Stopping
    if done.returncode:
        return {"reading": Attachment.Reading.UNREADABLE, "problem": Problem.TOO_HEAVY}
    found: Found = json.loads(done.stdout)
    return found
