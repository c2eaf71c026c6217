"""Describe reminders to a model, as they stand today."""

from datetime import datetime
from uuid import UUID

from django.db.models import F, Q, QuerySet

from conversations.models import Conversation, Reminder
from conversations.models.log import OVERDUE
from pippa.base.text import one_line

LONGEST_TEXT = 200


def occasion(fired_at: datetime, due_at: datetime | None, *, asks: bool) -> str:
    """Say why a reminder's turn is in the conversation. `fired_at` is in the person's zone."""
    when = f"at {fired_at:%H:%M}"
    if asks and due_at and fired_at - due_at > OVERDUE:
        when += f", late: it was due on {due_at.astimezone(fired_at.tzinfo):%Y-%m-%d at %H:%M}"
    if asks:
        return f"A reminder fell due {when}. It asks this for the user, who is not here to reply."
    return f"A reminder fell due {when}, and you said it unprompted."


def known_in(conversation: Conversation) -> QuerySet[Reminder]:
    """Return the reminders whose words may be read here, which leaves out what is kept apart or private."""
    elsewhere = Q(conversation__in=Conversation.objects.shared_with(conversation))
    here = Q(conversation=conversation)
    found = Reminder.objects.filter(account=conversation.account_id).exclude(status=Reminder.Status.ENDED)
    found = found.filter(here if conversation.kept_apart else here | elsewhere)
    return found.select_related("account").order_by(F("next_at").asc(nulls_last=True), "pk")


def lines(conversation: Conversation, public_ids: list[UUID]) -> str:
    found = known_in(conversation).filter(public_id__in=public_ids)
    return "\n".join(f'- "{one_line(each.text, LONGEST_TEXT)}" {schedule(each)}' for each in found)


def schedule(reminder: Reminder) -> str:
    account = reminder.account
    rule = f"cron {reminder.cron} in {reminder.time_zone}" if reminder.cron else "once"
    state = reminder.status
    if reminder.next_at:
        state = f"next on {reminder.next_at.astimezone(account.zone):%A %Y-%m-%d %H:%M} {account.time_zone}"
    return f"id {reminder.public_id}; {reminder.kind}; {rule}; {state}."
