"""Fire due reminders, erase expired temporary conversations, and requeue work that was lost."""

from contextlib import suppress
from dataclasses import dataclass

from django.utils import timezone

from conversations.log import attempts, consent, temporary
from conversations.log.writing import writing
from conversations.memory import turn_cache
from conversations.models import Reply, Turn
from conversations.reminders import firing
from conversations.workers import dispatch, jobs


@dataclass(frozen=True)
class Swept:
    recovered_turns: int
    waiting_conversations: set[int]
    job_kinds: set[str]


def sweep() -> Swept:
    firing.fire_due()
    recovered = _recover_expired_leases()
    consent.decline_expired()
    temporary.erase_expired()
    turn_cache.drop_expired()
    turns = Turn.objects.values_list("conversation_id", flat=True)
    waiting = set(turns.filter(status=Turn.Status.PENDING).distinct())
    waiting |= set(turns.filter(status=Turn.Status.ANSWERING, pause=Turn.Pause.READY))
    waiting -= set(turns.filter(status=Turn.Status.ANSWERING, pause=""))
    for conversation_id in waiting:
        dispatch.notify_answer(conversation_id)
    kinds = set(jobs.due().values_list("kind", flat=True).distinct())
    for kind in kinds:
        dispatch.notify_jobs(kind)
    return Swept(recovered, waiting, kinds)


def _recover_expired_leases() -> int:
    expired = Reply.objects.filter(status=Reply.Status.ANSWERING, leased_until__lt=timezone.now())
    recovered = 0
    for reply in expired.select_related("turn"):
        with suppress(attempts.Superseded), writing(reply.turn.account_id):
            if expired.filter(pk=reply.pk).exists():
                attempts.requeue(reply)
                recovered += 1
    return recovered
