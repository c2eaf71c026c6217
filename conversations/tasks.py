"""Celery's two tasks. Each looks in the database for its work, so ringing twice is harmless."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError

from conversations import answering, jobs
from pippa.celery import app
from pippa.database import release_connection

logger = logging.getLogger(__name__)


@contextmanager
def _leaving_trouble_to_the_sweeper() -> Iterator[None]:
    try:
        yield
    except (OperationalError, InterfaceError) as error:
        logger.warning("The database is busy or out of reach: %s", error)
    finally:
        release_connection()


@app.task(name="pippa.answer")
def answer(conversation_id: int) -> None:
    with _leaving_trouble_to_the_sweeper():
        answering.answer_pending(conversation_id)


@app.task(name="pippa.work")
def work(kind: str) -> None:
    with _leaving_trouble_to_the_sweeper():
        jobs.work(jobs.KINDS[kind])
