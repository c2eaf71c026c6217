"""Keep reminders in step with the log: end them with their turns, and pause those that keep failing."""

import sqlite3
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from conversations import limits
from conversations.log import own_turns, signals
from conversations.log.writing import Write, writing
from conversations.models import Conversation, Reminder, Turn
from conversations.reminders import store

PAUSED_NOTICE = "reminder_paused"


@receiver(signals.turns_erased)
def end_with_turns(write: Write, turns: Sequence[Turn], **_signal: Any) -> None:
    """End those that were set in these turns, and those that had nothing left to say after them."""
    finished = Q(pk__in=[turn.reminder_id for turn in turns if turn.reminder_id], status=Reminder.Status.DONE)
    store.end(write, Reminder.objects.filter(Q(source__in=turns) | finished))


@receiver(signals.conversation_deleted)
def end_with_conversation(write: Write, conversation: Conversation, **_signal: Any) -> None:
    store.end(write, conversation.reminders.all())


@receiver(signals.turns_changed)
def count_failures(turns: Sequence[Turn], **_signal: Any) -> None:
    turn = turns[-1]
    if not turn.reminder_id or turn.status not in (Turn.Status.FAILED, Turn.Status.ANSWERED):
        return
    active = Reminder.objects.filter(status=Reminder.Status.ACTIVE, conversation=turn.conversation_id)
    if (reminder := active.filter(pk=turn.reminder_id, kind=Reminder.Kind.ASK).first()) is None:
        return
    # Counted from the turns, so that hearing of one twice counts it once. An edit starts afresh.
    since_edit = reminder.turns.filter(conversation=turn.conversation_id, created_at__gte=reminder.changed_at)
    ended = since_edit.filter(status__in=[Turn.Status.FAILED, Turn.Status.ANSWERED]).order_by("-seq")
    outcomes = ended.values_list("status", flat=True)[: limits.REMINDER_FAILURES]
    reminder.failures = len(list(takewhile(lambda status: status == Turn.Status.FAILED, outcomes)))
    reminder.save(update_fields=["failures"])
    if reminder.failures == limits.REMINDER_FAILURES:
        with writing(turn.account_id) as write:
            store.halt(reminder, Reminder.Status.PAUSED)
            store.save(write, reminder)
            own_turns.add_notice(turn, PAUSED_NOTICE)


@receiver(signals.erasing_in_copy)
def end_in_copy(copy: sqlite3.Connection, tables: set[str], scripts: list[str], **_signal: Any) -> None:
    if Reminder._meta.db_table not in tables:
        return
    copy.execute("""
        CREATE TEMP TABLE reminders AS
            SELECT old.id FROM main.conversations_reminder old
            JOIN live.conversations_reminder new USING (account_id, public_id)
            WHERE new.status = 'ended' AND old.status != 'ended'
    """)
    scripts.append("""
        UPDATE conversations_reminder
            SET status = 'ended', text = '', cron = '', at = NULL, starts_at = NULL, next_at = NULL,
                planned_at = NULL
            WHERE id IN reminders;
    """)
