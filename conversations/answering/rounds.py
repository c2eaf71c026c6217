"""The rounds of one reply: the model calls tools, they run, and the model is asked again with the results.

All that a round depends on is in the log, so any worker can go on from any point.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from conversations.answering import step_messages, step_planning, step_runner
from conversations.answering.reply_writer import ReplyWriter
from conversations.llm.budget import Budget
from conversations.llm.erasure_watch import ErasureWatch
from conversations.log import attempts
from conversations.log import steps as step_log
from conversations.memory.prompt import Prompt
from conversations.memory.toolset import Toolset
from conversations.models import Step, Turn
from conversations.providers import End, ToolCall
from conversations.tools import offer, registry
from conversations.tools.base import Context, EngineCall, Tool
from pippa.base.text import storable

MOST_ROUNDS = 10
MOST_CALLS = 16
"""In one round. The model is not shown the rest, so it can make them in the next."""
MOST_SAME_CALLS = 3
"""A model that has made each of a round's calls this often is going in circles."""
TOOL_SECONDS = 600
"""For all of a reply's calls, added up. Waiting for consent does not count."""
SHARE = 0.35
"""Of the budget: what the history gives up for the calls and their results, if they need it."""
LEAST_RESULT, LARGEST_RESULT = 100, 8000

Builder = Callable[[Turn, Budget, Toolset], Prompt]


@dataclass(frozen=True)
class _Start:
    """A prompt up to the question, and what it was built from."""

    inputs: tuple[Builder, Budget, Toolset]
    watch: ErasureWatch
    prompt: Prompt


