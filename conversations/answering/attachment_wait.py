"""Have the files of a turn and its project read, scanned pages included, and wait a limited time for that."""

import time
from functools import partial

from django.db.models import Q, QuerySet

from conversations.answering.reply_writer import ReplyWriter
from conversations.attachments import scan_job
from conversations.log import attempts
from conversations.models import Attachment, Enclosure, Job, ProjectFile
from conversations.recall.index import backlog
from conversations.workers import jobs
from pippa.base.prepared import prepared

READING_SECONDS = 45
"""How long an answer waits for its files, or for the next page of a scan."""
MOST_SECONDS = 180


def wait(writer: ReplyWriter) -> list[str]:
    """Return the code of a notice if the answer has to go ahead without some file."""
    is_read = _wait_for_reading(writer)
    return [] if _index(writer) and is_read else ["unread"]


def _index(writer: ReplyWriter) -> bool:
    """Index the long texts that recall may need, rather than wait for their jobs. Say whether all are."""
    conversation = writer.reply.turn.conversation
    if not backlog.has_any(conversation.account_id):
        return True
    needed, deadline = backlog.needed_by(conversation), time.monotonic() + MOST_SECONDS
    while needed.exists():
        if time.monotonic() > deadline:
            return False
        files = needed.filter(may_lag=True).values_list("turn__enclosures__attachment__name", flat=True)
        if file := files.first():
            writer.say("attachment", file)
        with attempts.renewing_lease(writer.reply):
            backlog.step(needed)
        writer.tick()
    return True


def _wait_for_reading(writer: ReplyWriter) -> bool:
    turn, project_id = writer.reply.turn, writer.reply.turn.conversation.project_id
    unread = partial(_unread, turn.pk, project_id or 0, in_project=bool(project_id))
    claimed: set[int] = set()
    started = advanced_at = time.monotonic()
    before = None
    while pending := [each for each in unread() if _is_pending(each, claimed)]:
        now, keys = time.monotonic(), [each.pk for each in pending]
        if (progress := [(each.pk, each.notes.get("scan")) for each in pending]) != before:
            before, advanced_at = progress, now
            jobs.prioritise("read", keys)
            jobs.prioritise("scan", keys)
        is_stuck = Job.objects.filter(kind="scan", subject__in=keys, failures__gt=0).count() == len(keys)
        if is_stuck or now - advanced_at > READING_SECONDS or now - started > MOST_SECONDS:
            return False
        writer.say("attachment", pending[0].name)
        writer.pause(0.1)
    return True


@prepared
def _unread(turn_id: int, project_id: int, *, in_project: bool) -> QuerySet[Attachment]:
    """Select the turn's files that are not read to their end, and its project's."""
    is_waiting, has_scans = Q(reading=Attachment.Reading.WAITING), Q(notes__has_key="unread_pages")
    files = Q(pk__in=Enclosure.objects.filter(turn=turn_id).values("attachment")) & (is_waiting | has_scans)
    if in_project:
        # The project has claimed its scans, and one that found no model is not tried again with every turn.
        of_project = Q(pk__in=ProjectFile.objects.filter(project=project_id).values("attachment"))
        is_new = ~Q(notes__has_key="scan") | Q(notes__has_key="scanning")
        files |= of_project & (is_waiting | (has_scans & is_new))
    return Attachment.objects.filter(files).defer("text").order_by("pk")


def _is_pending(attachment: Attachment, claimed: set[int]) -> bool:
    """Say whether more of a file is about to be read. Claim it, once, as soon as its scans are known."""
    if attachment.reading == Attachment.Reading.WAITING:
        return True
    if attachment.pk not in claimed:
        claimed.add(attachment.pk)
        if scan_job.claim(attachment):
            return True
    return "scanning" in attachment.notes
