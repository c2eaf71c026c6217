"""Reads one attached file. Runs as a process of its own, without Django, so a file can only harm that."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

MOST_CHARACTERS = 2_000_000
MOST_PIXELS = 250_000_000
MOST_SECONDS = 90
MOST_MEMORY_BYTES = 2 * 1024**3


class Problem(StrEnum):
    DAMAGED = "damaged"
    EMPTY = "empty"
    LOCKED = "locked"
    NO_TEXT = "no_text"
    OLD_FORMAT = "old_format"
    PARTLY_READ = "partly_read"
    TOO_HEAVY = "too_heavy"
    UNKNOWN_KIND = "unknown_kind"


class Unreadable(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


@contextmanager
def parsing() -> Iterator[None]:
    """Parsers raise almost anything at a broken file. Outside this, an error is the machine's fault."""
    try:
        yield
    except Unreadable:
        raise
    except (MemoryError, RecursionError) as error:
        raise Unreadable(Problem.TOO_HEAVY) from error
    except Exception as error:
        raise Unreadable(Problem.DAMAGED) from error
