"""Mark the turns in which Pippa has said something, until a screen reports that it has shown them.

Only what happens here and now is marked, so imports, forks and upgrades mark nothing.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from conversations import reading
from conversations.log import signals, versions
from conversations.log.writing import Write, writing
from conversations.models import Conversation, Turn
from pippa.accounts.models import Account


def mark_seen(account: Account, request_id: UUID, *, earlier_too: bool = True) -> Conversation:
    """Clear the mark of this turn, by default with those before it, and return its conversation."""
    turn = reading.turn(account, request_id, erased_too=True)
    reading.refuse_if_deleted(turn.conversation)
    marked = turn.conversation.turns.unseen().filter(Q(seq__lte=turn.seq) if earlier_too else Q(pk=turn.pk))
    if marked.exists():
        with writing(account.pk) as write:
            marked.update(unseen_since=None)
            _update_conversation(write, turn.conversation_id)
            versions.show_unseen(write, turn.conversation)
        turn.conversation.refresh_from_db()
    return turn.conversation


@receiver([signals.answer_ended, signals.consent_requested])
def _mark(write: Write, turn: Turn, **kwargs: Any) -> None:
    # The person has moved on from an answer in a version that they have left.
    wanted = Q() if turn.by_pippa else Q(conversation__superseded=False)
    if Turn.objects.filter(wanted, pk=turn.pk).update(unseen_since=timezone.now()):
        Conversation.objects.filter(pk=turn.conversation_id, unseen=False).update(
            unseen=True, revision=write.revision
        )


@receiver(signals.reminder_fired)
def _mark_reminder(write: Write, turn: Turn, **kwargs: Any) -> None:
    # One that asks a question is marked when its answer ends.
    if turn.finished:
        _mark(write, turn)


@receiver(signals.turns_erased)
def _unmark(write: Write, turns: Sequence[Turn], **kwargs: Any) -> None:
    if Turn.objects.unseen().filter(pk__in=[turn.pk for turn in turns]).update(unseen_since=None):
        _update_conversation(write, turns[0].conversation_id)


def _update_conversation(write: Write, conversation_id: int) -> None:
    if not Turn.objects.unseen().filter(conversation_id=conversation_id).exists():
        Conversation.objects.filter(pk=conversation_id).update(unseen=False, revision=write.revision)
