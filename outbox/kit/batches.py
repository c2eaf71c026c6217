"""Send a backlog several messages to a request. What a batch does not deliver is sent singly."""

from collections.abc import Iterable, Sequence

from outbox.kit.delivery import acknowledges, create_once
from outbox.kit.engine import Engine, Failure
from outbox.kit.item import Item, State

BACKLOG_ITEMS = 50
"""Fewer than this go quickly enough one at a time."""
BATCH_ITEMS = 10
BATCH_CHARACTERS = 20_000


def next_batch(items: Iterable[Item]) -> list[Item]:
    """Choose short messages without files that were never tried, and that wait behind no other kind."""
    batch: list[Item] = []
    held_back: set[str] = set()
    room = BATCH_CHARACTERS
    for item in items:
        is_plain = item.state is State.QUEUED and not (item.may_have_gone or item.attachments)
        if not is_plain or len(item.text) > room:
            held_back.add(item.conversation_id)
        elif item.conversation_id not in held_back:
            batch.append(item)
            room -= len(item.text)
            if len(batch) == BATCH_ITEMS:
                break
    return batch


def deliver_batch(batch: Sequence[Item], engine: Engine, created: set[str]) -> None:
    """Create and submit. Return only if the engine confirms that it has every one of the turns."""
    for item in batch:
        create_once(item, engine, created)
    turns = engine.submit_batch(batch)
    if len(turns) != len(batch) or not all(map(acknowledges, turns, batch)):
        raise Failure.impostor()
