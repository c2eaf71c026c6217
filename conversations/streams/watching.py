"""Count an answer as seen by the reader who follows its stream to the end."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from conversations import log
from conversations.models import Turn
from conversations.streams.batch import Batch
from conversations.streams.events import Event
from conversations.streams.followers import TurnFollower
from pippa.base.database import release_connection
from pippa.errors import DATABASE_TROUBLE, Refusal

# A thread of its own, so that no stream waits for the write lock.
_writer = ThreadPoolExecutor(1, "mark-seen")


class WatchingFollower(TurnFollower):
    """A turn's follower that marks it as seen with its last event. Its reader is shown no other turn."""

    def __init__(self, turn: Turn, **options: Any) -> None:
        super().__init__(turn, **options)
        self._watched = turn

    def poll(self, batch: Batch | None = None) -> list[Event]:
        events = super().poll(batch)
        if self.finished:
            _writer.submit(self._mark_seen)
        return events

    def _mark_seen(self) -> None:
        try:
            with suppress(Refusal, *DATABASE_TROUBLE):
                log.mark_seen(self._watched.account, self._watched.request_id, earlier_too=False)
        finally:
            release_connection()
