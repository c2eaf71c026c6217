"""Decide what becomes of a turn's steps when an attempt ends. Call these inside a write."""

from django.utils import timezone

from conversations.models import Reply, Step, Turn
from conversations.providers import Problem

_OUTAGES = (
    *(problem for problem in Problem if problem.transient),
    *(Problem.BAD_KEY, Problem.NO_CREDIT, Problem.UNKNOWN_MODEL, Problem.NOT_INSTALLED),
)
"""Failures that the steps cannot have caused."""


def carry_over(turn: Turn, attempt: int) -> None:
    """Hand the steps of `attempt` to the next one. One that was cut off runs again only if it only reads."""
    if turn.step_count:
        _mark_unknown(turn, Step.Reason.INTERRUPTED)
        turn.steps.filter(status=Step.Status.RUNNING).update(started_at=None)
        turn.steps.filter(attempt=attempt).update(attempt=attempt + 1)


def carry_over_after_outage(turn: Turn) -> None:
    """Let Retry go on from the steps that a provider's failure left. Any other retry begins afresh."""
    failed = turn.replies.filter(attempt=turn.attempt, status=Reply.Status.FAILED, error_code__in=_OUTAGES)
    if turn.step_count and failed.exists():
        carry_over(turn, turn.attempt)


def close(turn: Turn, reason: Step.Reason) -> None:
    """End the steps of a turn that has ended before them."""
    if turn.step_count:
        _mark_unknown(turn, reason)
        ended = {"reason": reason, "finished_at": timezone.now()}
        turn.steps.filter(status=Step.Status.RUNNING).update(status=Step.Status.FAILED, **ended)
        turn.steps.filter(status=Step.Status.AWAITING_APPROVAL).update(status=Step.Status.DECLINED, **ended)


def text_before(turn: Turn, attempt: int) -> str:
    """Return what the model wrote in the rounds that `attempt` goes on from."""
    if not turn.step_count:
        return ""
    messages = turn.steps.filter(attempt=attempt).values_list("message", flat=True)
    return "\n\n".join(text for message in messages if (text := message.get("text", "").strip()))


def _mark_unknown(turn: Turn, reason: Step.Reason) -> None:
    cut_off = turn.steps.filter(status=Step.Status.RUNNING, changes=True).exclude(started_at=None)
    cut_off.update(status=Step.Status.UNKNOWN, reason=reason, finished_at=timezone.now())
