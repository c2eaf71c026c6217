"""Set, change, snooze and end reminders, for the API, the pages and Pippa's tools."""

from dataclasses import asdict
from datetime import datetime, timedelta
from itertools import count
from typing import Any
from uuid import UUID, uuid5

from django.utils import timezone
from django.utils.translation import gettext as _

from conversations import limits, log, reading
from conversations.log import privacy, temporary
from conversations.log.writing import writing
from conversations.models import Conversation, Reminder, Turn
from conversations.reminders import listing, store, wording
from conversations.reminders.schedules import Schedule
from pippa.accounts.models import Account, Surface
from pippa.base.text import storable
from pippa.errors import Conflict, Refusal, TooLarge

GRACE = timedelta(minutes=1)
"""A time that passed only this long ago is still taken, since a form holds no seconds."""


def set_reminder(
    account: Account,
    public_id: UUID,
    *,
    text: str,
    conversation_id: UUID | None = None,
    kind: str = Reminder.Kind.SAY,
    source: Turn | None = None,
    time_zone: str = "",
    **times: Any,
) -> tuple[Reminder, bool]:
    """Return the reminder under this id, and whether this call set it.

    `times` are a `Schedule`'s. With no conversation it goes to one that is kept for reminders.
    """
    with writing(account.pk) as write:
        if existing := account.reminders.filter(public_id=public_id).first():
            listing.refuse_if_ended(existing)
            return existing, False
        schedule = Schedule.checked(time_zone or account.time_zone, **times)
        reminder = Reminder(
            account=account, public_id=public_id, kind=kind, source=source, text=text, **asdict(schedule)
        )
        check(reminder)
        check_room(account)
        store.plan(reminder, _first_time(reminder))
        if source:
            reading.turn(account, source.request_id)
        reminder.conversation = (
            reading.conversation(account, conversation_id) if conversation_id else _default_place(account)
        )
        temporary.refuse(reminder.conversation)
        privacy.follow_model(write, reminder.conversation)
        store.save(write, reminder)
        return reminder, True


def change_reminder(
    account: Account, public_id: UUID, *, paused: bool | None = None, **changes: Any
) -> Reminder:
    """Change any of `text`, `kind` and a `Schedule`'s fields. A time replaces a rule, and a rule a time."""
    with writing(account.pk) as write:
        reminder = listing.reminder(account, public_id)
        before, was = Schedule.of(reminder), reminder.status
        reminder.text = changes.pop("text", reminder.text)
        reminder.kind = changes.pop("kind", reminder.kind)
        if changes.get("at") or changes.get("cron"):
            changes = {"at": None, "cron": "", **changes}
        schedule = Schedule.checked(**asdict(before) | changes)
        vars(reminder).update(asdict(schedule))
        check(reminder)
        if was == Reminder.Status.DONE:
            if schedule == before:
                raise Refusal("time_passed", _("That reminder has been said. Give it a new time."))
            check_room(account)
        if was == Reminder.Status.PAUSED if paused is None else paused:
            store.halt(reminder, Reminder.Status.PAUSED)
        # An unchanged schedule keeps its next time, which may be due this very moment.
        elif schedule != before or was != Reminder.Status.ACTIVE:
            store.plan(reminder, _first_time(reminder))
            reminder.failures = 0
        store.save(write, reminder)
        return reminder


def end_reminder(account: Account, public_id: UUID) -> None:
    with writing(account.pk) as write:
        store.end(write, [listing.reminder(account, public_id, ended_too=True)])


def snooze(account: Account, request_id: UUID, public_id: UUID, minutes: int) -> tuple[Reminder, bool]:
    """Have a reminder's turn come once more, in place of any snooze of it that is still waiting."""
    with writing(account.pk):
        turn = reading.turn(account, request_id)
        if not turn.by_pippa:
            raise Conflict("not_a_reminder", _("Only a reminder can be snoozed."))
        waiting = turn.reminders_set.filter(status__in=Reminder.STANDING).exclude(public_id=public_id)
        if not account.reminders.filter(public_id=public_id).exists():
            for earlier in waiting:
                end_reminder(account, earlier.public_id)
        return set_reminder(
            account,
            public_id,
            conversation_id=turn.conversation.public_id,
            source=turn,
            kind=Reminder.Kind.ASK if turn.text else Reminder.Kind.SAY,
            text=wording.own_words(turn),
            at=timezone.now() + timedelta(minutes=minutes),
        )


def check(reminder: Reminder) -> None:
    """Tidy its text, and refuse it if it is past a limit."""
    reminder.text = storable(reminder.text).strip()
    if not reminder.text:
        raise Refusal("invalid", _("A reminder needs some words."))
    if reminder.kind not in Reminder.Kind.values:
        raise Refusal("invalid", _("A reminder’s kind is “say” or “ask”."))
    if len(reminder.text) > limits.REMINDER_CHARACTERS:
        raise TooLarge(_("A reminder can hold 10,000 characters at most."))
    asks_again = reminder.cron and reminder.kind == Reminder.Kind.ASK
    if asks_again and Schedule.of(reminder).shortest_gap() < timedelta(minutes=limits.MINUTES_BETWEEN_ASKS):
        raise Refusal("too_often", _("A reminder that Pippa answers can repeat every 15 minutes at most."))


def check_room(account: Account) -> None:
    if listing.standing(account).count() >= limits.REMINDERS:
        raise Conflict("too_many_reminders", _("You can have 200 reminders at most. End one first."))


def _first_time(reminder: Reminder) -> datetime:
    now = timezone.now()
    if first := Schedule.of(reminder).next_after(now - GRACE if reminder.at else now):
        return first
    moment = wording.moment(reminder.at or now, reminder.account.zone)
    raise Refusal("time_passed", _("%(moment)s has passed. Choose a later time.") % {"moment": moment})


def _default_place(account: Account) -> Conversation:
    """Return the conversation that is kept for reminders. A deleted one is followed by the next."""
    ids = (uuid5(account.public_id, f"reminders {number}") for number in count())
    deleted = account.conversations.filter(state=Conversation.State.DELETED)
    free = next(each for each in ids if not deleted.filter(public_id=each).exists())
    return log.create_conversation(account, free, origin_surface=Surface.API, title=_("Reminders"))[0]
