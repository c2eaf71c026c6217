"""Save a reminder's changes inside a write, and tell the screens that show it."""

from collections.abc import Iterable
from datetime import datetime

from django.dispatch import Signal
from django.utils import timezone

from conversations.log.writing import Write
from conversations.models import Reminder, Turn
from conversations.workers import jobs

reminder_changed = Signal()
"""Sent inside a write with `write` and `reminder`, which was set, changed, finished or ended."""


def plan(reminder: Reminder, next_at: datetime | None) -> None:
    """Give it its next time, without saving. With none left it is done."""
    reminder.status = Reminder.Status.ACTIVE if next_at else Reminder.Status.DONE
    reminder.next_at = next_at
    reminder.planned_at = timezone.now() if next_at and reminder.cron else None


def halt(reminder: Reminder, status: Reminder.Status) -> None:
    """Take its next time away, without saving."""
    reminder.status, reminder.next_at, reminder.planned_at = status, None, None


def save(write: Write, reminder: Reminder) -> None:
    """Save it. Its conversation and its source get a new revision, which is what screens listen for."""
    reminder.changed_at = timezone.now()
    reminder.save()
    write.change(reminder.conversation)
    for source in Turn.objects.filter(pk=reminder.source_id or 0).only("pk"):
        write.change(source)
    reminder_changed.send(Reminder, write=write, reminder=reminder)


def end(write: Write, reminders: Iterable[Reminder]) -> None:
    """End them for good, and erase their words and schedules."""
    for reminder in reminders:
        if reminder.status != Reminder.Status.ENDED:
            halt(reminder, Reminder.Status.ENDED)
            reminder.text, reminder.cron, reminder.at, reminder.starts_at = "", "", None, None
            save(write, reminder)
            write.withdraw()
            jobs.request("scrub", jobs.WHOLE_ENGINE)
