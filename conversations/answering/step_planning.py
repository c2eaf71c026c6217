"""Turn a round's calls into steps: each ready to run, awaiting consent, or refused with an error."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone

from conversations.models import Step
from conversations.models.steps import LONGEST_TOOL_NAME, parse_arguments
from conversations.providers import ToolCall
from conversations.tools import arguments
from conversations.tools.base import Context, Tool
from pippa.base.text import one_line, storable


def plan(
    calls: Sequence[ToolCall],
    tools: Mapping[str, Tool],
    context: Context,
    replaced: Sequence[Step],
    *,
    cut_off: bool = False,
) -> list[Step]:
    """Return unsaved steps. `replaced` are those of the turn's attempts that this one did not go on from."""
    planned: list[Step] = []
    for call in calls:
        tool = tools.get(call.name)
        step = Step(
            tool=one_line(call.name, LONGEST_TOOL_NAME),
            arguments=storable(call.arguments),
            changes=bool(tool and tool.changes),
            outside=bool(tool and tool.outside),
            message={"id": call.id, "state": call.state},
        )
        if cut_off and call is calls[-1]:
            _fail(step, "The call was cut off by the limit on your reply's length, so it was not run.")
        elif tool is None:
            _fail(step, f"There is no tool named {step.tool!r}.")
        else:
            _check(step, tool, context, [*context.steps, *planned], replaced)
        planned.append(step)
    return planned


def is_same_call(step: Step, other: Step) -> bool:
    return step.tool == other.tool and step.parsed_arguments == other.parsed_arguments


def _check(step: Step, tool: Tool, context: Context, earlier: list[Step], replaced: Sequence[Step]) -> None:
    if (given := parse_arguments(step.arguments)) is None:
        _fail(step, "The arguments are not a valid JSON object, so the call was not run.")
    elif complaint := arguments.complaint(tool, given):
        _fail(step, complaint)
    elif reason := _reason_to_ask(step, tool, context, earlier, replaced):
        declined = [each for each in earlier if each.status == Step.Status.DECLINED]
        if context.turn.by_pippa:
            _fail(step, "This call needs the user's consent, and they are not here. It was not run.")
        elif before := next((each for each in declined if is_same_call(step, each)), None):
            _end(step, status=Step.Status.DECLINED, reason=before.reason)
        else:
            step.status, step.reason = Step.Status.AWAITING_APPROVAL, reason


def _reason_to_ask(
    step: Step, tool: Tool, context: Context, earlier: list[Step], replaced: Sequence[Step]
) -> Step.Reason | None:
    if tool.changes and _may_repeat(step, earlier, replaced):
        return Step.Reason.REPEAT
    if tool.outside and context.turn.conversation.private:
        return Step.Reason.PRIVATE
    if tool.changes and not tool.outside and any(each.has_read_outside for each in earlier):
        return Step.Reason.READ_OUTSIDE
    return Step.Reason.TOOL_ASKS if tool.needs_consent(context, step.parsed_arguments) else None


def _may_repeat(step: Step, earlier: Sequence[Step], replaced: Sequence[Step]) -> bool:
    """Say whether the change may have been made in this turn.

    A model that has seen no result for it may word the same change differently, so then any call counts.
    """
    unseen = [*replaced, *(each for each in earlier if each.status == Step.Status.UNKNOWN)]
    return any(each.tool == step.tool and each.started_at for each in unseen) or any(
        is_same_call(step, each) and (each.started_at or not each.finished) for each in earlier
    )


def _fail(step: Step, error: str) -> None:
    _end(step, status=Step.Status.FAILED, result=error)


def _end(step: Step, **values: Any) -> None:
    for name, value in {**values, "finished_at": timezone.now()}.items():
        setattr(step, name, value)
