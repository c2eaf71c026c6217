"""Write a push for each of an account's subscriptions, in the transaction that causes it."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.dispatch import receiver

from conversations.log import signals
from conversations.models import Reply, Step, Turn
from conversations.workers import jobs
from outbox.push import subscriptions
from outbox.push.models import Push, Subscription
from pippa.base.database import sqlite_write_lock

GRACE = timedelta(seconds=3)
"""How long screens have to report an answer as seen. The database decides, so any process may hear them."""


@receiver(signals.answer_ended)
def _answer_ended(turn: Turn, **kwargs: Any) -> None:
    # A reminder's answer that a person asked for again is an answer like any other.
    earlier = turn.replies.filter(attempt__lt=turn.attempt).exclude(status=Reply.Status.ABANDONED)
    if turn.by_pippa and not earlier.exists():
        _queue(turn, Push.Cause.REMINDER)
    else:
        _queue(turn, Push.Cause.ANSWER, delay=GRACE)


@receiver(signals.reminder_fired)
def _reminder_fired(turn: Turn, **kwargs: Any) -> None:
    if turn.finished:
        _queue(turn, Push.Cause.REMINDER)


@receiver(signals.consent_requested)
def _consent_requested(turn: Turn, steps: Sequence[Step], **kwargs: Any) -> None:
    _queue(turn, Push.Cause.CONSENT, step=max((step.position for step in steps), default=0))


def queue_test(subscription: Subscription) -> None:
    """Write a test push, unless one is waiting."""
    with sqlite_write_lock(), transaction.atomic():
        _write(subscription, cause=Push.Cause.TEST, status=Push.Status.WAITING)


def _queue(turn: Turn, cause: Push.Cause, *, step: int = 0, delay: timedelta = timedelta()) -> None:
    for subscription in subscriptions.of_account(turn.account_id):
        if not subscription.retired:
            _write(subscription, delay, turn=turn, attempt=turn.attempt, step=step, defaults={"cause": cause})


def _write(subscription: Subscription, delay: timedelta = timedelta(), **fields: Any) -> None:
    # On PostgreSQL, a subscription deleted before this commits would fail the commit, and the cause with it.
    if not Subscription.objects.filter(pk=subscription.pk).select_for_update(no_key=True).exists():
        return
    push, created = Push.objects.get_or_create(subscription=subscription, **fields)
    if created:
        jobs.request_by("push", push.pk, push.created_at + delay)
