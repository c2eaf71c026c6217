"""Export and import the reminders that are still to come."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Literal
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from conversations.log.importing.records import Moment, Record, Text
from conversations.log.writing import writing
from conversations.models import Conversation, Reminder, Turn
from conversations.reminders import editing, listing, store
from conversations.reminders.schedules import Schedule
from pippa.accounts.models import Account
from pippa.errors import Refusal

Outcome = Literal["new", "unchanged", "past_reminders", "refused_reminders"]
"""The last two are reasons in an import's report."""


class ReminderRecord(Record):
    id: UUID
    conversation_id: UUID
    text: Text
    kind: Reminder.Kind = Reminder.Kind.SAY
    at: Moment | None = None
    cron: str = ""
    time_zone: str = ""
    starts_at: Moment | None = None
    paused: bool = False
    source: UUID | None = None
    """The `copy_key` of the turn that it was set in."""


def records(account: Account) -> Iterator[ReminderRecord]:
    for reminder in listing.standing(account).select_related("source").order_by("pk"):
        yield ReminderRecord(
            id=reminder.public_id,
            conversation_id=reminder.conversation.public_id,
            text=reminder.text,
            kind=Reminder.Kind(reminder.kind),
            paused=reminder.status == Reminder.Status.PAUSED,
            source=reminder.source.copy_key if reminder.source else None,
            **asdict(Schedule.of(reminder)),
        )


def import_reminder(account: Account, record: ReminderRecord) -> Outcome:
    """Add it from now on. One that is known here, or whose conversation or source is gone, stays as it is."""
    with writing(account.pk) as write:
        conversations = Conversation.objects.visible().filter(account=account)
        conversation = conversations.filter(public_id=record.conversation_id).first()
        if conversation is None or account.reminders.filter(public_id=record.id).exists():
            return "unchanged"
        source = _source(conversation, record.source) if record.source else None
        if record.source and source is None:
            return "unchanged"
        reminder = Reminder(
            account=account,
            public_id=record.id,
            conversation=conversation,
            source=source,
            kind=record.kind,
            text=record.text,
        )
        try:
            zone = record.time_zone or account.time_zone
            schedule = Schedule.checked(zone, record.at, record.cron, record.starts_at)
            vars(reminder).update(asdict(schedule))
            editing.check(reminder)
            editing.check_room(account)
        except Refusal:
            return "refused_reminders"
        if record.paused:
            store.halt(reminder, Reminder.Status.PAUSED)
        elif next_at := schedule.next_after(timezone.now()):
            store.plan(reminder, next_at)
        else:
            return "past_reminders"
        store.save(write, reminder)
        return "new"


def _source(conversation: Conversation, copy_key: UUID) -> Turn | None:
    """Find the turn here, or else in the fork that the import put it in."""
    copies = Turn.objects.filter(account=conversation.account_id, copy_key=copy_key)
    left = copies.exclude(status=Turn.Status.ERASED).alias(is_here=Q(conversation=conversation))
    return left.order_by("-is_here", "pk").first()
