"""Stream one account's data as a zip in the log format, a batch at a time."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, cast
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from django.db.models import F, Prefetch, QuerySet
from django.utils import timezone

from conversations import reading
from conversations.archive.sources.bundle import CHUNK_BYTES
from conversations.archive.sources.findings import Progress
from conversations.archive.sources.log_format import VERSION
from conversations.facts import moving, suggestions
from conversations.log import files
from conversations.log.importing.projects import ProjectRecord
from conversations.log.importing.records import ConversationRecord, ReplyRecord, StepRecord, exported
from conversations.models import Attachment, Conversation, Enclosure, Project, Reply, Step, Turn
from conversations.reminders.moving import records as reminder_records
from pippa.accounts.models import Account
from pippa.base.database import release_connection

PAGE_TURNS = 100
_TURN_FIELDS = (
    *("created_at", "written_at", "surface", "status", "pinned", "attempt"),
    *("copy_key", "forgotten_files", "search_web", "initiator", "due_at"),
)


class _Sink:
    """A buffer for zipfile's output. It cannot seek, so zipfile never rewrites what has been sent."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: bytes) -> int:
        self.waiting += data
        return len(data)

    def flush(self) -> None:
        pass

    def take(self) -> bytes:
        taken, self.waiting = bytes(self.waiting), bytearray()
        # The reader may be slow, and must not keep a connection from the pool meanwhile.
        release_connection()
        return taken


def file_name() -> str:
    return f"pippa-{timezone.localdate().isoformat()}.zip"


def contents(account: Account) -> dict[str, int]:
    """Count the conversations, turns and files that an export would hold."""
    conversations = Conversation.objects.lasting().filter(account=account)
    turns = Turn.objects.filter(conversation__in=conversations).exclude(status=Turn.Status.ERASED)
    holders = Conversation.objects.with_files().filter(account=account, temporary=False)
    attachments = Enclosure.objects.filter(turn__conversation__in=holders).values("attachment")
    return {
        "conversations": conversations.count(),
        "turns": turns.count(),
        "files": attachments.order_by().distinct().count(),
    }


def zipped(account: Account, progress: Progress = lambda fraction: None) -> Iterator[bytes]:
    sink = _Sink()
    file_keys: dict[str, UUID] = {}
    steps = max(sum(contents(account).values()), 1)
    with ZipFile(cast(IO[bytes], sink), "w") as archive:
        with archive.open(_entry("log.jsonl", ZIP_DEFLATED), "w", force_zip64=True) as log:
            for done, record in enumerate(_records(account, file_keys)):
                log.write(json.dumps(record, ensure_ascii=False, default=_json_default).encode() + b"\n")
                progress(min(done / steps, 1))
                if len(sink.waiting) >= CHUNK_BYTES:
                    yield sink.take()
        for number, (name, key) in enumerate(file_keys.items(), start=1):
            yield from _copy(archive, name, key, sink)
            progress(min((done + number) / steps, 1))
    yield sink.take()


def _copy(archive: ZipFile, name: str, key: UUID, sink: _Sink) -> Iterator[bytes]:
    try:
        file = files.path(key).open("rb")
    except FileNotFoundError:
        # Its turn was erased a moment ago. An import reports it as missing.
        return
    with file, archive.open(_entry(name, ZIP_STORED), "w") as copy:
        for chunk in iter(partial(file.read, CHUNK_BYTES), b""):
            copy.write(chunk)
            yield sink.take()


def _entry(name: str, compression: int) -> ZipInfo:
    entry = ZipInfo(name, timezone.localtime().timetuple()[:6])
    entry.compress_type = compression
    return entry


