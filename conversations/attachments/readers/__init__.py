"""The limits, result types and errors that the file readers share.

Readers run in a process of their own, without Django, so a bad file can harm only that process.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import NotRequired, TypedDict

MOST_CHARACTERS = 2_000_000
MOST_PIXELS = 250_000_000
MOST_SCANNED_PAGES = 50
MOST_SECONDS = 90
MOST_MEMORY_BYTES = 2 * 1024**3


class Problem(StrEnum):
    DAMAGED = "damaged"
    EMPTY = "empty"
    LOCKED = "locked"
    NO_TEXT = "no_text"
    OLD_FORMAT = "old_format"
    PARTLY_READ = "partly_read"
    PROTECTED = "protected"
    TOO_HEAVY = "too_heavy"
    UNKNOWN_ENCODING = "unknown_encoding"
    UNKNOWN_KIND = "unknown_kind"


class UnreadRest(TypedDict):
    """The part of a very long file that is summarised only if the person asks."""

    tokens: int
    from_page: int | None


class Scanning(TypedDict, total=False):
    """How far the reading of a PDF's scanned pages has got."""

    claimed: bool
    """A person has asked about the file, so a model may see it."""
    lacks_model: bool
    """No model that may be sent the file can see."""
    ocr: int
    """The last page that OCR has tried."""
    model: int
    """The last page that a model has tried."""


class Notes(TypedDict, total=False):
    """What a reader left out or guessed. Stored as `Attachment.notes`, so a key keeps its meaning."""

    unread_pages: list[int]
    scanned_pages: list[int]
    """Those that were read from their picture."""
    cut_pages: list[int]
    """Scanned pages whose end did not fit in the model's reply."""
    scan: Scanning
    scanning: bool
    """The job that reads scanned pages has more to do."""
    picture_pages: list[int]
    garbled_pages: list[int]
    stopped_at_page: int
    left_out: list[str]
    unread_files: list[str]
    """The names of an email's attachments."""
    uncalculated_formulas: int
    is_cut_short: bool
    has_hidden_text: bool
    has_more: bool
    """It is too long to be read to its end."""
    encoding: str
    lost_characters: int
    unread_rest: UnreadRest


class PageNotes(Notes, total=False):
    """What else a reader says of a web page."""

    title: str
    base: str
    links: list[tuple[str, str]]
    """The label and the `href` of each."""
    has_scripts: bool


class Found(TypedDict):
    """What the process prints: the new values of an attachment's fields."""

    reading: str
    text: NotRequired[str]
    problem: NotRequired[str]
    notes: NotRequired[Notes]


class Unreadable(Exception):
    def __init__(self, problem: Problem, notes: Notes | None = None) -> None:
        self.problem = problem
        self.notes = notes or {}


def leave_out(notes: Notes, *parts: str) -> None:
    """Note that these kinds of content were not read."""
    if parts:
        notes["left_out"] = sorted({*notes.get("left_out", []), *parts})


@contextmanager
def parsing() -> Iterator[None]:
    """Turn any error into `Unreadable`, since parsers raise almost anything at a broken file.

    An error outside this block is the machine's fault.
    """
    try:
        yield
    except Unreadable:
        raise
    except (MemoryError, RecursionError) as error:
        raise Unreadable(Problem.TOO_HEAVY) from error
    except Exception as error:
        raise Unreadable(Problem.DAMAGED) from error
