"""Load turns as question-and-answer pairs, reading no more than a prompt has room for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db.models import Case, QuerySet, When
from django.db.models.functions import Substr

from conversations.attachments import notices
from conversations.llm import tokens
from conversations.memory import days, document_stand_ins, earlier_steps
from conversations.memory.document_outline import outline
from conversations.memory.document_stand_ins import StandIn
from conversations.memory.documents import FileRoom, allowed_shares
from conversations.memory.turn_cache import TurnCache
from conversations.memory.wording import STANDARD, Wording
from conversations.models import Attachment, Conversation, Enclosure, Turn
from conversations.models.log import is_late, said_at
from conversations.providers import Problem
from conversations.reminders.quoting import occasion
from pippa.base.prepared import among, prepared

FIRST_PAGE = 32
UNLIMITED = 2**30
LEFT_OUT = "A message is left out here, because the model's provider refused it."


@dataclass(frozen=True, slots=True)
class File:
    name: str
    reading: str
    text: str
    unread: str
    """What was left out of `text`, as a sentence for the model."""
    stand_in: StandIn | None = None
    """What is sent in place of `text`, which is too long and may not have been loaded."""

    def written(self, wording: Wording) -> str:
        text, note = (self.stand_in.text, self.stand_in.note) if self.stand_in else (self.text, "")
        remarks = f"{note} {self.unread}".strip()
        label = f"{self.name}. {remarks}" if remarks else self.name
        if self.reading == Attachment.Reading.DOCUMENT:
            opening, closing = (
                wording.note(f"Attached file: {label}"),
                wording.note(f"End of {self.name}"),
            )
            return f"{opening}{text}\n{closing}".rstrip()
        if self.reading == Attachment.Reading.PICTURE:
            return wording.note(f"Attached picture: {label}").rstrip()
        return wording.note(f"Attached file: {self.name}. Its contents could not be read.").rstrip()


@dataclass(slots=True)
class Exchange:
    """A question, with what was read from its attachments, and its answer if it has one."""

    seq: int
    said_at: datetime
    """In the person's zone."""
    typed: str
    files: Sequence[File] = ()
    answer: str = ""
    is_late: bool = False
    refused: bool = False
    """A provider's content filter refused it, so it is left out: it would have every later prompt refused."""
    tokens: int = 0
    """With the mark of its day, if its neighbour was said on another."""
    steps: Sequence[str] = ()
    """A line for each. They follow the question, because a model would imitate them in her own messages."""
    occasion: str = ""
    """For a reminder's turn, why it is there. It fills the person's place, so the roles still alternate."""

    @property
    def day(self) -> date:
        return self.said_at.date()

    @property
    def stand_ins(self) -> list[StandIn]:
        return [file.stand_in for file in self.files if file.stand_in]

    @property
    def question(self) -> str:
        return self.worded(STANDARD)

    def worded(self, wording: Wording) -> str:
        if self.refused:
            return wording.note(LEFT_OUT).rstrip()
        text = "\n\n".join(
            [*(file.written(wording) for file in self.files), *([self.typed] if self.typed else [])]
        )
        if self.steps:
            text = f"{text}\n\n{''.join(map(wording.note, self.steps))}".strip()
        if self.occasion:
            return (wording.note(self.occasion) + text).rstrip()
        if self.is_late and text:
            return (
                wording.note(
                    f"Written on {days.label(self.day)} at {self.said_at:%H:%M}, and delivered later."
                )
                + text
            )
        return text

    def quoted(self) -> str:
        speaker = "" if self.occasion else "User: "
        lines = [speaker + question] if (question := self.question) else []
        return "\n".join([*lines, f"Pippa: {self.answer}"] if self.answer else lines)


_cache: TurnCache[Exchange] = TurnCache()


def read(
    turns: QuerySet[Turn], zone: tzinfo, *, room: int | None = None, file_room: FileRoom | None = None
) -> list[Exchange]:
    """With `room`, a text that could never fit in it is fetched only far enough to show that.

    Files too long for `file_room`, or else for `room`, get stand-ins. With neither, all are whole.
    """
    rows = list(_rows(turns, None if room is None else _most_characters(room)))
    return _with_day_marks(_from_rows(rows, zone, room, file_room))


