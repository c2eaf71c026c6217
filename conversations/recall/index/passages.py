"""Cut turns into passages: pieces small enough that several fit in any window."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from conversations.llm import tokens
from conversations.log.writing import WRITE_CHARACTERS
from conversations.models import Attachment, Enclosure, Step, Turn
from conversations.recall.index import keys
from conversations.recall.models import LongMessage, Passage
from pippa.base.prepared import among, prepared

LONGEST = 200
"""In tokens. The local embedding models read little more."""
_UP_TO_A_BREAK = [re.compile(f".*{end}", re.DOTALL) for end in (r"\n\n", r"(?:[.!?]\s|[。！？\n])", r"\s")]


def cut(text: str, start: int = 0) -> Iterator[str]:
    """Yield pieces that join up to `text`, each ending with a paragraph, a sentence or a word if it can."""
    while start < len(text):
        piece = text[start : start + LONGEST * tokens.MOST_CHARACTERS_PER_TOKEN]
        if tokens.estimate(piece) > LONGEST:
            piece = tokens.head(piece, LONGEST)
        if start + len(piece) < len(text):
            breaks = (pattern.match(piece, len(piece) // 3) for pattern in _UP_TO_A_BREAK)
            piece = piece[: next((found.end() for found in breaks if found), None)]
        yield piece
        start += len(piece)


class File(NamedTuple):
    attachment_id: int
    name: str
    size: int
    """Of its text, in bytes."""

    def read(self) -> str:
        text = Attachment.objects.filter(pk=self.attachment_id).values_list("text", flat=True).first()
        # A file with no text can still be found by its name.
        return text or self.name


class Cut(NamedTuple):
    passage: Passage
    part: int
    """Which of the message's texts it is from, counting what was said and then the files."""
    end: int


@dataclass(frozen=True)
class Message:
    """One side of a turn: the question and its files, or the answer and what it sent to tools."""

    key: int
    turn_id: int
    said_at: datetime
    recorded: str | None
    """The signature in its `LongMessage`, if it has one."""
    said: Sequence[str]
    files: Sequence[File] = ()

    @property
    def last_key(self) -> int:
        return self.key + keys.MESSAGE - 1

    @property
    def size(self) -> int:
        return sum(map(len, self.said)) + sum(file.size or len(file.name) for file in self.files)

    @cached_property
    def signature(self) -> str:
        """A text that changes whenever the passages would, and is empty if there are none."""
        said = [f"{len(text)}:{zlib.crc32(text.encode()):x}" for text in self.said]
        return " ".join([*said, *(f"{file.attachment_id}/{file.size}" for file in self.files)])

    def may_lag_from(self, part: int, offset: int = 0) -> bool:
        """Say whether nothing is left to index after this place, or only the text of big files."""
        if offset < sum(map(len, self.said[part:])):
            return False
        return not self.files or sum(file.size for file in self.files) > WRITE_CHARACTERS

    def passages(self) -> Iterator[Passage]:
        return (each.passage for each in self.cuts(self.key))

    def cuts(self, key: int, first_part: int = 0, offset: int = 0) -> Iterator[Cut]:
        """Yield unsaved passages from a place where one ended. A file's text is read when it is reached."""
        parts: list[str | File] = [*self.said, *self.files]
        size = sum(len(text.encode()) for text in self.said) + sum(file.size for file in self.files)
        # Each text may end in a short passage. The last key stays free, for `indexer.catch_up`.
        least = size / (keys.MOST_PIECES - len(parts) - 1)
        for number, part in enumerate(parts[first_part:], start=first_part):
            name, text = ("", part) if isinstance(part, str) else (part.name, part.read())
            for piece in _joined(cut(text, offset), least):
                offset += len(piece)
                passage = Passage(
                    id=key, turn_id=self.turn_id, file_name=name, said_at=self.said_at, text=piece
                )
                yield Cut(passage, number, offset)
                key += 1
            offset = 0


def messages(turn_ids: Sequence[int]) -> Iterator[Message]:
    """Yield both sides of each of these turns as they now stand."""
    rows = _turns(list(turn_ids))
    enclosed = _files([row.id for row in rows if row.has_files])
    calls = _calls([row.id for row in rows if row.step_count])
    for row in rows:
        start, question = keys.of_turn(row.conversation_id, row.seq), row.text
        answer = "" if row.status in Turn.UNFINISHED else row.reply__text or ""
        if row.initiator == Turn.Initiator.PIPPA:
            # A reminder's question must not be ranked or quoted as something that the person said.
            question, answer = "", f"{question}\n\n{answer}".strip()
        typed, hers = [question] if question else [], [text for text in (answer, calls.get(row.id)) if text]
        yield Message(start, row.id, row.created_at, row.long_question, typed, enclosed[row.id])
        yield Message(start + keys.MESSAGE, row.id, row.created_at, row.long_answer, hers)


@prepared
def _turns(turn_ids: list[int]) -> QuerySet[Turn, Any]:
    long = LongMessage.objects.filter(turn=OuterRef("pk")).alias(side=F("pk") % keys.TURN).values("signature")
    turns = Turn.objects.filter(pk__in=among(turn_ids)).annotate(
        has_files=Exists(Enclosure.objects.filter(turn=OuterRef("pk"))),
        long_question=Subquery(long.filter(side=0)),
        long_answer=Subquery(long.filter(side=keys.MESSAGE)),
    )
    columns = ("id", "conversation_id", "seq", "created_at", "status", "initiator", "text", "reply__text")
    return turns.order_by("seq").values_list(
        *columns, "step_count", "has_files", "long_question", "long_answer", named=True
    )


def _files(turn_ids: Sequence[int]) -> defaultdict[int, list[File]]:
    found = defaultdict[int, list[File]](list)
    if turn_ids:
        columns = ("attachment_id", "attachment__name", "attachment__text_bytes")
        for turn_id, *file in Enclosure.objects.filter(turn__in=turn_ids).values_list("turn_id", *columns):
            found[turn_id].append(File(*file))
    return found


def message(turn_id: int, key: int) -> Message:
    return next(each for each in messages([turn_id]) if each.key == key)


def _calls(turn_ids: Sequence[int]) -> dict[int, str]:
    """Write out what the answers on show sent to outside tools.

    Results stay out of the index, since recall would bring text from outside into other prompts.
    """
    if not turn_ids:
        return {}
    found: dict[int, str] = defaultdict(str)
    shown = Step.objects.filter(turn__in=turn_ids, attempt=F("turn__reply__attempt"))
    for step in shown.filter(outside=True, status=Step.Status.DONE).only("turn", "tool", "arguments"):
        found[step.turn_id] += f"{step.tool}: {', '.join(map(str, step.parsed_arguments.values()))}\n"
    return found


def _joined(pieces: Iterator[str], least_bytes: float) -> Iterator[str]:
    """Join neighbours that are so short that their message would have more pieces than keys."""
    joined = ""
    for piece in pieces:
        joined += piece
        if len(joined.encode()) >= least_bytes:
            yield joined
            joined = ""
    if joined:
        yield joined
