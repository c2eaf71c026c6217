"""The queue of messages that are waiting to be read for facts."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from conversations.facts import listing
from conversations.models import Conversation, FactReading, Turn
from conversations.reading import content_refused
from conversations.workers import jobs

JOB = "facts"
BATCH_MESSAGES = 12
BATCH_TOKENS = 4000
TRIES = 4
"""After this many unusable replies a message is postponed, until the model has managed another."""
MOST_TRIES = 8
"""After this many, it is read only if the person asks for that."""


def readable(account_id: int) -> QuerySet[Turn]:
    """Return the turns whose words may be sent to a model to learn from."""
    return (
        Turn.objects.filter(
            account=account_id, conversation__state=Conversation.State.OPEN, conversation__kept_apart=False
        )
        .filter(initiator=Turn.Initiator.PERSON)
        .exclude(text="")
        .exclude(content_refused())
        .exclude(Exists(listing.forgotten_sources().filter(turn=OuterRef("pk"))))
    )


def add(account_id: int, copy_keys: Sequence[UUID], *, history: bool = False, delay: float = 0) -> None:
    FactReading.objects.bulk_create(
        [FactReading(account_id=account_id, copy_key=key, history=history) for key in copy_keys],
        ignore_conflicts=True,
    )
    wake(account_id, delay)


def wake(account_id: int, delay: float = 0) -> None:
    """Run the job within `delay` seconds, even if an earlier message has it backing off."""
    jobs.request_by(JOB, account_id, timezone.now() + timedelta(seconds=delay))


def waiting(account_id: int) -> QuerySet[FactReading]:
    return FactReading.objects.filter(account=account_id, state=FactReading.State.WAITING)


def next_batch(account_id: int) -> list[FactReading]:
    """Choose new messages before history. Those of a failed request come last, and each by itself."""
    untried = waiting(account_id).filter(tried_at=None).order_by("pk")
    return (
        list(untried.filter(history=False)[:BATCH_MESSAGES])
        or list(untried.filter(history=True)[:BATCH_MESSAGES])
        or list(waiting(account_id).order_by("tried_at", "pk")[:1])
    )


def mark_done(account_id: int, copy_keys: Sequence[UUID]) -> None:
    FactReading.objects.bulk_create(
        [
            FactReading(account_id=account_id, copy_key=key, state=FactReading.State.DONE)
            for key in {*copy_keys}
        ],
        update_conflicts=True,
        unique_fields=["account", "copy_key"],
        update_fields=["state"],
    )


def mark_failed(account_id: int, copy_keys: Sequence[UUID], *, unusable: bool) -> None:
    """Move them to the back. A model that is out of reach uses up none of their tries."""
    failed = waiting(account_id).filter(copy_key__in=copy_keys)
    failed.update(tried_at=timezone.now(), failures=F("failures") + int(unusable))
    if unusable:
        failed.filter(failures__gte=TRIES).update(state=FactReading.State.POSTPONED)


def resume_postponed(account_id: int) -> None:
    postponed = FactReading.objects.filter(account=account_id, state=FactReading.State.POSTPONED)
    postponed.filter(failures__lt=MOST_TRIES).update(state=FactReading.State.WAITING)