def numbered(
    conversation: Conversation, seqs: list[int], *, room: int | None = None, file_room: FileRoom | None = None
) -> list[Exchange]:
    """Do as `read` does, for these turns of a conversation, oldest first."""
    rows = _numbered(conversation.pk, seqs, _most_characters(room))
    return _with_day_marks(_from_rows(rows, conversation.account.zone, room, file_room))


def _most_characters(room: int | None) -> int:
    return UNLIMITED if room is None else max(room, 0) * tokens.MOST_CHARACTERS_PER_TOKEN + 1


@prepared
def _numbered(conversation_id: int, seqs: list[int], most: int) -> QuerySet[Turn, Any]:
    return _rows(Turn.objects.filter(conversation=conversation_id, seq__in=among(seqs)).order_by("seq"), most)


@prepared
def _pinned(conversation_id: int) -> QuerySet[Turn, Any]:
    return _rows(Turn.objects.filter(conversation=conversation_id, pinned=True).order_by("seq"), None)


def _rows(turns: QuerySet[Turn], most: int | None) -> QuerySet[Turn, Any]:
    texts = [name if most is None else Substr(name, 1, most) for name in ("text", "reply__text")]
    # The join tells which turns have attachments, so most prompts need no second query.
    columns = ("enclosures__position", "pk", "seq", "created_at", "written_at", "status", "reply__error_code")
    return turns.values_list(*columns, "initiator", "due_at", *texts, "step_count")


def _from_rows(
    rows: list[Any], zone: tzinfo, room: int | None = None, file_room: FileRoom | None = None
) -> list[Exchange]:
    file_room = file_room or (None if room is None else FileRoom.in_digest(room))
    steps = earlier_steps.lines([row[1] for row in rows if row[-1]])
    enclosed = _enclosed([row[1] for row in rows if row[0] is not None], file_room)
    found: list[Exchange] = []
    for _, turn_id, seq, arrived_at, written_at, status, error, initiator, due_at, typed, reply, _ in {
        row[1]: row for row in rows
    }.values():
        files = _files(enclosed[turn_id], seq, file_room) if turn_id in enclosed else []
        # An answer that was stopped or broke off is on the screen, so "continue" refers to it.
        answer = "" if status in Turn.UNFINISHED else reply or ""
        if refused := (status, error) == (Turn.Status.FAILED, Problem.CONTENT_REFUSED):
            typed, files, answer = "", [], ""
        when, late = said_at(arrived_at, written_at).astimezone(zone), is_late(arrived_at, written_at)
        exchange = Exchange(seq, when, typed, files, answer, late, refused, steps=steps.get(turn_id, ()))
        if initiator == Turn.Initiator.PIPPA and (typed or answer):
            exchange.occasion = occasion(when, due_at, asks=bool(typed))
        exchange.tokens = sum(
            tokens.estimate(side) + tokens.MESSAGE_OVERHEAD for side in (exchange.question, answer) if side
        )
        found.append(exchange)
    return found


def _with_day_marks(exchanges: list[Exchange]) -> list[Exchange]:
    """Count a mark for the first of each day, in a copy, since the original may be cached."""
    marked = []
    for _, (opening, *rest) in groupby(exchanges, attrgetter("day")):
        marked += [replace(opening, tokens=opening.tokens + days.MARK_TOKENS), *rest]
    return marked


def _enclosed(turn_ids: list[int], file_room: FileRoom | None) -> dict[int, list[tuple[Attachment, str]]]:
    """Load each turn's attachments, each with its text unless that is known to be too long."""
    if not turn_ids:
        return {}
    too_long = When(attachment__document__tokens__gt=file_room.whole if file_room else UNLIMITED, then=None)
    enclosures = Enclosure.objects.filter(turn_id__in=turn_ids).select_related("attachment__document")
    # A voice note's words are in its turn's text.
    enclosures = enclosures.exclude(attachment__voice_note=True, attachment__transcript__gt="")
    enclosed = defaultdict(list)
    for each in enclosures.defer("attachment__transcript").annotate(
        text=Case(too_long, default="attachment__text")
    ):
        enclosed[each.turn_id].append((each.attachment, each.text or ""))
    return enclosed