def _json_default(value: UUID | datetime) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _records(account: Account, file_keys: dict[str, UUID]) -> Iterator[dict[str, Any]]:
    yield {"type": "pippa", "version": VERSION}
    if account.instructions:
        yield {"type": "account", "instructions": account.instructions}
    visible = Conversation.objects.lasting().filter(account=account)
    for project in reading.projects(account):
        attachments = project.attachments
        file_keys |= {_path(each): each.file_key for each in attachments}
        yield _project(project, attachments, visible)
    # Oldest first, so that a fork comes after what it was copied from.
    for key in list(visible.order_by("pk").values_list("pk", flat=True)):
        if conversation := visible.select_related("fork_of", "project").filter(pk=key).first():
            yield _conversation(conversation)
            for turn in every_turn(conversation, _with_relations(conversation.turns.all())):
                file_keys |= {_path(each): each.file_key for each in turn.attachments}
                yield _turn(conversation, turn)
    for fact in moving.records(account):
        yield {"type": "fact", **fact.model_dump(exclude_defaults=True)}
    for suggestion in suggestions.records(account):
        yield {"type": "suggestion", **suggestion.model_dump(exclude_defaults=True)}
    for reminder in reminder_records(account):
        yield {"type": "reminder", **reminder.model_dump(exclude_defaults=True)}


def every_turn(conversation: Conversation, turns: QuerySet[Turn]) -> Iterator[Turn]:
    """Yield turns, one query a page: an open cursor would hold a connection for the whole download."""
    for start in range(0, conversation.turn_count, PAGE_TURNS):
        yield from turns.filter(seq__gt=start, seq__lte=start + PAGE_TURNS).order_by("seq")


def _with_relations(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    return turns.annotate(original=F("copied_from__request_id")).prefetch_related(
        Prefetch("replies", Reply.objects.order_by("attempt")), "enclosures"
    )


def _project(
    project: Project, attachments: list[Attachment], exported: QuerySet[Conversation]
) -> dict[str, Any]:
    fields = {
        "id": project.public_id,
        "attachments": [_attachment(each) for each in attachments],
        "conversation_ids": list(exported.filter(project=project).values_list("public_id", flat=True)),
    }
    fields |= {name: getattr(project, name) for name in ProjectRecord.model_fields if name not in fields}
    return {"type": "project", **_without_empty(fields)}


def _conversation(conversation: Conversation) -> dict[str, Any]:
    fields = {name: getattr(conversation, name) for name in ConversationRecord.model_fields}
    source = conversation.fork_of
    ids = {
        "id": conversation.public_id,
        "fork_of": source and source.public_id,
        "project_id": conversation.project and conversation.project.public_id,
    }
    return {"type": "conversation", **_without_empty(fields | ids)}


def _turn(conversation: Conversation, turn: Turn) -> dict[str, Any]:
    replies = list(turn.replies.all())
    shown = next((reply for reply in replies if reply.pk == turn.reply_id), None)
    return {
        "type": "turn",
        "conversation_id": conversation.public_id,
        "request_id": turn.request_id,
        "seq": turn.seq,
        "text": turn.typed,
        "answer": shown.text if shown else "",
        **_without_empty(
            {
                **{name: getattr(turn, name) for name in _TURN_FIELDS},
                "copied_from": turn.original,  # type: ignore[attr-defined]
                "attachments": [_attachment(each) for each in turn.attachments],
                "shown": shown and shown.attempt,
                "replies": [_reply(reply, with_text=reply is not shown) for reply in replies],
                "steps": [_step(step) for step in turn.steps.defer(None)] if turn.step_count else [],
            }
        ),
    }


def _reply(reply: Reply, *, with_text: bool) -> dict[str, Any]:
    fields = {name: getattr(reply, name) for name in ReplyRecord.model_fields}
    return _without_empty(
        fields | {"text": reply.text if with_text else None, "context": exported(reply.context)}
    )


def _step(step: Step) -> dict[str, Any]:
    fields = {name: getattr(step, name) for name in StepRecord.model_fields}
    return _without_empty(fields | {"id": step.public_id}) | {"tool": step.tool}


def _attachment(attachment: Attachment) -> dict[str, Any]:
    described = {name: getattr(attachment, name) for name in ("name", "content_type", "size", "sha256")}
    if attachment.is_recording:
        described |= {name: getattr(attachment, name) for name in ("voice_note", "duration", "transcript")}
    return {"id": attachment.public_id, **described, "path": _path(attachment)}


def _path(attachment: Attachment) -> str:
    """Name a file by its id, which every file system takes, and its extension, so that it opens."""
    suffix = PurePosixPath(attachment.name).suffix
    return f"files/{attachment.public_id}{suffix if re.fullmatch(r'[.][A-Za-z0-9]{1,8}', suffix) else ''}"


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value for name, value in fields.items() if name == "title" or value not in (None, "", [], {})
    }
