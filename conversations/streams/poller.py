"""Poll all of a process's streams on one thread, a batch at a time.

A pass makes the same few queries for any number of streams, and resumes only those with something to send.
"""

import asyncio
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakSet

from django.utils import translation
from django.utils.translation import gettext as _

from conversations import limits
from conversations.streams.batch import Batch
from conversations.streams.events import Follower
from conversations.workers import wakeups
from conversations.workers.lifecycle import stopping
from pippa.accounts.authentication import Access, still_valid
from pippa.base.database import release_connection
from pippa.errors import DATABASE_TROUBLE, TooMany

LOOK_SECONDS = 1
"""How long a missed wake-up can delay a reader."""
HEARTBEAT_SECONDS = 10
HEARTBEAT = b": still here\n\n"
LONGEST_REST_SECONDS = 0.02

Outcome = bytes | Exception | None
"""What to send, a fault, or None to end the stream."""


@dataclass(eq=False)
class Stream:
    follower: Follower
    access: Access
    language: str | None
    is_due: bool = True
    """Something may have changed since it was last polled."""
    waiting: asyncio.Future[Outcome] | None = None
    """Set while its client has taken all that it was sent."""
    sent_at: float = field(default_factory=time.monotonic)


class Poller:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._work = threading.Event()
        # Weak, so that a response which is dropped before its first byte frees its place.
        self._streams: WeakSet[Stream] = WeakSet()
        self._topics: set[str] = set()
        self._thread: threading.Thread | None = None

    def open(self, stream: Stream) -> None:
        with self._lock:
            own = sum(each.access.account_id == stream.access.account_id for each in self._streams)
            if own >= limits.STREAMS:
                raise TooMany("too_many_streams", _("This account has too many streams open. Close some."))
            self._streams.add(stream)
            if self._thread is None:
                wakeups.listen(self._wake)
                self._thread = threading.Thread(target=self._run, name="streams", daemon=True)
                self._thread.start()

    def close(self, stream: Stream) -> None:
        with self._lock:
            self._streams.discard(stream)

    async def read(self, stream: Stream) -> bytes | None:
        """Wait for the next bytes to send. None means that the stream has ended."""
        with self._lock:
            stream.waiting = waiting = asyncio.get_running_loop().create_future()
            if stream.is_due:
                self._work.set()
        outcome: Outcome = await waiting
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _wake(self, topic: str) -> None:
        with self._lock:
            self._topics.add(topic)
            self._work.set()

    def _run(self) -> None:
        looked_at = time.monotonic()
        while True:
            self._work.wait(looked_at + LOOK_SECONDS - time.monotonic())
            began = time.monotonic()
            if look := began - looked_at >= LOOK_SECONDS:
                looked_at = began
            self._hand_over(poll(self._take_due(everything=look)))
            # Resting lets changes gather under load, and leaves the processor to those who write them.
            time.sleep(min(time.monotonic() - began, LONGEST_REST_SECONDS))

    def _take_due(self, *, everything: bool) -> list[Stream]:
        """Return the streams to poll. Their marks are cleared before the reads, so no commit is missed."""
        due = []
        with self._lock:
            self._work.clear()
            topics, self._topics = self._topics, set()
            for stream in self._streams:
                stream.is_due = stream.is_due or everything or not topics.isdisjoint(stream.follower.topics)
                if stream.is_due and stream.waiting:
                    stream.is_due = False
                    due.append(stream)
        return due

    def _hand_over(self, outcomes: dict[Stream, Outcome]) -> None:
        by_loop = defaultdict(list)
        with self._lock:
            for stream, outcome in outcomes.items():
                if waiting := stream.waiting:
                    stream.waiting, stream.sent_at = None, time.monotonic()
                    by_loop[waiting.get_loop()].append((waiting, outcome))
        for loop, results in by_loop.items():
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(_resume, results)


poller = Poller()


def poll(streams: Sequence[Stream]) -> dict[Stream, Outcome]:
    """Return the outcome of each stream that has one. After database trouble, the next pass tries again."""
    if not streams or stopping.is_set():
        return dict.fromkeys(streams)
    outcomes: dict[Stream, Outcome] = {}
    try:
        with suppress(*DATABASE_TROUBLE):
            _poll(streams, outcomes.__setitem__)
    except Exception as fault:
        outcomes = dict.fromkeys(streams, fault) | outcomes
    finally:
        release_connection()
    silent_since = time.monotonic() - HEARTBEAT_SECONDS
    return {stream: HEARTBEAT for stream in streams if stream.sent_at < silent_since} | outcomes


def _poll(streams: Sequence[Stream], record: Callable[[Stream, Outcome], None]) -> None:
    valid = still_valid({stream.access for stream in streams})
    by_language = defaultdict(list)
    for stream in streams:
        if stream.access in valid:
            by_language[stream.language].append(stream)
        else:
            record(stream, None)
    for language, alike in by_language.items():
        batch = Batch()
        for stream in alike:
            stream.follower.join(batch)
        with translation.override(language):
            for stream in alike:
                _poll_one(stream.follower, batch, partial(record, stream))


def _poll_one(follower: Follower, batch: Batch, record: Callable[[Outcome], None]) -> None:
    try:
        events = b"".join(event.encode() for event in follower.poll(batch))
    except DATABASE_TROUBLE:
        raise
    except Exception as fault:
        record(fault)
    else:
        if events or follower.finished:
            record(events or None)


def _resume(results: list[tuple[asyncio.Future[Outcome], Outcome]]) -> None:
    for waiting, outcome in results:
        if not waiting.done():
            waiting.set_result(outcome)
