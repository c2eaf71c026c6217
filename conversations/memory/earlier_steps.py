"""Write the short lines that stand for a turn's steps in later prompts.

They hold no result: an answer says what mattered in one, and text from outside must not outlive its reply.
"""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import F, Q

from conversations.models import Step, Turn
from conversations.models.steps import RECALL_PAGES
from pippa.base.text import one_line

MOST_LINES = 12
LONGEST_ARGUMENTS = 160

_OUTCOMES: dict[str, str] = {
    Step.Status.DONE: "done",
    Step.Status.FAILED: "failed",
    Step.Status.DECLINED: "declined, so not run",
    Step.Status.UNKNOWN: "cut off, so whether it took effect is unknown",
}


def lines(turn_ids: Sequence[int]) -> dict[int, list[str]]:
    """Describe the steps of each answer on show, and whatever the turn's other attempts may have changed."""
    if not turn_ids:
        return {}
    under_way = Q(turn__status__in=Turn.UNFINISHED, attempt=F("turn__attempt"))
    shown = Q(attempt=F("turn__reply__attempt")) | Q(changes=True, started_at__isnull=False)
    steps = Step.objects.filter(shown, turn__in=turn_ids, status__in=_OUTCOMES).exclude(under_way)
    found = defaultdict(list)
    for step in steps.exclude(tool=RECALL_PAGES).only("turn", "tool", "arguments", "status", "changes"):
        found[step.turn_id].append(step)
    return {turn_id: [_line(step) for step in _weightiest(steps)] for turn_id, steps in found.items()}


def _weightiest(steps: list[Step]) -> list[Step]:
    kept = sorted(steps, key=lambda step: not step.changes)[:MOST_LINES]
    return [step for step in steps if step in kept]


def _line(step: Step) -> str:
    arguments = one_line(step.arguments_text(), LONGEST_ARGUMENTS)
    return f"For this message, Pippa called {step.tool} {arguments}: {_OUTCOMES[step.status]}"
