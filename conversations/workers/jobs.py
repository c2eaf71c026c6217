"""Run background jobs, stored as rows that are leased while they run and retried after a failure.

A kind's step takes the subject's key, does a short piece of work that is safe to repeat, and says
whether there is more. `pippa.tasks.JOB_KINDS` names the step of each kind.
"""

import logging
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Least
from django.utils import timezone

from conversations.models import Job
from conversations.workers import dispatch, leases
from conversations.workers.lifecycle import Stopping, stopping
from pippa.base.database import release_connection, sqlite_write_lock
from pippa.errors import DATABASE_TROUBLE

logger = logging.getLogger(__name__)

RETRY_SECONDS = (2, 10, 60, 900, 3600)
"""Seconds to wait after each failure in a row. The last one repeats."""
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Kind:
    """A kind of job: the function that runs one step, and its concurrency limit."""

    step: Callable[[int], bool]
    concurrency: int = 1
    """How many may run across the engine, so that workers and the model stay free for answers."""


WHOLE_ENGINE = 0
"""The subject of a job that concerns no particular row."""


class RetryLater(Exception):
    """A step failed for a reason outside the engine. The admin shows its message."""

    def __init__(self, message: str = "", seconds: int = 0) -> None:
        super().__init__(message)
        self.seconds = seconds
        """The least time to wait, if the other side named one."""


def request(kind: str, subject: int) -> None:
    """Queue this job. One that is backing off after failures keeps its due time."""
    if not Job.objects.filter(kind=kind, subject=subject).update(requests=F("requests") + 1):
        Job.objects.bulk_create([Job(kind=kind, subject=subject)], ignore_conflicts=True)
    dispatch.notify_jobs(kind)


def request_by(kind: str, subject: int, due_at: datetime) -> None:
    """Queue this job for `due_at`, or keep its due time if that is sooner."""
    queued = Job.objects.filter(kind=kind, subject=subject)
    if not queued.update(requests=F("requests") + 1, due_at=Least("due_at", Value(due_at))):
        Job.objects.bulk_create([Job(kind=kind, subject=subject, due_at=due_at)], ignore_conflicts=True)
    if due_at <= timezone.now():
        dispatch.notify_jobs(kind)


def prioritise(kind: str, subjects: Iterable[int]) -> None:
    """Move these jobs to the front of their kind's queue, because someone is waiting for them."""
    with sqlite_write_lock():
        Job.objects.filter(kind=kind, subject__in=subjects, failures=0).update(due_at=LONG_AGO)


def due() -> QuerySet[Job]:
    now = timezone.now()
    return Job.objects.filter(Q(leased_until=None) | Q(leased_until__lt=now), due_at__lte=now)


def retry_failed() -> None:
    """Try failed jobs again now, because the settings may have changed."""
    Job.objects.filter(failures__gt=0).update(due_at=timezone.now(), failures=0)


def work(name: str, kind: Kind) -> int:
    """Run this kind's due jobs round-robin, a step at a time, and return the number of steps."""
    steps = 0
    while not stopping.is_set() and (job := _claim(name, kind.concurrency)):
        _run(kind, job)
        steps += 1
    return steps


def _claim(kind: str, concurrency: int) -> Job | None:
    waiting = due().filter(kind=kind)
    if not waiting.exists():
        return None
    with sqlite_write_lock(), transaction.atomic():
        running = Job.objects.filter(kind=kind, leased_until__gte=timezone.now()).count()
        job = waiting.select_for_update(skip_locked=True).order_by("due_at").first()
        if job is None or running >= concurrency:
            return None
        job.holder, job.leased_until = uuid.uuid4(), leases.end()
        job.save(update_fields=["holder", "leased_until"])
        return job


def _run(kind: Kind, job: Job) -> None:
    leased = Job.objects.filter(pk=job.pk, holder=job.holder)
    failures, error, more, least_pause = 0, "", True, 0
    release_connection()
    try:
        with leases.renewing(leased):
            more = kind.step(job.subject)
    except Stopping:
        pass
    except DATABASE_TROUBLE as trouble:
        failures, error = job.failures + 1, type(trouble).__name__
        logger.warning("Job %s found the database busy or out of reach: %s", job, trouble)
    except RetryLater as failure:
        failures, error, least_pause = job.failures + 1, str(failure), failure.seconds
        logger.warning("Job %s failed. The admin shows why.", job)
    except Exception as fault:
        failures, error = job.failures + 1, type(fault).__name__
        logger.exception("Job %s failed", job)
    with sqlite_write_lock():
        if more or not leased.filter(requests=job.requests).delete()[0]:
            pause = RETRY_SECONDS[min(failures, len(RETRY_SECONDS)) - 1] if failures else 0
            due_at = timezone.now() + timedelta(seconds=max(pause, least_pause))
            leased.update(holder=None, leased_until=None, due_at=due_at, failures=failures, error=error)
