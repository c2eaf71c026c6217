"""Fire the reminders that are due. Any number of workers may run this at once."""

import logging
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid5

from django.db.models import Q, QuerySet
from django.utils import timezone

from conversations import reading
from conversations.log import own_turns
from conversations.log.writing import Write, writing
from conversations.models import Reminder, Turn
from conversations.models.log import OVERDUE
from conversations.reminders import store, wording
from conversations.reminders.schedules import Schedule
from pippa.errors import DATABASE_TROUBLE

logger = logging.getLogger(__name__)

LONGEST_STEP_BACK = timedelta(days=1)
"""A reminder waits for a clock that went back by less to catch up, since those times have been said.

One that went back further was wrong, and waiting could silence the reminder for years.
"""


def fire_due() -> int:
    """Return how many turns were written. With nothing due this is one query, on two indexes."""
    fired = 0
    for _next_at, pk, account_id in sorted(needing_work().values_list("next_at", "pk", "account_id")):
        try:
            with writing(account_id) as write:
                if reminder := needing_work().filter(pk=pk).select_related("conversation", "account").first():
                    fired += _advance(write, reminder)
        except DATABASE_TROUBLE:
            raise
        except Exception:
            # It stays due, and must not hold up the others or the rest of the sweep.
            logger.exception("Firing reminder %s failed", pk)
    return fired


def needing_work() -> QuerySet[Reminder]:
    """Return those that are due, and those that were planned by a clock that has since gone back."""
    now = timezone.now()
    found = Reminder.objects.filter(Q(next_at__lte=now) | Q(planned_at__gt=now + LONGEST_STEP_BACK))
    return found.filter(account__is_active=True)


def request_id(reminder: Reminder, due_at: datetime) -> UUID:
    return uuid5(reminder.public_id, due_at.astimezone(UTC).isoformat())


def _advance(write: Write, reminder: Reminder) -> bool:
    """Write one turn for all the times that have come, and move on to the first that has not."""
    now, due_at = timezone.now(), reminder.next_at
    fired = due_at is not None and due_at <= now and _fire(write, reminder, due_at)
    store.plan(reminder, Schedule.of(reminder).next_after(now) if reminder.cron else None)
    if reminder.status == Reminder.Status.DONE:
        store.save(write, reminder)
    else:
        reminder.save(update_fields=["next_at", "planned_at"])
    return fired


def _fire(write: Write, reminder: Reminder, due_at: datetime) -> bool:
    key, words = request_id(reminder, due_at), reminder.text
    if Turn.objects.filter(account=reminder.account, request_id=key).exists():
        return False
    now = timezone.now()
    if reminder.kind == Reminder.Kind.SAY and now - due_at > OVERDUE:
        words = wording.with_apology(words, due_at, reminder.account.zone)
    _move_to_listed_version(reminder)
    own_turns.add(write, reminder, key, due_at=due_at, fired_at=now, words=words)
    return True


def _move_to_listed_version(reminder: Reminder) -> None:
    """Follow the person to the version that they use now, unless its words would stop being private."""
    if reminder.conversation.superseded:
        listed = reading.versions(reminder.conversation).listed().first()
        if listed and (listed.private or not reminder.conversation.private):
            reminder.conversation = listed
            reminder.save(update_fields=["conversation"])
