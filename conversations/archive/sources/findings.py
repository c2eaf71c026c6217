"""The types that every importer yields."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from pydantic import ValidationError

from conversations.facts.moving import FactRecord
from conversations.facts.suggestions import SuggestionRecord
from conversations.log.importing import Arrival
from conversations.log.importing.projects import ProjectRecord
from conversations.log.importing.types import Contents
from conversations.reminders.moving import ReminderRecord

Progress = Callable[[float], None]
"""Receives the share done, from 0 to 1. It is called between writes, and may raise to stop the import."""

LeftOut = Counter[tuple[str, str]]
"""Counts by the report's reason and the export's own name for the thing, which may be empty."""


@dataclass(frozen=True)
class Memories:
    """What another product knew of the person, to be offered. Of those with one name, the newest counts."""

    source: str
    name: str
    at: datetime | None
    facts: str = ""
    """A list, one to a line."""
    instructions: str = ""
    project_id: UUID | None = None


@dataclass(frozen=True)
class Suggestions:
    """Those of another Pippa, decided or not. They come after its facts."""

    records: list[SuggestionRecord]


@dataclass(frozen=True)
class Found:
    """A conversation to import, with the counts for its report."""

    name: str
    arrival: Arrival
    left_out: LeftOut = field(default_factory=Counter)
    questions: int = 0
    empty_answers: int = 0
    reordered: bool = False
    """Its messages had to be sorted."""
    source: str = ""
    """The product's name, unless it is Pippa."""
    versions: Sequence[Arrival] = ()
    """The branches that were not on show."""
    project: ProjectRecord | None = None
    """As much as the conversation says of it."""
    memories: Sequence[Memories] = ()


@dataclass(frozen=True)
class FoundProject:
    """A project to import. It comes before the conversations that name it."""

    record: ProjectRecord
    files: Mapping[UUID, Contents] = field(default_factory=dict)
    source: str = ""
    """The product's name, unless it is Pippa."""
    left_out: LeftOut = field(default_factory=Counter)


@dataclass(frozen=True)
class Skipped:
    """A conversation that cannot be imported."""

    name: str
    reason: str


@dataclass(frozen=True)
class Remark:
    """A line for the report that is not about one conversation."""

    reason: str
    name: str


@dataclass(frozen=True)
class Instructions:
    """The account's standing instructions."""

    text: str


@dataclass(frozen=True)
class Facts:
    """What Pippa knows about the person. It comes after the conversations that hold its sources."""

    records: list[FactRecord]


Finding = (
    Found | FoundProject | Skipped | Remark | Instructions | Facts | Memories | Suggestions | ReminderRecord
)


def complaint(error: ValidationError) -> str:
    """Describe the first validation error in one line."""
    first = error.errors(include_url=False)[0]
    return ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