def _files(enclosed: Sequence[tuple[Attachment, str]], seq: int, file_room: FileRoom | None) -> list[File]:
    """Return a turn's files, with stand-ins for those that `file_room` has no place for."""
    texts = {file.pk: text for file, text in enclosed}
    stored = {file.pk: getattr(file, "document", None) for file, _ in enclosed}
    sizes = {pk: known.tokens if (known := stored[pk]) else tokens.estimate(texts[pk]) for pk in texts}
    rooms = file_room.divide(sizes) if file_room else {}
    long = {pk: stored[pk] or outline(pk, texts[pk]) for pk in rooms}
    for pk, share in allowed_shares({pk: sizes[pk] for pk in long if not long[pk].rows}).items():
        if not stored[pk]:
            long[pk].allowed = int(long[pk].length * share)
    stand_ins = {pk: document_stand_ins.write(long[pk], seq, rooms[pk]) for pk in rooms}
    return [
        File(
            file.name,
            file.reading,
            text,
            notices.for_model(file.problem, file.notes),
            stand_ins.get(file.pk),
        )
        for file, text in enclosed
    ]


def in_full_if_it_fits(asked: Exchange, room: int, wording: Wording) -> Exchange:
    """Return the question with its whole files, if they fit in `room`. Later turns have less for them."""
    ids = [each.document.pk for each in asked.stand_ins]
    if not ids or sum(each.document.tokens for each in asked.stand_ins) > room:
        return asked
    texts = dict(Attachment.objects.filter(pk__in=ids).values_list("pk", "text"))
    files = [
        replace(file, text=texts.get(file.stand_in.document.pk, ""), stand_in=None) if file.stand_in else file
        for file in asked.files
    ]
    in_full = replace(asked, files=files)
    return in_full if tokens.estimate(in_full.worded(wording)) <= room else asked


def fitting(
    conversation: Conversation, seqs: range, room: int, file_room: FileRoom | None = None
) -> list[Exchange]:
    """Return the turns numbered `seqs`, in that order, up to the first that does not fit."""
    return _fitting(conversation, seqs, room, file_room, {})


def latest(
    conversation: Conversation, before_seq: int, room: int, file_room: FileRoom | None = None
) -> list[Exchange]:
    """Return the newest turns that fit, newest first."""
    seqs = range(before_seq - 1, 0, -1)
    return _fitting(conversation, seqs, room, file_room, _cache.of(conversation)) if seqs else []


def _fitting(
    conversation: Conversation,
    seqs: range,
    room: int,
    file_room: FileRoom | None,
    cached: dict[int, Exchange],
) -> list[Exchange]:
    file_room = file_room or FileRoom.within(room)
    found: list[Exchange] = []
    size = FIRST_PAGE
    while seqs:
        page, seqs = _page(conversation, seqs[:size], room, file_room, cached), seqs[size:]
        spent = total(page)
        if spent > room:
            return found + within(page, room)
        found += page
        room -= spent
        # Sized by the turns so far, so that little is read past the end of the room.
        size = min(room * size // max(spent, 1) + 4, 900)
    return found


def _page(
    conversation: Conversation, seqs: range, room: int, file_room: FileRoom, cached: dict[int, Exchange]
) -> list[Exchange]:
    """Read those that are not cached. Cache each that is whole and depends on no file and no step."""
    fresh = {}
    if missing := [seq for seq in seqs if seq not in cached]:
        most = _most_characters(room)
        rows = _numbered(conversation.pk, missing, most)
        dependent = {seq for position, _, seq, *_, step_count in rows if position is not None or step_count}
        for each in _from_rows(rows, conversation.account.zone, room, file_room):
            fresh[each.seq] = each
            if each.seq not in dependent and max(len(each.typed), len(each.answer)) < most:
                cached[each.seq] = each
    return _with_day_marks([found for seq in seqs if (found := fresh.get(seq) or cached.get(seq))])


def pinned(conversation: Conversation) -> list[Exchange]:
    return _with_day_marks(_from_rows(_pinned(conversation.pk), conversation.account.zone))


def within(exchanges: list[Exchange], room: int) -> list[Exchange]:
    """Return those at the front of the list that fit."""
    for count, exchange in enumerate(exchanges):
        room -= exchange.tokens
        if room < 0:
            return exchanges[:count]
    return exchanges


def total(exchanges: list[Exchange]) -> int:
    return sum(exchange.tokens for exchange in exchanges)
