"""Report the queue's backlog and recent failures, and record workers' heartbeats."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Max, Min, Q
from django.utils import timezone

from conversations.models import Job, Reply, Turn, WorkerBeat
from pippa.accounts.models import Account

HEARTBEAT_INTERVAL = timedelta(seconds=6)
PRESUMED_DEAD_AFTER = timedelta(seconds=20)


@dataclass(frozen=True)
class Backlog:
    pending: int
    answering: int
    oldest_waiting_at: datetime | None
    workers_alive: int
    worker_seen_at: datetime | None


def backlog(account: Account | None = None) -> Backlog:
    """Count live workers, and the unfinished turns of one account or of all."""
    mine = Q(account=account) if account else Q()
    turns = Turn.objects.filter(status__in=Turn.UNFINISHED).aggregate(
        pending=Count("pk", filter=mine & Q(status=Turn.Status.PENDING)),
        answering=Count("pk", filter=mine & Q(status=Turn.Status.ANSWERING, pause="")),
        oldest_waiting_at=Min("created_at", filter=mine & Q(status=Turn.Status.PENDING)),
    )
    workers = WorkerBeat.objects.aggregate(
        workers_alive=Count("pk", filter=Q(seen_at__gt=timezone.now() - PRESUMED_DEAD_AFTER)),
        worker_seen_at=Max("seen_at"),
    )
    return Backlog(**turns, **workers)


@dataclass(frozen=True)
class Failures:
    answers: dict[str, int]
    """Answers that failed in the last day, counted by error code."""
    jobs: list[Job]


def recent_failures() -> Failures:
    failed = Reply.objects.filter(
        status=Reply.Status.FAILED, finished_at__gt=timezone.now() - timedelta(days=1)
    )
    return Failures(
        dict(failed.values_list("error_code").annotate(Count("pk"))),
        list(Job.objects.exclude(error="").order_by("-due_at")[:5]),
    )


def record_heartbeat(worker_name: str) -> None:
    now = timezone.now()
    if not WorkerBeat.objects.filter(name=worker_name).update(seen_at=now):
        WorkerBeat.objects.filter(seen_at__lt=now - PRESUMED_DEAD_AFTER).delete()
        WorkerBeat.objects.create(name=worker_name, seen_at=now)


def remove_heartbeat(worker_name: str) -> None:
    WorkerBeat.objects.filter(name=worker_name).delete()
