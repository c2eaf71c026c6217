from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    OK = "ok"
    ADVICE = "advice"
    PROBLEM = "problem"


@dataclass(frozen=True)
class Finding:
    level: Level
    message: str
    fix: str


def ok(message: str) -> Finding:
    return Finding(Level.OK, message, "")


def advice(message: str, *, fix: str) -> Finding:
    """Pippa works, but could serve better or more safely."""
    return Finding(Level.ADVICE, message, fix)


def problem(message: str, *, fix: str) -> Finding:
    """Something does not work, or has been lost."""
    return Finding(Level.PROBLEM, message, fix)
