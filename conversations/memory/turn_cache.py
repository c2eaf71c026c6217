"""Keep what was read from a conversation's turns for its next prompt, in this process's memory.

Every use is checked against the log's revisions, so it gives what reading the turns again would give.
"""

import threading
import time
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from django.db import connection
from django.db.models import QuerySet

from conversations.llm.erasure_watch import revision_of
from conversations.models import Conversation, Turn
from pippa.base.prepared import prepared

T = TypeVar("T")

MOST_CONVERSATIONS = 16
LIFETIME_SECONDS = 30 * 60
"""Bounds an entry's growth, and how long this process holds words that another one has erased."""
MOST_CHANGES = 200
"""After this many changes in the account, starting again is quicker than catching up."""


@dataclass(frozen=True)
class _Entry(Generic[T]):
    identity: tuple[Any, ...]
    revision: int
    expires_at: float
    values: dict[int, T] = field(default_factory=dict)


class TurnCache(Generic[T]):
    """Values of the conversations used last, each under the seq of the newest turn that it depends on."""

    def __init__(self) -> None:
        self._entries: dict[int, _Entry[T]] = {}
        self._lock = threading.Lock()
        _caches.append(self)

    def of(self, conversation: Conversation) -> dict[int, T]:
        """Return the values that still hold. The caller may add those that it reads from now on."""
        if connection.in_atomic_block:
            # What a transaction reads may be rolled back, and its revision used again.
            return {}
        identity = (conversation.public_id, conversation.created_at, conversation.account.zone)
        entry = self._entries.get(conversation.pk)
        entry = _caught_up(entry, conversation) if entry and entry.identity == identity else None
        if entry is None:
            expires_at = time.monotonic() + LIFETIME_SECONDS
            entry = _Entry(identity, revision_of(conversation.account_id), expires_at)
        with self._lock:
            self._entries.pop(conversation.pk, None)
            self._entries[conversation.pk] = entry
            while len(self._entries) > MOST_CONVERSATIONS:
                del self._entries[next(iter(self._entries))]
        return entry.values

    def drop(self, conversation_id: int) -> None:
        with self._lock:
            self._entries.pop(conversation_id, None)

    def drop_expired(self) -> None:
        with self._lock:
            now = time.monotonic()
            self._entries = {pk: each for pk, each in self._entries.items() if each.expires_at > now}


_caches: list[TurnCache[Any]] = []


def drop(conversation_id: int) -> None:
    for cache in _caches:
        cache.drop(conversation_id)


def drop_expired() -> None:
    for cache in _caches:
        cache.drop_expired()


def _caught_up(entry: _Entry[T], conversation: Conversation) -> _Entry[T] | None:
    changes = _changes(conversation.account_id, entry.revision)
    if len(changes) == MOST_CHANGES or entry.expires_at <= time.monotonic():
        return None
    if not changes:
        return entry
    # A copy, because another thread may still be adding what it read before these changes.
    values = entry.values.copy()
    if changed := [seq for conversation_id, seq, _ in changes if conversation_id == conversation.pk]:
        oldest = min(changed)
        values = {seq: value for seq, value in values.items() if seq < oldest}
    return replace(entry, revision=max(revision for _, _, revision in changes), values=values)


@prepared
def _changes(account_id: int, since: int) -> QuerySet[Turn, tuple[int, int, int]]:
    changed = Turn.objects.filter(account=account_id, revision__gt=since)
    return changed.values_list("conversation_id", "seq", "revision")[:MOST_CHANGES]
