"""The queue in which a process's threads wait for SQLite's one writer."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError

from pippa.base.environment import BUSY_SECONDS


class WriterQueue:
    """A re-entrant lock that goes round the waiting accounts, so that many threads win no larger share.

    A wait times out only if no writer finishes, so a long queue never loses an answer.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None
        self._waiting: dict[int | None, deque[tuple[int, threading.Condition]]] = {}
        """Each account's threads, in order. The account that was served last is last."""
        self._served = 0

    def __len__(self) -> int:
        with self._lock:
            return sum(map(len, self._waiting.values()))

    @contextmanager
    def acquire(self, account_id: int | None) -> Iterator[None]:
        thread = threading.get_ident()
        if self._holder == thread:
            yield
            return
        try:
            self._wait(account_id, thread)
            yield
        finally:
            if self._holder == thread:
                self._pass_on()

    def _wait(self, account_id: int | None, thread: int) -> None:
        with self._lock:
            if self._holder is None:
                self._holder = thread
                return
            called = threading.Condition(self._lock)
            self._waiting.setdefault(account_id, deque()).append((thread, called))
            try:
                served = None
                while served != self._served:
                    served = self._served
                    if called.wait_for(lambda: self._holder == thread, BUSY_SECONDS):
                        return
                raise OperationalError("database is locked")
            finally:
                if self._holder != thread:
                    self._waiting[account_id].remove((thread, called))
                    if not self._waiting[account_id]:
                        del self._waiting[account_id]

    def _pass_on(self) -> None:
        with self._lock:
            self._holder = None
            self._served += 1
            if self._waiting:
                account_id = next(iter(self._waiting))
                threads = self._waiting.pop(account_id)
                self._holder, called = threads.popleft()
                called.notify()
                if threads:
                    self._waiting[account_id] = threads
