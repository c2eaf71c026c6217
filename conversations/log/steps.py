"""Record a worker's steps: store them, start them, store their results, and pause for consent.

Every write is made under the reply's lease, so a worker that was presumed dead starts nothing.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from conversations.log import attempts, consent, signals
from conversations.log.writing import Write, writing
from conversations.models import Reply, Step, Turn


def add(reply: Reply, steps: Sequence[Step]) -> None:
    """Store one round's calls together, before any of them runs."""
    turn = reply.turn
    with _changing(reply) as write:
        for position, step in enumerate(steps, start=turn.step_count + 1):
            step.turn, step.attempt, step.position = turn, reply.attempt, position
        Step.objects.bulk_create(steps)
        write.change(turn, step_count=steps[-1].position)
        if not (asking := [step for step in steps if step.status == Step.Status.AWAITING_APPROVAL]):
            return
        later = turn.conversation.turns.filter(seq__gt=turn.seq, status=Turn.Status.PENDING)
        if later.filter(initiator=Turn.Initiator.PERSON).exists():
            consent.decline_all(write, turn, Step.Reason.NEXT_MESSAGE)
        else:
            signals.consent_requested.send(Step, write=write, turn=turn, steps=asking)


def start(reply: Reply, steps: Sequence[Step]) -> None:
    """Record that these steps are about to run. After this commit, a change may have happened."""
    with _changing(reply):
        unstarted = _running(steps).filter(started_at=None)
        if unstarted.update(started_at=timezone.now()) != len(steps):
            raise attempts.Superseded


def finish(reply: Reply, step: Step, **values: Any) -> None:
    with _changing(reply) as write:
        _running([step]).update(finished_at=timezone.now(), **values)
        write.change(reply.turn)


def pause(reply: Reply) -> bool:
    """Give up the lease until the person decides. Return False if they already have."""
    turn = reply.turn
    with _changing(reply) as write:
        unfinished = turn.steps.filter(status__in=Step.UNFINISHED).values_list("status", flat=True)
        if set(unfinished) != {Step.Status.AWAITING_APPROVAL}:
            return False
        turn.replies.filter(pk=reply.pk).update(leased_until=None)
        write.change(turn, pause=Turn.Pause.ASKING)
        return True


@contextmanager
def _changing(reply: Reply) -> Iterator[Write]:
    with writing(reply.turn.account_id) as write:
        attempts.append(reply, "", "")
        yield write


def _running(steps: Sequence[Step]) -> QuerySet[Step]:
    return Step.objects.filter(pk__in=[step.pk for step in steps], status=Step.Status.RUNNING)
