"""The form in which every importer describes another product's conversation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID, uuid5

from pydantic import TypeAdapter, ValidationError

from conversations.archive.sources.findings import LeftOut, Memories
from conversations.log.importing.records import (
    Moment,
)
from conversations.log.importing.types import Contents
from pippa.base.text import storable

# Ids are derived under this, so changing it would bring every conversation in a second time.
NAMESPACE = UUID("6d0c1f0e-6a53-4c0b-9a57-2f5b1f7f1c44")
_MOMENT: TypeAdapter[datetime] = TypeAdapter(Moment)
_NOT_PLAIN_TEXT = {"", ".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".xls", ".xlsx", ".ppt", ".pptx"}


@dataclass(frozen=True)
class File:
    key: str
    name: str
    contents: Contents | None
    """None if the export does not hold it."""


@dataclass(eq=False)
class Message:
    key: str
    from_person: bool
    at: datetime | None = None
    texts: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    model: str = ""
    raw_texts: list[str] | None = None
    """With the markup that Pippa 0.1 left in, if `texts` has been cleared of any."""
    place: int = 0
    """Where the export lists it, if it had to be sorted. Pippa 0.1 paired messages in that order."""
    parent: "Message | None" = field(default=None, repr=False)
    """The message before it. One that is on show needs none."""
    rank: int = 0
    """Its place among all of the conversation's messages, oldest first."""

    @property
    def blank(self) -> bool:
        return not (joined(self.texts) or joined(self.reasoning) or self.files)

    @property
    def is_answer(self) -> bool:
        return not self.from_person and bool(joined(self.texts) or self.files)


@dataclass
class Thread:
    """One conversation."""

    key: str
    title: str
    created_at: datetime | None = None
    starred: bool = False
    archived: bool = False
    kept_apart: bool = False
    project: str = ""
    """The product's id for its project or folder."""
    project_name: str = ""
    messages: list[Message] = field(default_factory=list)
    """Those on show, in order."""
    replaced: list[Message] = field(default_factory=list)
    """Those that an edit or another answer replaced, each after its parent."""
    memories: list[Memories] = field(default_factory=list)
    left_out: LeftOut = field(default_factory=Counter)


def moment(value: Any) -> datetime | None:
    """Parse ISO 8601, seconds or milliseconds. A bad date gives None, so its conversation is not lost."""
    try:
        return _MOMENT.validate_python(value) if value else None
    except ValidationError:
        return None


def text_file(key: str, name: str, text: str) -> File:
    """Make a file of extracted text. A name such as `a.pdf` gains `.txt`, since it is not a PDF."""
    name = name.replace("/", "-") or "pasted"
    renamed = PurePosixPath(name).suffix.lower() in _NOT_PLAIN_TEXT
    return File(key, f"{name}.txt" if renamed else name, lambda: [storable(text).encode()])


def id_for(source: str, key: str) -> UUID:
    """Return the id here of another product's conversation or project."""
    try:
        return UUID(key)
    except ValueError:
        return uuid5(NAMESPACE, storable(f"{source} {key}"))


def joined(texts: Sequence[str]) -> str:
    return "\n\n".join(text for text in texts if text.strip())
