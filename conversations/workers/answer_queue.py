"""Share a worker's threads, and its processor, among the accounts that are waiting for answers."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SHARE_OF_FREE = 7
"""An account may hold this many threads for each that is free, so alone it leaves an eighth to others."""
PREPARING_SECONDS = 0.5
"""A prompt that takes longer is probably waiting for a server, and no longer holds up the next."""


class AnswerQueue:
    def __init__(self, threads: int, answer: Callable[[int], object]) -> None:
        self._threads, self._answer = threads, answer
        self._lock = threading.Lock()
        self._waiting: dict[int, dict[int, None]] = {}
        """Each account's conversations, in order. The account that was served last is last."""
        self._running: Counter[int] = Counter()

    def run(self, account_id: int, conversation_id: int) -> None:
        """Queue a conversation, then answer whatever may start. The rest is left to the busy threads."""
        with self._lock:
            self._waiting.setdefault(account_id, {})[conversation_id] = None
        while taken := self._take():
            try:
                self._answer(taken[1])
            finally:
                with self._lock:
                    self._running[taken[0]] -= 1

    def _take(self) -> tuple[int, int] | None:
        with self._lock:
            account_id = min(self._waiting, key=self._running.__getitem__, default=None)
            free = self._threads - self._running.total()
            if account_id is None or self._running[account_id] >= SHARE_OF_FREE * free:
                return None
            conversations = self._waiting.pop(account_id)
            conversation_id = next(iter(conversations))
            del conversations[conversation_id]
            if conversations:
                self._waiting[account_id] = conversations
            self._running[account_id] += 1
            return account_id, conversation_id


_preparing_until: dict[int, float] = {}
_preparing = threading.Condition()


@contextmanager
def preparing(account_id: int) -> Iterator[None]:
    """Build one of an account's prompts at a time. Python would give an account a share for each thread."""
    with _preparing:
        while (left := _preparing_until.get(account_id, 0) - time.monotonic()) > 0:
            _preparing.wait(left)
        _preparing_until[account_id] = until = time.monotonic() + PREPARING_SECONDS
    try:
        yield
    finally:
        with _preparing:
            if _preparing_until.get(account_id) == until:
                del _preparing_until[account_id]
                _preparing.notify_all()
