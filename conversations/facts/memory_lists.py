"""Split another assistant's memories, as exported or pasted, into one statement each."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from conversations import limits
from pippa.base.text import one_line

LONGEST_LINE = 300
"""A longer line is a paragraph, and is split into sentences."""

_FRONT_MATTER = re.compile(r"\A---\n(?:\w+:.*\n)+---\n")
_HEADING = re.compile(r"#+ .*|```\w*|([*_]{1,2})[^*_]+(?<![.!?])\1:?|.*[:：](\*\*)?|\W*")
_BULLET = re.compile(r"[-*+–] |[•·◦▪] ?|\d{1,4}[.)] ")
_DATE = re.compile(r"\[(20\d\d-\d\d-\d\d)\][ .:–-]*")
_MARKUP = re.compile(r"^\[(?:stated|observed|inferred|unknown|[ x])\][ .:–-]*|\*\*|\[\[|\]\]")
_SENTENCE_BREAK = re.compile(
    r"(?<=[.!?])(?<!\b[A-Za-z]\.)(?<!\b(?:Mr|Ms|Dr|St|Jr|vs)\.)(?<!\bMrs\.) (?![a-z0-9])|(?<=[。！？]) ?"
)
_PIECE = re.compile(rf"\S.{{,{limits.FACT_CHARACTERS - 1}}}(?= |$)|\S{{{limits.FACT_CHARACTERS}}}")
"""As many whole words as a fact holds."""


@dataclass(frozen=True)
class Statement:
    text: str
    said_at: datetime | None = None


def statements(text: str, *, prose: bool = False) -> Iterator[Statement]:
    """Yield each line without its marks. In `prose`, yield each sentence of a line that is not in a list."""
    for raw in without_front_matter(text).splitlines():
        line = one_line(raw.replace("\ufeff", ""), len(raw))
        if _HEADING.fullmatch(line):
            continue
        bullet = _BULLET.match(line)
        said_at, line = _dated(line[bullet.end() :] if bullet else line)
        line = _MARKUP.sub("", line)
        is_paragraph = len(line) > LONGEST_LINE or (prose and not bullet)
        for sentence in _SENTENCE_BREAK.split(line) if is_paragraph else [line]:
            yield from (Statement(piece, said_at) for piece in _PIECE.findall(sentence))


def without_front_matter(text: str) -> str:
    return _FRONT_MATTER.sub("", text)


def _dated(line: str) -> tuple[datetime | None, str]:
    if date := _DATE.match(line):
        with suppress(ValueError):
            # Noon is the same day in nearly every zone.
            return datetime.fromisoformat(date[1]).replace(hour=12, tzinfo=UTC), line[date.end() :]
    return None, line
