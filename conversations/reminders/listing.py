"""Read one account's reminders."""

from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from uuid import UUID

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from conversations.models import Conversation, Reminder, Turn
from conversations.reminders.schedules import Schedule
from pippa.accounts.models import Account
from pippa.errors import Gone, NotFound

UPCOMING = 5


def reminder(account: Account, public_id: UUID, *, ended_too: bool = False) -> Reminder:
    found = account.reminders.filter(public_id=public_id).select_related("conversation").first()
    if found is None:
        raise NotFound("reminder_not_found", _("There is no such reminder."))
    if not ended_too:
        refuse_if_ended(found)
    return found


def refuse_if_ended(found: Reminder) -> None:
    if found.status == Reminder.Status.ENDED:
        raise Gone("reminder_ended", _("That reminder has been ended."))


def standing(account: Account) -> QuerySet[Reminder]:
    """Return the active reminders, soonest first, and then the paused ones."""
    found = account.reminders.filter(status__in=Reminder.STANDING).select_related("conversation")
    return found.order_by(F("next_at").asc(nulls_last=True), "pk")


def in_conversations(account: Account, conversations: Iterable[Conversation]) -> list[Reminder]:
    return list(standing(account).filter(conversation__in=conversations))


def set_in(turn: Turn) -> list[Reminder]:
    """Return those that Pippa set in this turn, or that snooze it."""
    found = (each for each in turn.reminders_set.all() if each.status != Reminder.Status.ENDED)
    return sorted(found, key=lambda each: each.pk)


def upcoming(of: Reminder) -> list[datetime]:
    if of.next_at is None:
        return []
    return [of.next_at, *islice(Schedule.of(of).times(of.next_at), UPCOMING - 1)]
