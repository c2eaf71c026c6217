"""What stands for the turns before the tail: summaries, and a digest of excerpts wherever there is none."""

from django.db.models import QuerySet

from conversations.continuity import exchanges, tokens
from conversations.continuity.parts import Kind, Part
from conversations.models import Conversation, Summary

MOST_SUMMARIES = 48
LEAST_DIGEST = 24
"""Room for a digest's heading alone, which is the least that can stand for a range."""
EXCERPT_TOKENS = 40
MOST_EXCERPTS = 60


def current(conversation: Conversation) -> QuerySet[Summary]:
    return conversation.summaries.filter(merged_into=None).order_by("first_seq")


def part_for(summary: Summary) -> Part:
    text = f"[Summary of turns {summary.first_seq}-{summary.last_seq}]\n{summary.text}\n\n"
    return Part(
        Kind.SUMMARY,
        summary.first_seq,
        summary.last_seq,
        tokens.estimate(text),
        text,
        {"summary_id": summary.pk},
    )


def summaries(conversation: Conversation, before_seq: int, room: int) -> list[Part]:
    """The oldest summaries that fit, leaving room for a digest in every gap among and after them."""
    chosen: list[Part] = []
    room -= LEAST_DIGEST
    for summary in current(conversation).filter(last_seq__lt=before_seq)[: MOST_SUMMARIES + 1]:
        part = part_for(summary)
        after_gap = summary.first_seq > (chosen[-1].last_seq if chosen else 0) + 1
        room -= part.tokens + (LEAST_DIGEST if after_gap else 0)
        if room < 0:
            break
        chosen.append(part)
    return chosen


def gaps(spans: list[Part], before_seq: int) -> list[range]:
    starts = [1, *(part.last_seq + 1 for part in spans)]
    stops = [*(part.first_seq for part in spans), before_seq]
    return [range(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]


def complete(conversation: Conversation, chosen: list[Part], tail_start: int, room: int) -> list[Part]:
    """`chosen`, with digests in all its gaps, in order."""
    chosen = [part for part in chosen if part.first_seq < tail_start]
    missing = gaps(chosen, tail_start)
    spare = room - sum(part.tokens for part in chosen)
    digests = [digest(conversation, gap, max(spare // len(missing), LEAST_DIGEST)) for gap in missing]
    return sorted([*chosen, *digests], key=lambda part: part.first_seq)


def digest(conversation: Conversation, seqs: range, room: int) -> Part:
    """The openings of evenly spaced turns, the first among them."""
    origin = {"room": room}
    lines = [f"[Excerpts of turns {seqs[0]}-{seqs[-1]}]\n"]
    room -= tokens.estimate(lines[0]) + 1
    count = min(len(seqs), room // EXCERPT_TOKENS, MOST_EXCERPTS)
    if count > 0:
        each = room // count - 1
        sampled = conversation.turns.filter(
            seq__in=[seqs[index * len(seqs) // count] for index in range(count)]
        )
        for exchange in exchanges.read(sampled.order_by("seq"), room=each):
            lines += [f"{tokens.head(exchange.quoted(), each)}\n"] if exchange.question else []
    text = "".join(lines) + "\n"
    return Part(Kind.DIGEST, seqs[0], seqs[-1], tokens.estimate(text), text, origin)
