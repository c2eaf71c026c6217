"""Store vectors and compare them, with no extension to the database.

A rough pass over one bit a dimension, kept in memory, picks the few that are worth reading and comparing.
"""

import heapq
import math
import threading
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import chain
from operator import mul
from typing import NamedTuple

from django.db.models import F, Q, QuerySet

from conversations.models import Conversation
from conversations.recall.index import keys
from conversations.recall.models import Vector
from pippa.accounts.models import Account

COMPARED = 100
"""Of each side, how many passages are compared exactly."""
ROUGH_DIMENSIONS = 512
MOST_OF_A_SIDE = 200_000
"""Of one account. Past it, the oldest conversations are found by meaning only from within themselves."""
MOST_IN_MEMORY = 2 * MOST_OF_A_SIDE

Cosines = dict[int, float]
Signs = dict[int, int]


class Nearest(NamedTuple):
    """Cosines by passage key. The sides are searched apart, so that long answers crowd nothing out."""

    typed: Cosines
    rest: Cosines
    """Answers and files."""


def packed(key: int, model: str, vector: Sequence[float]) -> Vector:
    largest = max(map(abs, vector), default=0) or 1
    values = array("b", (round(127 * value / largest) for value in vector))
    signs = _signs(vector).to_bytes(len(vector) // 8 + 1)
    return Vector(passage_id=key, model=model, signs=signs, values=values.tobytes())


class _Side:
    """The sign bits of an account's typed passages, or of the rest, by conversation."""

    def __init__(self) -> None:
        self.by_conversation: defaultdict[int, Signs] = defaultdict(dict)
        self.count = 0
        self.dropped_up_to = 0

    def add(self, key: int, bits: int) -> None:
        if keys.conversation_id(key) <= self.dropped_up_to:
            return
        signs = self.by_conversation[keys.conversation_id(key)]
        self.count += key not in signs
        signs[key] = bits
        while self.count > MOST_OF_A_SIDE:
            self.dropped_up_to = min(self.by_conversation)
            self.count -= len(self.by_conversation.pop(self.dropped_up_to))

    def discard(self, key: int) -> None:
        if self.by_conversation.get(keys.conversation_id(key), {}).pop(key, None) is not None:
            self.count -= 1


class Index:
    """One account's vectors from one model. Get it from `index_of`."""

    def __init__(self, account_id: int, model: str) -> None:
        self._account_id, self._stored = account_id, Vector.objects.filter(model=model)
        self._lock = threading.Lock()
        self._clear()

    def __len__(self) -> int:
        return sum(side.count for side in self._sides.values())

    def update(self) -> None:
        with self._lock:
            self._read_new()

    def nearest(
        self,
        vector: Sequence[float],
        conversation_id: int,
        *,
        across: bool,
        private: bool = False,
        also: Collection[int] = (),
    ) -> Nearest:
        with self._lock:
            others = self._others(private) if across else set()
            others = others.union(also) - {conversation_id}
            found, is_stale = self._search(vector, conversation_id, others)
            if is_stale:
                self._clear()
                self._read_new()
                found, _ = self._search(vector, conversation_id, others)
        return found

    def _clear(self) -> None:
        self._sides = {True: _Side(), False: _Side()}
        self._read_up_to = 0

    def _read_new(self) -> None:
        # An account's vectors are written under its log's lock, so their ids are committed in order.
        # Ids of different accounts are not, which is why each has a position of its own.
        own = Conversation.objects.filter(account=self._account_id).values("pk")
        # A join on the account would make SQLite walk through all its turns, to find the few new rows.
        new = self._stored.filter(pk__gt=self._read_up_to).alias(source=F("passage_id") / keys.CONVERSATION)
        for pk, key, is_typed, bits in _read_signs(new.filter(source__in=own).order_by("pk")):
            self._sides[is_typed].add(key, bits)
            self._read_up_to = pk

    def _search(
        self, vector: Sequence[float], conversation_id: int, others: set[int]
    ) -> tuple[Nearest, bool]:
        """Return the nearest, and whether so many of a side were gone that others may have been missed."""
        found, is_stale = [], False
        for is_typed, side in self._sides.items():
            groups = [
                self._own_signs(conversation_id, is_typed),
                *map(side.by_conversation.__getitem__, others & side.by_conversation.keys()),
            ]
            likely = _roughly_nearest(vector, groups)
            found.append(cosines := _cosines(vector, self._stored.filter(passage__in=likely)))
            for key in likely - cosines.keys():
                side.discard(key)
            is_stale |= len(likely) - len(cosines) > COMPARED / 2
        return Nearest(*found), is_stale

    def _others(self, private: bool) -> set[int]:
        """Return the conversations with vectors that any other may draw on."""
        unusable = Q(kept_apart=True) | ~Q(state__in=[Conversation.State.OPEN, Conversation.State.FILES])
        unusable |= Q() if private else Q(private=True)
        closed = Conversation.objects.filter(unusable, account=self._account_id).values_list("pk", flat=True)
        return {pk for side in self._sides.values() for pk in side.by_conversation}.difference(closed)

    def _own_signs(self, conversation_id: int, is_typed: bool) -> Signs:
        side = self._sides[is_typed]
        if conversation_id > side.dropped_up_to:
            return side.by_conversation.get(conversation_id, {})
        first, last = keys.of_conversation(conversation_id)
        rows = _read_signs(self._stored.filter(passage__gte=first, passage__lte=last))
        return {key: bits for _, key, typed, bits in rows if typed == is_typed}


_indexes: dict[tuple[int, datetime, str], Index] = {}
"""The least recently used comes first."""
_indexes_lock = threading.Lock()


def index_of(account: Account, model: str) -> Index:
    """Return this process's index, with every vector stored so far, and evict others to make room."""
    # An id alone could be that of an account whose transaction was rolled back.
    name = account.pk, account.date_joined, model
    with _indexes_lock:
        index = _indexes[name] = _indexes.pop(name) if name in _indexes else Index(account.pk, model)
    index.update()
    with _indexes_lock:
        while sum(map(len, _indexes.values())) > MOST_IN_MEMORY:
            del _indexes[next(iter(_indexes))]
    return index


def _read_signs(stored: QuerySet[Vector]) -> Iterator[tuple[int, int, bool, int]]:
    """Yield each vector's id, its passage's key, whether the person typed that, and its first sign bits."""
    for pk, key, file_name, signs in stored.values_list(
        "pk", "passage", "passage__file_name", "signs"
    ).iterator():
        yield pk, key, keys.is_typed(key, file_name), int.from_bytes(signs[-ROUGH_DIMENSIONS // 8 :])


def _roughly_nearest(vector: Sequence[float], groups: list[Signs]) -> set[int]:
    # Mapping built-ins keeps most of this pass over every passage out of the interpreter.
    signs = chain.from_iterable(map(dict.values, groups))
    distances = map(int.bit_count, map(_signs(vector[:ROUGH_DIMENSIONS]).__xor__, signs))
    return {
        key for _, key in heapq.nsmallest(COMPARED, zip(distances, chain.from_iterable(groups), strict=True))
    }


def _signs(vector: Sequence[float]) -> int:
    return sum(1 << place for place, value in enumerate(vector) if value > 0)


def _cosines(vector: Sequence[float], stored: QuerySet[Vector]) -> Cosines:
    length = math.hypot(*vector) or 1
    others = {key: array("b", bytes(values)) for key, values in stored.values_list("passage", "values")}
    return {
        key: sum(map(mul, vector, other)) / length / (math.hypot(*other) or 1)
        for key, other in others.items()
    }
