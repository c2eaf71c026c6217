"""The `said` part: the person's own messages before the tail, word for word and without the answers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby

from django.db.models import QuerySet
from django.db.models.functions import Left, Length, Right

from conversations.llm import tokens
from conversations.memory import days
from conversations.memory.parts import Part
from conversations.memory.turn_cache import TurnCache
from conversations.models import Conversation, PartKind, Turn
from conversations.models.log import said_at
from conversations.reading import content_refused
from conversations.recall.models import Volume
from pippa.base.prepared import prepared

HEADING = "[Everything that the user wrote in turns {first}-{last}, without your answers]\n"
HEADING_TOKENS = 36
LINE_TOKENS = 3
MESSAGES_IN_ROOM = 16
"""A message that would take more than one such share of the room is a paste, and is sent in excerpts."""
LEAST_EXCERPT = 150
GAP = " […] "
FIRST_PAGE = 128


@dataclass(frozen=True)
class Said:
    parts: list[Part] = field(default_factory=list)
    """One, or none."""
    whole: frozenset[int] = frozenset()
    """The turns whose typed text is all there."""


@dataclass(frozen=True, slots=True)
class _Line:
    seq: int
    day: date
    text: str
    is_whole: bool


_cache: TurnCache[tuple[int, Said]] = TurnCache()
"""A conversation's latest part, with the room that it was given."""


def demand(conversation: Conversation) -> int:
    """Estimate the room that all of the person's messages would take, without reading them."""
    typed = sum(_typed_tokens(conversation.pk))
    return typed + LINE_TOKENS * conversation.turn_count + HEADING_TOKENS


@prepared
def _typed_tokens(conversation_id: int) -> QuerySet[Volume, int]:
    return Volume.objects.filter(conversation=conversation_id).values_list("typed_tokens", flat=True)


def choose(conversation: Conversation, before_seq: int, room: int) -> Said:
    """Take the newest messages that fit. The result changes only when `before_seq` or `room` does."""
    cached = _cache.of(conversation)
    cached_room, said = cached.get(before_seq - 1, (None, Said()))
    if cached_room != room:
        said = _fitting(conversation, before_seq, room)
        cached.clear()
        cached[before_seq - 1] = room, said
    return said


def _fitting(conversation: Conversation, before_seq: int, room: int) -> Said:
    longest = max(room // MESSAGES_IN_ROOM, LEAST_EXCERPT)
    lines: list[_Line] = []
    room -= HEADING_TOKENS
    for line in _newest_first(conversation, range(1, before_seq), longest) if room > 0 else ():
        room -= tokens.estimate(line.text) + LINE_TOKENS
        room -= 0 if lines and lines[-1].day == line.day else days.MARK_TOKENS
        if room < 0:
            break
        lines.append(line)
    if not lines:
        return Said()
    first, last = lines[-1].seq, lines[0].seq
    text = HEADING.format(first=first, last=last) + _written(lines) + "\n"
    part = Part(PartKind.SAID, first, last, tokens.estimate(text), text, {"room": longest})
    return Said([part], frozenset(line.seq for line in lines if line.is_whole))


def text_of(conversation: Conversation, seqs: range, longest: int) -> str:
    """Write a stored part again, from the turns as they now stand."""
    return _written(list(_newest_first(conversation, seqs, longest))).strip()


def _written(newest_first: list[_Line]) -> str:
    by_day = groupby(reversed(newest_first), lambda line: line.day)
    return "".join(days.mark(day) + "".join(f"- {line.text}\n" for line in lines) for day, lines in by_day)


def _newest_first(conversation: Conversation, seqs: range, longest: int) -> Iterator[_Line]:
    most, zone = longest * tokens.MOST_CHARACTERS_PER_TOKEN, conversation.account.zone
    turns = (
        conversation.turns.filter(pinned=False, initiator=Turn.Initiator.PERSON)
        .exclude(text="")
        .order_by("-seq")
    )
    turns = turns.exclude(content_refused())
    size = FIRST_PAGE
    while seqs:
        page, seqs, size = seqs[-size:], seqs[:-size], min(2 * size, 1024)
        rows = turns.filter(seq__range=(page[0], page[-1])).values_list(
            "seq", "created_at", "written_at", Length("text"), Left("text", most), Right("text", most // 3)
        )
        for seq, arrived_at, written_at, length, start, end in rows:
            is_whole = length <= most and tokens.estimate(start) <= longest
            text = start if is_whole else _excerpt(start, end, longest)
            yield _Line(seq, said_at(arrived_at, written_at).astimezone(zone).date(), text, is_whole)


def _excerpt(start: str, end: str, room: int) -> str:
    """Keep both ends of a paste, where people put their own words."""
    return tokens.head(start, room * 2 // 3) + GAP + tokens.head(end[::-1], room // 3)[::-1]
