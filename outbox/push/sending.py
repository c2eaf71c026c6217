"""The job that sends one push, and records what its service answered."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from conversations.models import Conversation, Step, Turn
from conversations.workers import jobs
from outbox.push import content, protocol, subscriptions
from outbox.push.models import Problem, Push, Subscription
from pippa.base.database import release_connection, sqlite_write_lock
from pippa.base.http import guard

LIFE = timedelta(days=1)
"""How long a push is tried, and kept by its service for a device that is away."""
HISTORY = timedelta(days=30)
LONGEST_PAUSE_SECONDS = 3600
TEMPORARY = (Problem.BUSY, Problem.UNREACHABLE)


def send(push_id: int) -> bool:
    waiting = _waiting(push_id)
    push = waiting.select_related("subscription__account", "turn__conversation", "turn__reply").first()
    if push is None:
        return False
    life = push.created_at + LIFE - timezone.now()
    needed = _is_needed(push)
    if not needed or life <= timedelta():
        with sqlite_write_lock():
            waiting.update(status=Push.Status.FAILED if needed else Push.Status.DROPPED)
        return False
    try:
        encoded = content.encode(push)
        release_connection()
        response = protocol.post(push.subscription, encoded, life)
    except guard.GuardError as error:
        _record(push, Problem.NOT_ALLOWED if error.refused else Problem.UNREACHABLE)
    else:
        _record(push, _problem_of(response.status), response)
    return False


def _waiting(push_id: int) -> QuerySet[Push]:
    return Push.objects.filter(pk=push_id, status=Push.Status.WAITING)


def _is_needed(push: Push) -> bool:
    subscription, turn = push.subscription, push.turn
    if subscription not in subscriptions.of_account(subscription.account_id) or subscription.retired:
        return False
    if turn is None:
        return True
    if turn.status == Turn.Status.ERASED or turn.conversation.state != Conversation.State.OPEN:
        return False
    if push.cause == Push.Cause.CONSENT:
        return turn.steps.filter(position__lte=push.step, status=Step.Status.AWAITING_APPROVAL).exists()
    return turn.attempt == push.attempt and (push.cause == Push.Cause.REMINDER or bool(turn.unseen_since))


def _problem_of(status: int) -> Problem | None:
    if 200 <= status < 300:
        return None
    if status in (404, 410):
        return Problem.GONE
    return Problem.BUSY if status in (408, 429) or status >= 500 else Problem.REFUSED


def _record(push: Push, problem: Problem | None, response: guard.Response | None = None) -> None:
    """Store the outcome of one try, and raise `RetryLater` if there is to be another."""
    now, subscription = timezone.now(), push.subscription
    # Whoever sends a test is waiting to hear how it went.
    again = problem in TEMPORARY and push.cause != Push.Cause.TEST
    status = Push.Status.WAITING if again else Push.Status.FAILED if problem else Push.Status.SENT
    # The browser may have subscribed anew since, and an earlier try may have retired it.
    tried = Subscription.objects.filter(pk=subscription.pk, endpoint=subscription.endpoint)
    with sqlite_write_lock(), transaction.atomic():
        # Another worker may have taken the job over and ended it. Nothing would then try the push again.
        if not _waiting(push.pk).update(status=status, tries=F("tries") + 1):
            return
        tried.exclude(problem=Problem.GONE).update(
            problem=problem or "",
            http_status=response.status if response else None,
            sent_at=F("sent_at") if problem else now,
        )
        subscription.pushes.filter(created_at__lt=now - HISTORY).delete()
    if again:
        asked = response.headers.get("Retry-After", "") if response else ""
        seconds = int(asked) if asked.isdecimal() and len(asked) < 10 else 0
        raise jobs.RetryLater(f"push service {problem}", min(seconds, LONGEST_PAUSE_SECONDS))
