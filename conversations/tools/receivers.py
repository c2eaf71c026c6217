"""Give a turn a new revision when words that its steps quote are withdrawn, so that screens drop them too."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import receiver

from conversations.facts import store
from conversations.log import signals
from conversations.log.writing import BATCH_TURNS, Write
from conversations.models import Conversation, Fact, Step, Turn
from conversations.tools import references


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


def _announce(write: Write, names: Iterable[UUID]) -> None:
    """`names` are the copy keys of turns and the ids of facts. They are read only if any step quotes."""
    # Not a join, which SQLite would begin with the account's turns: there are far more of those.
    own = Turn.objects.filter(pk=OuterRef("turn"), account=write.head.account_id)
    steps = Step.objects.filter(Exists(own), tool__in=references.TOOLS)
    if not (rows := list(steps.order_by().values_list("turn", "references"))):
        return
    changed = set(names)
    quoting = sorted({turn for turn, stored in rows if not changed.isdisjoint(_names(stored))})
    for first in range(0, len(quoting), BATCH_TURNS):
        Turn.objects.filter(pk__in=quoting[first : first + BATCH_TURNS]).update(revision=write.revision)


def _names(stored: Any) -> Iterable[UUID]:
    for each in references.parsed(stored):
        yield from each.facts if isinstance(each, references.Facts) else [each.copy_key]
