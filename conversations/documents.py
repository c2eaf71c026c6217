"""Reading an attachment in the background, and saying why one could not be read."""

import json
import signal
import subprocess
import sys

from django.utils.translation import gettext_lazy as _

from conversations import extraction, files
from conversations.extraction import Problem
from conversations.jobs import Setback
from conversations.log.attachments import record_reading
from conversations.models import Attachment
from conversations.stopping import Stopping
from pippa.database import release_connection
from pippa.text import storable

_EXPLANATIONS = {
    Problem.DAMAGED: _("This file is damaged or cut short, so I couldn't read it."),
    Problem.EMPTY: _("This file has no text in it."),
    Problem.LOCKED: _("This PDF needs a password. Attach a copy without one."),
    Problem.NO_TEXT: _("This PDF has pictures but no text, like a scan. Attach its pages as photos."),
    Problem.OLD_FORMAT: _(
        "This file is in a format like .doc, .hwp or .rtf, or has a password. Save it as .docx or PDF."
    ),
    Problem.PARTLY_READ: _("This file is very long, so I read only the first part. All of it is stored."),
    Problem.TOO_HEAVY: _("This file took too much time or memory to read."),
    Problem.UNKNOWN_KIND: _("I can read photos, text, PDF and Word files, and this is none of those."),
}


def explain(problem: str) -> str:
    return str(_EXPLANATIONS[Problem(problem)])


def read_attachment(attachment_id: int) -> bool:
    """A job's step."""
    unread = Attachment.objects.filter(pk=attachment_id, reading=Attachment.Reading.WAITING)
    if attachment := unread.first():
        release_connection()
        found = _extract(attachment)
        text = storable(found.get("text", ""))
        record_reading(attachment, found["reading"], text=text, problem=found.get("problem", ""))
        if not Attachment.objects.filter(pk=attachment_id).exists():
            # It was deleted meanwhile, and its picture was written afterwards.
            files.remove(attachment.file_key)
    return False


def _extract(attachment: Attachment) -> dict[str, str]:
    paths = files.path(attachment.file_key), files.picture_path(attachment.file_key)
    # -P keeps the working directory, which could hold anything, off the import path.
    done = subprocess.run([sys.executable, "-P", "-m", extraction.__name__, *paths], capture_output=True)
    if done.returncode > 0:
        raise Setback(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    if done.returncode in (-signal.SIGINT, -signal.SIGTERM):
        raise Stopping
    if done.returncode:
        return {"reading": Attachment.Reading.UNREADABLE, "problem": Problem.TOO_HEAVY}
    found: dict[str, str] = json.loads(done.stdout)
    return found
