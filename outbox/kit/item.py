"""A message in the outbox, and the engine's limits on it."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Self
from uuid import UUID

from outbox.kit.errors import Invalid, TooLarge

MEGABYTE = 1024 * 1024
TEXT_BYTES = MEGABYTE
ATTACHMENTS_PER_TURN = 10
ATTACHMENT_BYTES = 50 * MEGABYTE

CONFLICTS = ("request_id_conflict", "attachment_conflict")


class State(StrEnum):
    QUEUED = "queued"
    SYNCING = "syncing"
    SYNCED = "synced"
    FAILED = "failedNeedsAttention"


@dataclass(frozen=True)
class Attachment:
    id: str
    name: str
    size: int
    sha256: str
    file: str
    """The name of its copy in `files/`."""
    voice_note: bool = False


@dataclass(frozen=True)
class Problem:
    code: str
    message: str

    @property
    def remedies(self) -> tuple[str, ...]:
        """Name the methods of `Store` that can resolve this refusal."""
        if self.code == "conversation_deleted":
            return "send_as_new", "discard"
        if self.code in CONFLICTS:
            return "edit", "send_as_new", "discard"
        return "retry", "edit", "discard"


@dataclass(frozen=True)
class Item:
    request_id: str
    conversation_id: str
    owner: str
    text: str
    attachments: tuple[Attachment, ...]
    written_at: str
    state: State = State.QUEUED
    may_have_gone: bool = False
    tries: int = 0
    turned_away: int = 0
    due_at: float = 0
    problem: Problem | None = None
    search_web: bool = False
    starts: dict[str, str | bool] = field(default_factory=dict, hash=False)
    """The fields that its conversation is created with, if the engine does not have it."""

    @property
    def version(self) -> int:
        """The oldest version of `turns.json` that can hold it."""
        if any(each.voice_note for each in self.attachments):
            return 3
        return 2 if self.search_web or self.starts else 1

    @cached_property
    def record(self) -> bytes:
        """Encode the item. It is cached, because every change of one item writes all the others again."""
        record = asdict(self)
        if not self.search_web:
            del record["search_web"]  # Version 1 has no such field.
        if not self.starts:
            del record["starts"]
        for attachment in record["attachments"]:
            if not attachment["voice_note"]:
                del attachment["voice_note"]  # Nor have versions 1 and 2.
        return canonical(record)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "state": State(record["state"]),
            "attachments": tuple(Attachment(**each) for each in record["attachments"]),
            "problem": record["problem"] and Problem(**record["problem"]),
        }
        return cls(**record | nested)


def canonical(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, sort_keys=True).encode()


def storable(text: str) -> str:
    """Replace NULs and surrogates as the engine does, since its acknowledgement has to match."""
    return re.sub("[\x00\ud800-\udfff]", "\ufffd", text)


def checked_id(value: UUID | str) -> str:
    try:
        return str(UUID(str(value)))
    except ValueError:
        raise Invalid(f"{value!r} is not an id. Ids are UUIDs.") from None


def checked_starts(starts: Mapping[str, object]) -> dict[str, str | bool]:
    """Leave out what is off or empty. The engine checks the rest."""
    if not all(isinstance(value, str | bool | UUID | None) for value in starts.values()):
        raise Invalid("A new conversation's options are texts, ids, or true and false.")
    return {name: value is True or storable(str(value)) for name, value in starts.items() if value}


def checked_text(text: str, attachments: int) -> str:
    text = storable(text)
    if len(text.encode()) > TEXT_BYTES:
        raise TooLarge("A message can hold 1 MB of text at most. Attach it as a file instead.")
    if attachments > ATTACHMENTS_PER_TURN:
        raise TooLarge("A message can carry 10 attachments at most.")
    if not text.strip() and not attachments:
        raise Invalid("A message needs text or an attachment.")
    return text
