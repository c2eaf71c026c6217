"""Add text to the replies that are being written.

SQLite has one writer and syncs the disk at each commit. So whichever thread gets the lock also stores what
the others are waiting to add, in one statement. PostgreSQL groups commits by itself.
"""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import chain
from threading import Condition
from typing import Any

from django.db import connection
from django.db.models import F, TextField
from django.db.models.expressions import RawSQL
from django.db.models.functions import Concat

from conversations.models import Reply
from conversations.workers import leases
from pippa.base.database import sqlite_write_lock


@dataclass(frozen=True)
class _Addition:
    reply_id: int
    parts: dict[str, str]
    stored: Future[bool] = field(default_factory=Future)


class _GroupCommit:
    """One thread at a time stores all that waits. Those that it served go on during the next commit."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._waiting: list[_Addition] = []
        self._is_storing = False

    def store(self, own: _Addition) -> bool:
        with self._changed:
            self._waiting.append(own)
            self._changed.wait_for(lambda: own.stored.done() or not self._is_storing)
            if own.stored.done():
                return own.stored.result()
            additions, self._waiting, self._is_storing = self._waiting, [], True
        try:
            _store_together(additions)
        finally:
            with self._changed:
                self._is_storing = False
                self._changed.notify_all()
        return own.stored.result()


_group = _GroupCommit()


def append(reply: Reply, text: str, reasoning: str, values: dict[str, Any]) -> bool:
    """Commit the addition and `values`, and renew the lease. Return False if the attempt has ended."""
    own = _Addition(reply.pk, {"text": text, "reasoning": reasoning})
    if values or connection.vendor != "sqlite" or connection.in_atomic_block:
        with sqlite_write_lock(reply.turn.account_id):
            return reply.pk in _store([own], values)
    return _group.store(own)


def _store_together(additions: Sequence[_Addition]) -> None:
    try:
        with sqlite_write_lock():
            stored = _store(additions, {})
    except Exception as error:
        for addition in additions:
            addition.stored.set_exception(error)
    else:
        for addition in additions:
            addition.stored.set_result(addition.reply_id in stored)


def _store(additions: Sequence[_Addition], values: dict[str, Any]) -> set[int]:
    """Return the ids of the replies that were still being written. One that has ended never goes on."""
    ids = {each.reply_id for each in additions}
    for name in ("text", "reasoning"):
        if pairs := [(each.reply_id, each.parts[name]) for each in additions if each.parts[name]]:
            # Built from `When` objects, this took a fifth of a busy engine's time.
            more = RawSQL(
                f"CASE id {'WHEN %s THEN %s ' * len(pairs)}ELSE '' END", [*chain(*pairs)], TextField()
            )
            values = values | {name: Concat(F(name), more, output_field=TextField())}
    current = Reply.objects.filter(pk__in=ids, status=Reply.Status.ANSWERING)
    if current.update(leased_until=leases.end(), **values) == len(ids):
        return ids
    return set(current.values_list("pk", flat=True))
