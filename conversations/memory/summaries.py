"""Read and store summaries, and make a digest of excerpts for turns that have none yet."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from conversations.llm import tokens
from conversations.log.writing import writing
from conversations.memory import days, exchanges
from conversations.memory.parts import Part
from conversations.memory.shares import Shares
from conversations.models import Conversation, PartKind, Summary, Turn
from conversations.models.log import said_at
from pippa.base.prepared import among, prepared

MOST_SUMMARIES = 48
LEAST_DIGEST = 24
"""Room for a digest's heading alone, which is the least that can stand for a range."""
EXCERPT_TOKENS = 40
MOST_EXCERPTS = 60
LEAST_SHARE_FOR_DAYS = 300


def current(conversation: Conversation | int) -> QuerySet[Summary]:
    return Summary.objects.filter(conversation=conversation, merged_into=None).order_by("first_seq")


@prepared
def _before(conversation_id: int, seq: int) -> QuerySet[Summary]:
    return current(conversation_id).filter(last_seq__lt=seq)[: MOST_SUMMARIES + 1]


def size(summary: Summary, shares: Shares) -> int:
    return _part(summary, "").tokens + days_tokens(shares)


def days_tokens(shares: Shares) -> int:
    """Return the room that a heading's days take. In a tiny window they would crowd out the summary."""
    return 2 * days.MARK_TOKENS if shares.summaries >= LEAST_SHARE_FOR_DAYS else 0


def _part(summary: Summary, when: str) -> Part:
    text = f"[Summary of turns {summary.first_seq}-{summary.last_seq}{when}]\n{summary.text}\n\n"
    return Part(
        PartKind.SUMMARY,
        summary.first_seq,
        summary.last_seq,
        tokens.estimate(text),
        text,
        {"summary_id": summary.pk},
    )


def fitting(conversation: Conversation, before_seq: int, room: int, shares: Shares) -> list[Part]:
    """Return the oldest summaries that fit, leaving room for a digest in every gap among and after them."""
    chosen: list[Part] = []
    room -= LEAST_DIGEST
    stored = _before(conversation.pk, before_seq)
    ends = [seq for summary in stored for seq in (summary.first_seq, summary.last_seq) if days_tokens(shares)]
    day_of = _days(conversation, ends)
    for summary in stored:
        named = dict.fromkeys(day_of[seq] for seq in (summary.first_seq, summary.last_seq) if seq in day_of)
        part = _part(summary, f", {' to '.join(named)}" if named else "")
        after_gap = summary.first_seq > (chosen[-1].last_seq if chosen else 0) + 1
        room -= part.tokens + (LEAST_DIGEST if after_gap else 0)
        if room < 0:
            break
        chosen.append(part)
    return chosen


def _days(conversation: Conversation, seqs: list[int]) -> dict[int, str]:
    rows = _times(conversation.pk, seqs) if seqs else []
    zone = conversation.account.zone
    return {
        seq: days.label(said_at(arrived, written).astimezone(zone).date()) for seq, arrived, written in rows
    }


@prepared
def _times(conversation_id: int, seqs: list[int]) -> QuerySet[Turn, Any]:
    turns = Turn.objects.filter(conversation=conversation_id, seq__in=among(seqs))
    return turns.values_list("seq", "created_at", "written_at")


def gaps(spans: list[Part], before_seq: int) -> list[range]:
    starts = [1, *(part.last_seq + 1 for part in spans)]
    stops = [*(part.first_seq for part in spans), before_seq]
    return [range(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]


def complete(conversation: Conversation, chosen: list[Part], tail_start: int, room: int) -> list[Part]:
    """Return `chosen` in order, with a digest in each gap before `tail_start`."""
    chosen = [part for part in chosen if part.first_seq < tail_start]
    missing = gaps(chosen, tail_start)
    spare = room - sum(part.tokens for part in chosen)
    digests = [digest(conversation, gap, max(spare // len(missing), LEAST_DIGEST)) for gap in missing]
    return sorted([*chosen, *digests], key=lambda part: part.first_seq)


def digest(conversation: Conversation, seqs: range, room: int) -> Part:
    """Quote the openings of evenly spaced turns, from the first to the last."""
    origin = {"room": room}
    lines = [f"[Excerpts of turns {seqs[0]}-{seqs[-1]}]\n"]
    room -= tokens.estimate(lines[0]) + 1
    count = min(len(seqs), room // EXCERPT_TOKENS, MOST_EXCERPTS)
    if count > 0:
        each = room // count - 1
        sampled = [seqs[index * (len(seqs) - 1) // max(count - 1, 1)] for index in range(count)]
        day = None
        for exchange in exchanges.numbered(conversation, sampled, room=each):
            if exchange.question:
                mark, day = "" if exchange.day == day else days.mark(exchange.day), exchange.day
                lines.append(f"{tokens.head(mark + exchange.quoted(), each)}\n")
    text = "".join(lines) + "\n"
    return Part(PartKind.DIGEST, seqs[0], seqs[-1], tokens.estimate(text), text, origin)


def store(summary: Summary, *, parts: Sequence[Summary], read_at_revision: int) -> None:
    """Save it, unless its turns have changed since they were read or another worker was first."""
    conversation = summary.conversation
    span = (summary.first_seq, summary.last_seq)
    with writing(conversation.account_id):
        changed = conversation.account.turns.filter(revision__gt=read_at_revision)
        if not Conversation.objects.visible().filter(pk=conversation.pk).exists() or any(
            conversation_id == conversation.pk and span[0] <= seq <= span[1]
            for conversation_id, seq in changed.values_list("conversation_id", "seq")
        ):
            return
        overlapping = conversation.summaries.filter(first_seq__lte=span[1], last_seq__gte=span[0])
        if not summary.provisional:
            overlapping.filter(provisional=True).delete()
        if summary.room:
            # Not before: while the summariser is down, a squeezed summary is better than none.
            conversation.summaries.filter(room__lte=summary.room // 2).delete()
        replaced = overlapping.filter(merged_into=None)
        if set(replaced) == set(parts):
            summary.save()
            replaced.exclude(pk=summary.pk).update(merged_into=summary)
