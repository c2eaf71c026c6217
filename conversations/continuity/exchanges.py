"""Turns as a model reads them, fetched only as far as there is room for them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.db.models.functions import Substr

from conversations.continuity import tokens
from conversations.models import Attachment, Conversation, Enclosure, Turn

FIRST_PAGE = 32


@dataclass(frozen=True, slots=True)
class Exchange:
    """A question, with what was read from its attachments, and its answer if it has one."""

    turn_id: int
    seq: int
    asked_at: datetime
    question: str
    answer: str
    tokens: int

    def quoted(self) -> str:
        lines = [f"User: {self.question}"] if self.question else []
        return "\n".join([*lines, f"Pippa: {self.answer}"] if self.answer else lines)


def read(turns: QuerySet[Turn], *, room: int | None = None) -> list[Exchange]:
    """With `room`, a text that could never fit in it is fetched only far enough to show that."""
    most = 2**30 if room is None else max(room, 0) * tokens.MOST_CHARACTERS_PER_TOKEN + 1
    texts = (
        ("text", "reply__text") if room is None else (Substr("text", 1, most), Substr("reply__text", 1, most))
    )
    # The join tells which turns have attachments, so most prompts need no second query.
    rows = list(turns.values_list("enclosures__position", "pk", "seq", "created_at", "status", *texts))
    enclosed = _enclosed([row[1] for row in rows if row[0] is not None], most)
    found = []
    for _, turn_id, seq, asked_at, status, text, reply in {row[1]: row for row in rows}.values():
        question = with_attachments(text, enclosed.get(turn_id, []))
        answer = (reply or "") if status in (Turn.Status.ANSWERED, Turn.Status.CANCELLED) else ""
        cost = sum(tokens.estimate(side) + tokens.MESSAGE_OVERHEAD for side in (question, answer) if side)
        found.append(Exchange(turn_id, seq, asked_at, question, answer, cost))
    return found


def with_attachments(text: str, attachments: list[str]) -> str:
    return "\n\n".join([*attachments, text] if text else attachments)


def _enclosed(turn_ids: list[int], most: int) -> dict[int, list[str]]:
    if not turn_ids:
        return {}
    rows = Enclosure.objects.filter(turn_id__in=turn_ids).values_list(
        "turn_id", "attachment__name", "attachment__reading", Substr("attachment__text", 1, most)
    )
    enclosed = defaultdict(list)
    for turn_id, name, reading, text in rows:
        if reading == Attachment.Reading.DOCUMENT:
            enclosed[turn_id].append(f"[Attached file: {name}]\n{text}\n[End of {name}]")
        elif reading == Attachment.Reading.PICTURE:
            enclosed[turn_id].append(f"[Attached picture: {name}]")
        else:
            enclosed[turn_id].append(f"[Attached file: {name}. Its contents could not be read.]")
    return enclosed


def fitting(conversation: Conversation, seqs: range, room: int) -> list[Exchange]:
    """The turns numbered `seqs`, in that order, up to the first that does not fit."""
    found = []
    for exchange in _paged(conversation, seqs, room):
        room -= exchange.tokens
        if room < 0:
            break
        found.append(exchange)
    return found


def _paged(conversation: Conversation, seqs: range, room: int) -> Iterator[Exchange]:
    size = FIRST_PAGE
    while seqs:
        page, seqs = seqs[:size], seqs[size:]
        turns = conversation.turns.filter(seq__range=sorted((page[0], page[-1])))
        found = read(turns.order_by("seq" if page.step > 0 else "-seq"), room=room)
        yield from found
        # Sized by the turns so far, so that little is read past the end of the room.
        spent = sum(exchange.tokens for exchange in found)
        room -= spent
        size = min(room * size // max(spent, 1) + 4, 900)


def latest(conversation: Conversation, before_seq: int, room: int) -> list[Exchange]:
    """The newest turns that fit, newest first."""
    return fitting(conversation, range(before_seq - 1, 0, -1), room)


def pinned(conversation: Conversation) -> list[Exchange]:
    return read(conversation.turns.filter(pinned=True).order_by("seq"))


def within(exchanges: list[Exchange], room: int) -> list[Exchange]:
    """Those at the front of the list that fit."""
    for count, exchange in enumerate(exchanges):
        room -= exchange.tokens
        if room < 0:
            return exchanges[:count]
    return exchanges


def total(exchanges: list[Exchange]) -> int:
    return sum(exchange.tokens for exchange in exchanges)
