"""Divide imported turns into writes that are short enough not to keep a message waiting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from conversations.log.importing.records import TurnRecord

BATCH_SIZE = 50_000
"""In characters. The time that a write takes grows with its text, and with its rows, which count thus:"""
TURN_SIZE = 600
CONVERSATION_SIZE = 300


@dataclass(frozen=True)
class Batch:
    first_seq: int
    records: Sequence[TurnRecord]
    last: bool


def size(record: TurnRecord) -> int:
    return TURN_SIZE + len(record.text) + sum(len(each.text) + len(each.reasoning) for each in record.replies)


def is_full(total: int) -> bool:
    return total > BATCH_SIZE


def split(records: Iterator[TurnRecord]) -> Iterator[Batch]:
    first_seq, total = 1, 0
    waiting: list[TurnRecord] = []
    for record in records:
        total += size(record)
        if waiting and is_full(total):
            yield Batch(first_seq, waiting, last=False)
            first_seq, total, waiting = first_seq + len(waiting), size(record), []
        waiting.append(record)
    yield Batch(first_seq, waiting, last=True)
