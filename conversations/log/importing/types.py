"""The input and the result of importing one conversation."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from uuid import UUID

from conversations.log.importing.records import ConversationRecord, TurnRecord

Contents = Callable[[], Iterable[bytes]]


@dataclass(frozen=True)
class Misreading:
    """How Pippa 0.1 read a turn wrongly. The log may hold it that way, from an earlier import."""

    answer: str
    held_by: frozenset[UUID] = frozenset()
    """The request ids of other turns that it gave the answer to."""


@dataclass(frozen=True)
class Arrival:
    """One conversation to import, with its turns and files."""

    conversation: ConversationRecord
    turns: Callable[[], Iterator[TurnRecord]]
    """Returns a new iterator on each call, so that a long conversation is never loaded whole."""
    files: Mapping[UUID, Contents] = field(default_factory=dict)
    misreadings: Mapping[UUID, Misreading] = field(default_factory=dict)
    is_branch: bool = False
    """It is one path through another product's tree of messages. All paths have one conversation id."""


@dataclass
class Outcome:
    """What importing one conversation changed."""

    created: bool = False
    forked: bool = False
    is_version: bool = False
    """The fork is another version of a conversation, in the same row."""
    deleted: bool = False
    turns: int = 0
    answers: int = 0
    """Newer answers to turns that were already here."""
    attempts: int = 0
    """Answers that came in beside the one on show."""
    files: set[int] = field(default_factory=set)
    files_left_out: dict[UUID, tuple[str, str]] = field(default_factory=dict)
    """For each, its name and why: `missing`, `damaged` or `too_large`."""
