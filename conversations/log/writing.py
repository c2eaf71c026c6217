"""The transaction that every change to the log is made in."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from conversations.models import Conversation, LogHead, Turn
from conversations.workers import wakeups
from pippa.base.database import sqlite_write_lock
from pippa.base.prepared import first, prepared

BATCH_TURNS = 500
"""Bulk work commits this many turns at a time, so that it never starves SQLite's one writer."""
WRITE_CHARACTERS = 60_000
"""About how much text one write may copy, index or erase, since its time grows with that."""


@dataclass
class Write:
    """An open transaction on one account's log."""

    head: LogHead
    characters: int = 0

    @cached_property
    def revision(self) -> int:
        """Take the account's next revision on first use, and wake its readers after the commit."""
        self.head.revision += 1
        self.head.save(update_fields=["revision"])
        announce(wakeups.account_topic(self.head.pk))
        return self.head.revision

    def withdraw(self) -> None:
        """Have work under way read the log again, because words that it holds may no longer be sent."""
        self.head.withdrawn_at = self.revision
        self.head.save(update_fields=["withdrawn_at"])

    def change(self, row: Conversation | Turn, **values: Any) -> None:
        for name, value in values.items():
            setattr(row, name, value)
        row.revision = self.revision
        row.save(update_fields=[*values, "revision"])
        if isinstance(row, Turn):
            announce(wakeups.turn_topic(row.pk))


_outermost: ContextVar[Write | None] = ContextVar("write", default=None)


@contextmanager
def writing(account_id: int) -> Iterator[Write]:
    """Lock the account's log in a transaction. What is read inside the block stays true until it ends."""
    with sqlite_write_lock(account_id), transaction.atomic():
        head = first(_locked_head(account_id))
        write = Write(head or LogHead.objects.select_for_update().get_or_create(account_id=account_id)[0])
        token = _outermost.set(_outermost.get() or write)
        try:
            yield write
        finally:
            _outermost.reset(token)


def has_room(characters: int) -> bool:
    """Say whether the open write can take on work on this much more text, and count it if so."""
    if write := _outermost.get():
        if write.characters + characters > WRITE_CHARACTERS:
            return False
        write.characters += characters
    return True


@prepared
def _locked_head(account_id: int) -> QuerySet[LogHead]:
    return LogHead.objects.select_for_update().filter(account=account_id)


def announce(topic: str) -> None:
    transaction.on_commit(partial(wakeups.wake, topic))
