"""Share queries and rendering among the followers that are polled together."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from django.db.models import Q, QuerySet

from conversations import reading
from conversations.models import LogHead, Turn
from pippa.base.json_rows import Rows, packed, unpacked
from pippa.base.prepared import among, prepared

T = TypeVar("T")


class Progress(NamedTuple):
    """Where a turn's answer stands. The fields of its reply are None until it has one."""

    conversation_id: int
    status: str
    attempt: int
    step_count: int
    revision: int
    shown_attempt: int | None
    text: str | None
    activity: str | None
    activity_detail: str | None


@prepared
def _progress(turn_ids: list[int]) -> QuerySet[Turn, Rows | None]:
    return packed(
        Turn.objects.filter(pk__in=among(turn_ids)),
        *("pk", "conversation_id", "status", "attempt", "step_count", "revision"),
        *("reply__attempt", "reply__text", "reply__activity", "reply__activity_detail"),
    )


@prepared
def _revisions(account_ids: list[int]) -> QuerySet[LogHead, Rows | None]:
    return packed(LogHead.objects.filter(account__in=among(account_ids)), "account_id", "revision")


@prepared
def _busy_turns() -> QuerySet[Turn, Rows | None]:
    unfinished = Turn.objects.filter(status__in=Turn.UNFINISHED)
    busy = unfinished.filter(Q(status=Turn.Status.ANSWERING) | Q(reading.awaits_transcript()))
    return packed(busy, "pk", "conversation_id")


class Batch:
    """The reads of one pass. The first follower that needs a row loads those of all the others with it."""

    def __init__(self) -> None:
        self.turn_ids: set[int] = set()
        self.account_ids: set[int] = set()
        self._progress: dict[int, Progress] = {}
        self._revisions: dict[int, int] = {}
        self._results: dict[Hashable, Any] = {}

    def progress(self, turn_id: int) -> Progress:
        if turn_id not in self._progress:
            rows = unpacked(_progress([turn_id, *self.turn_ids]))
            self._progress |= {row[0]: Progress(*row[1:]) for row in rows}
        return self._progress[turn_id]

    def revision(self, account_id: int) -> int:
        if account_id not in self._revisions:
            wanted = {account_id, *self.account_ids}
            stored = {row[0]: row[1] for row in unpacked(_revisions(list(wanted)))}
            self._revisions |= dict.fromkeys(wanted, 0) | stored
        return self._revisions[account_id]

    @cached_property
    def busy_turns(self) -> dict[int, int]:
        """The turns that are being answered or await a transcript, each with its conversation."""
        return {row[0]: row[1] for row in unpacked(_busy_turns())}

    @cached_property
    def busy_conversations(self) -> set[int]:
        return set(self.busy_turns.values())

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, or what it gave another follower that named the same key."""
        if key not in self._results:
            self._results[key] = compute()
        result: T = self._results[key]
        return result
