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
from django.db.models import BigIntegerField, F, Model, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce, Least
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
    """A kind of job: the function that runs one step, whose it is, and its concurrency limit."""

    step: Callable[[int], bool]
    subjects: type[Model] | None = None
    """The table that a subject is a key of, unless the jobs belong to no account."""
    account: str = "account"
    """The look-up from that table to the account."""
    concurrency: int = 1
    """How many may run across the engine, so that workers and the model stay free for answers."""

    @property
    def most_at_once(self) -> int:
        """One more may run for an account that has none running, so that it never waits for another's."""
        return self.concurrency + 1


WHOLE_ENGINE = 0
"""The subject of a job that concerns no particular row."""

_last_served: dict[str, int] = {}
"""For each kind, the account whose job this process claimed last."""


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


def clear_errors(account_id: int) -> None:
    """Blank the errors of an account's jobs, because a provider may have quoted words that are now erased."""
    Job.objects.filter(account_id=account_id).exclude(error="").update(error="")


def work(name: str, kind: Kind) -> int:
    """Run this kind's due jobs a step at a time, and return the number of steps.

    Accounts take turns, and so do each account's jobs.
    """
    steps = 0
    while not stopping.is_set() and (job := _claim(name, kind)):
        _run(kind, job)
        steps += 1
    return steps


def _claim(name: str, kind: Kind) -> Job | None:
    waiting = due().filter(kind=name)
    if not waiting.exists():
        return None
    with sqlite_write_lock(), transaction.atomic():
        _find_accounts(name, kind)
        leased = Job.objects.filter(kind=name, leased_until__gte=timezone.now())
        running = list(leased.values_list("account_id", flat=True))
        if len(running) >= kind.most_at_once:
            return None
        if len(running) >= kind.concurrency:
            waiting = waiting.exclude(account_id__in=running)
        in_turn = waiting.select_for_update(skip_locked=True).order_by("account_id", "due_at")
        job = in_turn.filter(account_id__gt=_last_served.get(name, -1)).first() or in_turn.first()
        if job is None:
            return None
        _last_served[name] = job.account_id or 0
        job.holder, job.leased_until = uuid.uuid4(), leases.end()
        job.save(update_fields=["holder", "leased_until"])
        return job


def _find_accounts(name: str, kind: Kind) -> None:
    # Rows that a write has locked are left for the next claim, since waiting for them could deadlock.
    new = Job.objects.filter(kind=name, account_id=None).select_for_update(skip_locked=True)
    account: Value | Coalesce = Value(0)
    if kind.subjects:
        owner = kind.subjects._base_manager.filter(pk=OuterRef("subject")).values(kind.account)
        account = Coalesce(Subquery(owner), account, output_field=BigIntegerField())
    Job.objects.filter(pk__in=new.values("pk")).update(account_id=account)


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
