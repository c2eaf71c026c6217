"""Give a turn a new revision when words that its steps quote are withdrawn, so that screens drop them too."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.dispatch import receiver

from conversations.facts import store
from conversations.log import signals
from conversations.log.writing import BATCH_TURNS, Write
from conversations.models import Conversation, Fact, Reminder, Step, Turn
from conversations.reminders.store import reminder_changed
from conversations.tools import references

FEW_NAMES = 10
"""Up to this many are looked for by the database, which saves loading every step."""


@receiver(signals.turns_erased)
def follow_turns(write: Write, turns: Sequence[Turn], **_signal: Any) -> None:
    _announce(write, (turn.copy_key for turn in turns))


@receiver(signals.conversation_deleted)
def follow_conversation(write: Write, conversation: Conversation, **_signal: Any) -> None:
    _announce(write, conversation.turns.values_list("copy_key", flat=True))


@receiver(signals.kept_apart_changed)
def follow_family(write: Write, family: QuerySet[Conversation], **_signal: Any) -> None:
    _announce(write, Turn.objects.filter(conversation__in=family).values_list("copy_key", flat=True))


@receiver(store.fact_changed)
def follow_fact(write: Write, fact: Fact, **_signal: Any) -> None:
    sources = fact.sources.filter(fact__status=Fact.Status.FORGOTTEN).values_list("turn__copy_key", flat=True)
    _announce(write, [fact.public_id, *sources])


@receiver(reminder_changed)
def follow_reminder(write: Write, reminder: Reminder, **_signal: Any) -> None:
    _announce(write, [reminder.public_id])


def _announce(write: Write, names: Iterable[UUID]) -> None:
    """Give a revision to each turn whose steps name any of these copy keys, facts or reminders."""
    # Not a join, which SQLite would begin with the account's turns: there are far more of those.
    own = Turn.objects.filter(pk=OuterRef("turn"), account=write.head.account_id)
    steps = Step.objects.filter(Exists(own), tool__in=references.TOOLS).order_by()
    if not steps.exists():
        return
    changed = set(map(str, names))
    steps = steps.annotate(named=Cast("references", TextField()))
    if len(changed) <= FEW_NAMES:
        steps = steps.filter(reduce(or_, (Q(named__contains=name) for name in changed), Q(pk__in=[])))
    rows = steps.values_list("turn", "named")
    quoting = sorted({turn for turn, named in rows if not changed.isdisjoint(named.split('"'))})
    for first in range(0, len(quoting), BATCH_TURNS):
        Turn.objects.filter(pk__in=quoting[first : first + BATCH_TURNS]).update(revision=write.revision)