class Rounds:
    def __init__(self, writer: ReplyWriter, budget: Budget) -> None:
        self._writer, self._turn, self._budget = writer, writer.reply.turn, budget
        self._latest: _Start | None = None
        self._reusable: _Start | None = None
        self._engine_calls: list[EngineCall] = []
        self._planned_with_tools: bool | None = None
        self._ignores_limit = False
        self._load()

    def run_steps(self, budget: Budget) -> bool:
        """Run whatever can run. Return False if the turn has paused, and this worker is done with it."""
        self._budget = budget
        self._add_engine_steps()
        while not all(step.finished for step in self.steps):
            if ready := [step for step in self.steps if step.status == Step.Status.RUNNING]:
                self._run(step_runner.next_batch(ready))
            elif step_log.pause(self._writer.reply):
                return False
            self._load()
        return True

    def prompt(self, builder: Builder, budget: Budget, watch: ErasureWatch) -> Prompt:
        """Build the next request. Its start stays as it was in the last round if it can, so caches hit."""
        has_tools = offer.takes_tools(budget) and not self._ignores_limit
        toolset = offer.within_budget(list(self._tools.values()) if has_tools else [], budget)
        if not self.steps:
            return self._start(builder, budget, toolset, watch)
        entries = step_messages.read(self._turn, self.steps)
        roomy = replace(toolset, reserved=int(budget.total * SHARE))
        start = self._reused(builder, budget, toolset)
        if start is None or budget.total - start.tokens < min(step_messages.wanted(entries), roomy.reserved):
            start = self._reused(builder, budget, roomy) or self._start(builder, budget, roomy, watch)
        start = replace(start, may_call=not self.at_limit)
        return step_messages.appended(start, entries, must_answer=self.at_limit)

    def add(self, built: Prompt, calls: Sequence[ToolCall], end: End) -> None:
        """Store a round's calls. If the model was told to make none, offer it no tools from here on."""
        if not built.may_call:
            self._ignores_limit = True
            return
        offered = {spec.name: self._tools[spec.name] for spec in built.toolset.specs}
        cut_off = end.cut_off and len(calls) <= MOST_CALLS
        steps = self._plan(calls[:MOST_CALLS], offered, self._round + 1, cut_off=cut_off)
        steps[0].message |= {
            "text": storable(self._writer.round_text),
            "prompt_tokens": end.prompt_tokens,
            "reply_tokens": end.reply_tokens,
        }
        self._writer.next_round()
        self._reusable = self._latest
        self._store(steps)

    @property
    def at_limit(self) -> bool:
        """Whether the model must answer with what it has."""
        return self._round >= MOST_ROUNDS or self._is_out_of_time or self._is_looping

    def total(self, count: str, last: int | None) -> int | None:
        """Add up `prompt_tokens` or `reply_tokens` over the rounds."""
        counts = [
            each for each in (last, *(step.message.get(count) for step in self.steps)) if each is not None
        ]
        return sum(counts) if counts else None

    def _load(self) -> None:
        every = list(self._turn.steps.all()) if self._turn.step_count else []
        self.steps = [step for step in every if step.attempt == self._writer.reply.attempt]
        self._replaced = [step for step in every if step not in self.steps]

    @cached_property
    def _tools(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in offer.available(Context(self._turn, self._budget))}

    @property
    def _round(self) -> int:
        return self.steps[-1].round if self.steps else 0

    @property
    def _is_out_of_time(self) -> bool:
        spans = (
            step.finished_at - step.started_at for step in self.steps if step.finished_at and step.started_at
        )
        return sum(span.total_seconds() for span in spans) >= TOOL_SECONDS

    @property
    def _is_looping(self) -> bool:
        last = [step for step in self.steps if step.round == self._round]
        return self._round > 0 and all(
            len({each.round for each in self.steps if step_planning.is_same_call(step, each)})
            >= MOST_SAME_CALLS
            for step in last
        )

    def _add_engine_steps(self) -> None:
        """Store the engine's own calls, before the model is asked, or once its server has refused tools."""
        has_tools = offer.takes_tools(self._budget)
        if self._round or has_tools == self._planned_with_tools:
            return
        self._planned_with_tools = has_tools
        self._engine_calls = registry.engine_calls(
            Context(self._turn, self._budget), model_has_tools=has_tools
        )
        calls = [
            ToolCall("", call.tool.name, json.dumps(call.arguments, ensure_ascii=False))
            for call in self._engine_calls
        ]
        stored = {(step.tool, step.arguments) for step in self.steps}
        if calls := [call for call in calls if (call.name, call.arguments) not in stored]:
            self._store(self._plan(calls, self._engine_tools, 0))

    @property
    def _engine_tools(self) -> dict[str, Tool]:
        return {call.tool.name: call.tool for call in self._engine_calls}

    def _plan(
        self, calls: Sequence[ToolCall], tools: dict[str, Tool], number: int, *, cut_off: bool = False
    ) -> list[Step]:
        context = Context(self._turn, self._budget, self.steps)
        with attempts.renewing_lease(self._writer.reply):
            steps = step_planning.plan(calls, tools, context, self._replaced, cut_off=cut_off)
        for step in steps:
            step.round = number
        return steps

    def _store(self, steps: list[Step]) -> None:
        self._writer.say("thinking")
        step_log.add(self._writer.reply, steps)
        self._load()

    def _run(self, batch: list[Step]) -> None:
        with attempts.renewing_lease(self._writer.reply):
            tools = self._tools if self._round else self._tools | self._engine_tools
        for step in batch:
            if error := self._obstacle(step, tools.get(step.tool)):
                step_log.finish(self._writer.reply, step, status=Step.Status.FAILED, result=error)
                return
        earlier = [step for step in self.steps if step.round < self._round]
        room = int(self._budget.total * SHARE * 2 / 3) // (len(self.steps) - len(earlier))
        context = Context(self._turn, self._budget, earlier, min(max(room, LEAST_RESULT), LARGEST_RESULT))
        step_runner.run(self._writer, batch, tools, context)
        self._writer.note_progress()

    def _obstacle(self, step: Step, tool: Tool | None) -> str:
        # A step can wait for a day, and the owner or a server can change its tool meanwhile.
        if tool is None or (tool.changes and not step.changes):
            return "This tool is no longer available, so the call was not run."
        return "The time for tools is used up, so the call was not run." if self._is_out_of_time else ""

    def _start(self, builder: Builder, budget: Budget, toolset: Toolset, watch: ErasureWatch) -> Prompt:
        self._latest = _Start((builder, budget, toolset), watch, builder(self._turn, budget, toolset))
        return self._latest.prompt

    def _reused(self, builder: Builder, budget: Budget, toolset: Toolset) -> Prompt | None:
        kept = self._reusable
        if kept is None or kept.inputs != (builder, budget, toolset) or kept.watch.is_stale():
            return None
        return kept.prompt
