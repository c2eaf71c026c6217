"""Celery's two tasks. Each looks in the database for its work, so ringing twice is harmless."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from conversations import answering, jobs
from pippa.celery import app
from pippa.database import release_connection
from pippa.errors import DATABASE_TROUBLE

logger = logging.getLogger(__name__)

_answers_at_once = threading.Semaphore(settings.PIPPA_WORKER_THREADS)


@contextmanager
def _leaving_trouble_to_the_sweeper() -> Iterator[None]:
    try:
        yield
    except DATABASE_TROUBLE as error:
        logger.warning("The database is busy or out of reach: %s", error)
    finally:
        release_connection()


@app.task(name="pippa.answer")
def answer(conversation_id: int) -> None:
    with _answers_at_once, _leaving_trouble_to_the_sweeper():
        answering.answer_pending(conversation_id)


@app.task(name="pippa.work")
def work(kind: str) -> None:
    with _leaving_trouble_to_the_sweeper():
        jobs.work(jobs.KINDS[kind])
