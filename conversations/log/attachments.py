"""Store and delete attachments. A file is written before its row, and deleted after it."""

import mimetypes
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Min, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from conversations import limits
from conversations.llm import tokens
from conversations.log import files, signals, sound_formats
from conversations.log.writing import Write, writing
from conversations.models import Attachment, Turn
from conversations.workers import jobs
from pippa.accounts.models import Account
from pippa.base.text import one_line
from pippa.errors import Conflict, Refusal, TooMany

UNCLAIMED = Q(enclosures=None, steps=None)
"""No turn has it, as a file or as a web page that a step read."""
UNCLAIMED_LIFETIME = timedelta(hours=24)


def store_attachment(
    account: Account,
    public_id: UUID,
    chunks: Iterable[bytes],
    *,
    name: str,
    size: int | None = None,
    sha256: str | None = None,
    voice_note: bool = False,
) -> tuple[Attachment, bool]:
    """Return the attachment under this id, and whether this call stored it."""
    _refuse_if_too_many_unclaimed(account, public_id)
    received = files.receive(chunks)
    if size not in (None, received.size) or sha256 not in (None, received.sha256):
        files.remove(received.key)
        raise Refusal("attachment_incomplete", _("The file did not arrive whole. Send it again."))
    name, sound_type = _file_name(name), sound_formats.content_type(files.path(received.key))
    with writing(account.pk):
        attachment, created = account.attachments.get_or_create(
            public_id=public_id,
            defaults={
                "file_key": received.key,
                "name": name,
                "content_type": sound_type or mimetypes.guess_type(name)[0] or "application/octet-stream",
                "is_recording": voice_note or sound_type is not None,
                "voice_note": voice_note,
                "size": received.size,
                "sha256": received.sha256,
            },
        )
        if created:
            if attachment.is_recording:
                jobs.request("transcribe", attachment.pk)
            else:
                jobs.request("read", attachment.pk)
            return attachment, True
        attachment.uploaded_at = timezone.now()
        attachment.save(update_fields=["uploaded_at"])
    files.remove(received.key)
    if attachment.sha256 != received.sha256:
        raise Conflict("attachment_conflict", _("That attachment id belongs to a different file."))
    return attachment, False


def _refuse_if_too_many_unclaimed(account: Account, public_id: UUID) -> None:
    others = account.attachments.filter(UNCLAIMED).exclude(public_id=public_id)
    held = others.aggregate(files=Count("pk"), size=Sum("size", default=0))
    if held["files"] >= limits.UNCLAIMED_FILES or held["size"] >= limits.UNCLAIMED_BYTES:
        raise TooMany(
            "too_many_uploads", _("Too many uploaded files have not been sent. Send them, or try tomorrow.")
        )


def _file_name(name: str) -> str:
    last_part = name.replace("\\", "/").rpartition("/")[2]
    return one_line(last_part, limits.FILE_NAME_CHARACTERS) or "attachment"


def uploaded(account: Account, public_ids: Sequence[UUID]) -> list[Attachment]:
    found = {
        each.public_id: each for each in account.attachments.filter(public_id__in=public_ids).defer("text")
    }
    for public_id in public_ids:
        if public_id not in found:
            raise Refusal(
                "attachment_missing", _("Attachment %(id)s has not been uploaded.") % {"id": public_id}
            )
    return [found[public_id] for public_id in public_ids]


def record_reading(
    attachment: Attachment,
    reading: str,
    *,
    text: str = "",
    problem: str = "",
    notes: Mapping[str, object] | None = None,
) -> None:
    with writing(attachment.account_id) as write:
        Attachment.objects.filter(pk=attachment.pk).update(
            reading=reading, text=text, problem=problem, notes=notes or {}
        )
        for turn in Turn.objects.filter(enclosures__attachment=attachment).distinct():
            write.change(turn)
            signals.send_turns_changed([turn])
        update_project_files(write, attachment, text)


def update_project_files(write: Write, attachment: Attachment, text: str) -> None:
    """Tell the projects that hold this file that it has been read."""
    for file in attachment.project_files.select_related("project__file_log"):
        file.tokens = tokens.estimate(text)
        file.save(update_fields=["tokens"])
        write.change(file.project.file_log)
        jobs.request("project", file.project_id)


def record_notes(write: Write, attachment: Attachment) -> list[Turn]:
    """Save an attachment's changed notes, and return the turns that show them."""
    attachment.save(update_fields=["notes"])
    turns = list(Turn.objects.filter(enclosures__attachment=attachment).defer("text").distinct())
    for turn in turns:
        write.change(turn)
    for file in attachment.project_files.select_related("project__file_log"):
        write.change(file.project.file_log)
    return turns


def retire(attachments: QuerySet[Attachment]) -> None:
    """Delete the rows now, and their files after the commit. Call this inside a write."""
    for key in attachments.values_list("file_key", flat=True):
        transaction.on_commit(partial(files.remove, key), robust=True)
    attachments.only("pk").delete()


def sweep_attachments() -> None:
    """Remove uploads that no turn claimed, and files that a crash left without a row."""
    cutoff = timezone.now() - UNCLAIMED_LIFETIME
    unclaimed = Attachment.objects.filter(UNCLAIMED, uploaded_at__lt=cutoff)
    for account_id in set(unclaimed.values_list("account_id", flat=True)):
        with writing(account_id):
            retire(unclaimed.filter(account_id=account_id))
    # A file from before the first account is another database's, as when DATABASE_URL was just changed.
    first_joined = Account.objects.aggregate(first=Min("date_joined", default=cutoff))["first"]
    old_files = files.keys_written_between(first_joined, cutoff)
    for orphan in old_files - set(Attachment.objects.values_list("file_key", flat=True)):
        files.remove(orphan)
