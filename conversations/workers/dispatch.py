"""Notify workers that the database holds work, by sending a Celery task. Nobody waits, and it may fail.

The sweeper sends a lost task again. With no broker in reach, a process with a worker runs the task itself.
"""

import logging
import os
import threading
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings
from django.db import transaction

if TYPE_CHECKING:
    from celery import Celery

logger = logging.getLogger(__name__)

ANSWER_QUEUE = "answers"
BACKGROUND_QUEUE = "background"
BACKOFF_SECONDS = 3
"""How long to skip the broker after it fails."""


@cache
def celery_app() -> "Celery":
    """Return the process's one app. Celery is slow to import, and most commands never need it."""
    from celery import Celery

    # `pippa serve` runs Django's checks itself, once.
    os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
    app = Celery("pippa")
    # Each task gives its own connection back. Celery would also close SQLite's, which is slow to reopen.
    app.conf["CELERY_DB_REUSE_MAX"] = 10_000
    app.config_from_object("django.conf:settings", namespace="CELERY")
    app.set_default()
    return app


class Task(NamedTuple):
    name: str
    queue: str
    argument: int | str


class Dispatcher:
    """A background sender of Celery tasks. It drops a task that is already waiting to be sent."""

    def __init__(self) -> None:
        self.local_pool: Executor | None = None
        """Set in a process that has a worker."""
        self._sender = ThreadPoolExecutor(1, "dispatch")
        self._waiting: set[Task] = set()
        self._lock = threading.Lock()
        self._backoff_until = 0.0

    def submit(self, task: Task) -> None:
        if not settings.REDIS_URL:
            self.run_locally(task)
            return
        with self._lock:
            if task not in self._waiting:
                self._waiting.add(task)
                self._sender.submit(self._send, task)

    def run_locally(self, task: Task) -> None:
        """Hand the task to this process's worker, if it has one."""
        if self.local_pool:
            self.local_pool.submit(_run, task)

    def _send(self, task: Task) -> None:
        app = celery_app()
        with self._lock:
            self._waiting.discard(task)
        if time.monotonic() >= self._backoff_until:
            try:
                app.send_task(
                    task.name, [task.argument], queue=task.queue, expires=60, ignore_result=True, retry=False
                )
            except Exception as error:
                logger.warning("The broker is out of reach: %s", error)
                self._backoff_until = time.monotonic() + BACKOFF_SECONDS
            else:
                return
        self.run_locally(task)


def _run(task: Task) -> None:
    try:
        celery_app().tasks[task.name].run(task.argument)
    except Exception:
        logger.exception("The task %s failed", task.name)


dispatcher = Dispatcher()


def answer_task(conversation_id: int) -> Task:
    return Task("pippa.answer", ANSWER_QUEUE, conversation_id)


def jobs_task(kind: str) -> Task:
    return Task("pippa.work", BACKGROUND_QUEUE, kind)


def notify_answer(conversation_id: int) -> None:
    transaction.on_commit(partial(dispatcher.submit, answer_task(conversation_id)))


def notify_jobs(kind: str) -> None:
    transaction.on_commit(partial(dispatcher.submit, jobs_task(kind)))
