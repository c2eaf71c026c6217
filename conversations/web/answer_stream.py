"""Send every answer that a browser is waiting for in one event stream.

A browser opens only six HTTP/1.1 connections to a host, across all its tabs. With a stream for each answer,
the seventh tab could not even load.
"""

from collections.abc import Sequence
from uuid import UUID

from conversations.streams.batch import Batch
from conversations.streams.events import Event
from conversations.streams.followers import TurnFollower
from pippa.accounts.models import Account

MOST_ANSWERS = 100


class AnswersFollower:
    """A follower of several turns, each from its beginning. It adds `turn` to every event's data."""

    def __init__(self, account: Account, request_ids: Sequence[UUID]) -> None:
        turns = account.turns.filter(request_id__in=request_ids[:MOST_ANSWERS]).only("account", "request_id")
        self._followers = {turn.request_id: TurnFollower(turn, html=True) for turn in turns}
        self._unsent: list[Event] = []

    @property
    def finished(self) -> bool:
        return not self._followers

    @property
    def topics(self) -> list[str]:
        return [topic for follower in self._followers.values() for topic in follower.topics]

    def join(self, batch: Batch) -> None:
        for follower in self._followers.values():
            follower.join(batch)

    def poll(self, batch: Batch | None = None) -> list[Event]:
        # Kept on the follower, so that a database error at one turn loses nothing read from the others.
        for request_id, follower in self._followers.items():
            if not follower.finished:
                self._unsent += [_labelled(event, request_id) for event in follower.poll(batch)]
        self._followers = {key: each for key, each in self._followers.items() if not each.finished}
        events, self._unsent = self._unsent, []
        return events


def _labelled(event: Event, request_id: UUID) -> Event:
    # The page draws from HTML alone, and fetches steps and a finished turn as a fragment.
    fetched = event.name in ("done", "step")
    data = {} if fetched else {key: value for key, value in event.data.items() if key != "text"}
    return Event(event.name, {**data, "turn": request_id})
