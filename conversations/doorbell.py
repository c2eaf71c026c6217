"""Telling workers that the database holds something for them. Nobody waits on it, and it may fail.

A ring that is lost is made again by the sweeper. While the broker is down, a process that has a
worker runs the task itself.
"""

import logging
import threading
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)

ANSWER_QUEUE = "answers"
BACKGROUND_QUEUE = "background"
REST_SECONDS = 3
"""How long a broker that failed is left alone."""

Ring = tuple[str, str, int | str]


class Doorbell:
    def __init__(self) -> None:
        self.standby: Executor | None = None
        self._sender = ThreadPoolExecutor(1, "doorbell")
        self._waiting: set[Ring] = set()
        self._lock = threading.Lock()
        self._rest_until = 0.0

    def ring(self, ring: Ring) -> None:
        # Without Redis the queue lives in this process, where only its own worker could hear it.
        if not settings.REDIS_URL and self.standby is None:
            return
        with self._lock:
            if ring not in self._waiting:
                self._waiting.add(ring)
                self._sender.submit(self._send, ring)

    def _send(self, ring: Ring) -> None:
        from pippa.celery import app

        name, queue, argument = ring
        with self._lock:
            self._waiting.discard(ring)
        if time.monotonic() >= self._rest_until:
            try:
                app.send_task(name, [argument], queue=queue, expires=60, ignore_result=True, retry=False)
            except Exception as error:
                logger.warning("The broker is out of reach: %s", error)
                self._rest_until = time.monotonic() + REST_SECONDS
            else:
                return
        if self.standby:
            self.standby.submit(app.tasks[name], argument)


bell = Doorbell()


def ring_for_answer(conversation_id: int) -> None:
    transaction.on_commit(partial(bell.ring, ("pippa.answer", ANSWER_QUEUE, conversation_id)))


def ring_for_jobs(kind: str) -> None:
    transaction.on_commit(partial(bell.ring, ("pippa.work", BACKGROUND_QUEUE, kind)))
