"""Allow or decline the steps that await consent, and let their turn go on."""

from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from conversations import reading
from conversations.log.writing import Write, writing
from conversations.models import Conversation, Step, Turn
from conversations.workers import dispatch
from pippa.accounts.models import Account
from pippa.base.prepared import prepared

LONGEST_WAIT = timedelta(days=1)


def decide_step(account: Account, request_id: UUID, step_id: UUID, *, approved: bool) -> Turn:
    """Answer a request for consent. The first answer stands, and any later one changes nothing."""
    with writing(account.pk) as write:
        turn = reading.turn(account, request_id)
        step = reading.step(turn, step_id)
        if step.status != Step.Status.AWAITING_APPROVAL:
            return turn
        now, decided = timezone.now(), turn.steps.filter(pk=step.pk)
        if now - step.created_at > LONGEST_WAIT:
            decided.update(status=Step.Status.DECLINED, reason=Step.Reason.EXPIRED, finished_at=now)
        elif approved:
            decided.update(status=Step.Status.RUNNING, reason="", approved_at=now)
        else:
            decided.update(status=Step.Status.DECLINED, reason=Step.Reason.PERSON, finished_at=now)
        _go_on(write, turn)
        return turn


def decline_for_next_message(write: Write, conversation: Conversation) -> None:
    # A turn is pending again, with its steps, if its worker died before it could pause.
    for turn in _unfinished_with_steps(conversation.pk):
        decline_all(write, turn, Step.Reason.NEXT_MESSAGE)


@prepared
def _unfinished_with_steps(conversation_id: int) -> QuerySet[Turn]:
    return Turn.objects.filter(conversation=conversation_id, status__in=Turn.UNFINISHED, step_count__gt=0)


def decline_expired() -> None:
    expired = Turn.objects.filter(
        status=Turn.Status.ANSWERING,
        steps__status=Step.Status.AWAITING_APPROVAL,
        steps__created_at__lt=timezone.now() - LONGEST_WAIT,
    )
    for pk, account_id in set(expired.values_list("pk", "account_id")):
        with writing(account_id) as write:
            if turn := expired.filter(pk=pk).first():
                decline_all(write, turn, Step.Reason.EXPIRED)


def decline_all(write: Write, turn: Turn, reason: Step.Reason) -> None:
    waiting = turn.steps.filter(status=Step.Status.AWAITING_APPROVAL)
    if waiting.update(status=Step.Status.DECLINED, reason=reason, finished_at=timezone.now()):
        _go_on(write, turn)


def _go_on(write: Write, turn: Turn) -> None:
    """Queue a paused turn. One that is not paused has a worker, which will see the change."""
    write.change(turn, pause=Turn.Pause.READY if turn.pause else "")
    dispatch.notify_answer(turn.conversation_id)
