"""Record a worker's attempt at a turn: claim it, append text, then finish, fail or requeue it.

Every write names its attempt, so a worker that was presumed dead changes nothing.
"""

from contextlib import AbstractContextManager
from itertools import takewhile
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from conversations import reading
from conversations.log import appending, privacy, signals, unfinished_steps
from conversations.log.writing import Write, announce, writing
from conversations.models import Conversation, Reply, Step, Turn
from conversations.providers import Problem
from conversations.workers import dispatch, jobs, leases, wakeups
from pippa.base.prepared import first, prepared

MAX_ABANDONED = 20
"""A turn fails after this many abandoned attempts in a row, since it may be what crashes its workers."""
MAX_MARKED_REFUSED = 20
_WITH_WORKER = (Turn.Status.ANSWERING, "")


class Superseded(Exception):
    """This attempt was cancelled, erased, or abandoned after its lease expired."""


def claim(conversation_id: int) -> Reply | None:
    """Claim a turn that is ready to go on, or the oldest pending one, unless a worker has another."""
    if (turn := _claimable(conversation_id)) is None:
        return None
    with writing(turn.account_id) as write:
        if (turn := _claimable(conversation_id)) is None:
            return None
        if turn.conversation.state != Conversation.State.OPEN:
            return None
        privacy.follow_model(write, turn.conversation)
        return _resume(write, turn) if turn.pause else _begin(write, turn, turn.attempt)


def _claimable(conversation_id: int) -> Turn | None:
    turn = first(_next_unfinished(conversation_id))
    if turn is None or (turn.status, turn.pause) == _WITH_WORKER or turn.awaits_transcript:
        return None
    claimable: Turn = turn
    return claimable


@prepared
def _next_unfinished(conversation_id: int) -> QuerySet[Turn, Any]:
    # In a query of their own, the keys come from one index. SQLite would otherwise walk the conversation.
    unfinished = Turn.objects.filter(conversation_id=conversation_id, status__in=Turn.UNFINISHED).values("pk")
    # "answering" sorts before "pending", and a turn with a worker before a paused one.
    return (
        Turn.objects.filter(pk__in=unfinished)
        .exclude(pause=Turn.Pause.ASKING)
        .annotate(awaits_transcript=reading.awaits_transcript())
        .select_related("conversation__account")
        .order_by("status", "pause", "seq")[:1]
    )


def is_current(reply: Reply) -> bool:
    return Reply.Status.ANSWERING in _status(reply.pk)


@prepared
def _status(reply_id: int) -> QuerySet[Reply, str]:
    return Reply.objects.filter(pk=reply_id).values_list("status", flat=True)


def renewing_lease(reply: Reply) -> AbstractContextManager[None]:
    """Keep renewing the lease during work that writes nothing."""
    return leases.renewing(_while_current(reply).exclude(leased_until=None))


def append(reply: Reply, text: str, reasoning: str, **values: Any) -> None:
    """Add to the attempt, renew its lease and wake its readers."""
    if not appending.append(reply, text, reasoning, values):
        raise Superseded
    announce(wakeups.turn_topic(reply.turn_id))


def finish(reply: Reply, **values: Any) -> None:
    with writing(reply.turn.account_id) as write:
        _close(reply, Reply.Status.ANSWERED, **values)
        settle(write, reply.turn, Turn.Status.ANSWERED)


def fail(reply: Reply, code: str, detail: str = "") -> None:
    with writing(reply.turn.account_id) as write:
        _close(reply, Reply.Status.FAILED, error_code=code, error_detail=detail)
        settle(write, reply.turn, Turn.Status.FAILED)


def mark_refused_before(turn: Turn) -> None:
    """Mark as refused the failed turns just before `turn`, which a filter let through only without them."""
    with writing(turn.account_id) as write:
        before = turn.conversation.turns.filter(seq__lt=turn.seq).order_by("-seq")[:MAX_MARKED_REFUSED]
        for failed in takewhile(lambda each: each.status == Turn.Status.FAILED, before):
            unmarked = failed.replies.filter(pk=failed.reply_id or 0).exclude(
                error_code=Problem.CONTENT_REFUSED
            )
            if unmarked.update(error_code=Problem.CONTENT_REFUSED):
                write.change(failed)
                signals.send_turns_changed([failed])


def restart(reply: Reply) -> Reply:
    """Start over in a new attempt, because an attempt's text only ever grows."""
    with writing(reply.turn.account_id) as write:
        _close(reply, Reply.Status.ABANDONED)
        unfinished_steps.carry_over(reply.turn, reply.attempt)
        return _begin(write, reply.turn, reply.attempt + 1)


def requeue(reply: Reply) -> None:
    """Put the turn back in the queue, because its worker has stopped or is about to."""
    turn = reply.turn
    with writing(turn.account_id) as write:
        turn.refresh_from_db(fields=["step_count"])
        recent = turn.replies.filter(attempt__gt=reply.attempt - MAX_ABANDONED, status=Reply.Status.ABANDONED)
        if recent.count() >= MAX_ABANDONED - 1:
            fail(reply, "worker_lost")
            return
        _close(reply, Reply.Status.ABANDONED)
        unfinished_steps.carry_over(turn, reply.attempt)
        write.change(turn, status=Turn.Status.PENDING, attempt=reply.attempt + 1, reply=None)
        dispatch.notify_answer(turn.conversation_id)


def settle(write: Write, turn: Turn, outcome: Turn.Status) -> None:
    """End the turn. A successful reply is replaced only by a newer successful one."""
    replies = turn.replies.order_by("-attempt")
    good = replies.filter(status=Reply.Status.ANSWERED).first()
    shown = good or replies.exclude(status=Reply.Status.ABANDONED).first()
    stopped = outcome == Turn.Status.CANCELLED
    unfinished_steps.close(turn, Step.Reason.STOPPED if stopped else Step.Reason.INTERRUPTED)
    write.change(turn, status=Turn.Status.ANSWERED if good else outcome, reply=shown, pause="")
    signals.send_turns_changed([turn])
    if outcome != Turn.Status.CANCELLED:
        signals.answer_ended.send(Turn, write=write, turn=turn)
    if Conversation.objects.filter(pk=turn.conversation_id, title="").exists():
        jobs.request("title", turn.conversation_id)


def _begin(write: Write, turn: Turn, attempt: int) -> Reply:
    text = unfinished_steps.text_before(turn, attempt)
    reply = turn.replies.create(attempt=attempt, leased_until=leases.end(), text=text)
    write.change(turn, status=Turn.Status.ANSWERING, attempt=attempt, reply=reply)
    return reply


def _resume(write: Write, turn: Turn) -> Reply:
    turn.replies.filter(attempt=turn.attempt).update(leased_until=leases.end())
    write.change(turn, pause="")
    return turn.replies.get(attempt=turn.attempt)


def _close(reply: Reply, status: Reply.Status, **values: Any) -> None:
    if not _while_current(reply).update(status=status, finished_at=timezone.now(), **values):
        raise Superseded


def _while_current(reply: Reply) -> QuerySet[Reply]:
    return Reply.objects.filter(pk=reply.pk, status=Reply.Status.ANSWERING)
