"""Run stored steps, and store each result as it comes."""

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import takewhile
from queue import Empty, SimpleQueue
from typing import Any

from django.db import connection

from conversations.answering.reply_writer import LOOK_SECONDS, ReplyWriter
from conversations.answering.step_pages import StepPages
from conversations.log import attempts, steps
from conversations.models import Step
from conversations.tools import base, results
from conversations.tools.base import Context, KeptPage, OutcomeUnknown, Tool, ToolError
from pippa.errors import DATABASE_TROUBLE

logger = logging.getLogger(__name__)

Outcome = dict[str, Any]
"""The fields of a step that has ended."""


def next_batch(ready: Sequence[Step]) -> list[Step]:
    """Return the steps to run together: those that only read, or one that changes, so that order holds."""
    return list(takewhile(lambda step: not step.changes, ready)) or [ready[0]]


def run(writer: ReplyWriter, batch: Sequence[Step], tools: Mapping[str, Tool], context: Context) -> None:
    context = replace(context, stopped=threading.Event())
    stored = sum(context.turn.steps.values_list("picture_count", flat=True))
    call = partial(
        _call, context=context, most_pictures=max(results.PICTURES_IN_A_TURN - stored, 0) // len(batch)
    )
    finished: SimpleQueue[tuple[Step, Outcome, KeptPage | None]] = SimpleQueue()
    pages = StepPages(writer, context.room)

    def call_on_thread(step: Step) -> None:
        try:
            finished.put((step, *call(tools[step.tool], step)))
        finally:
            connection.close()

    def finish(step: Step, outcome: Outcome, page: KeptPage | None) -> None:
        if not (page and pages.keep(step, page)):
            steps.finish(writer.reply, step, **outcome)

    writer.tick()
    steps.start(writer.reply, batch)
    deadline = time.monotonic() + base.STEP_SECONDS
    waiting = [step for step in batch if step.outside]
    try:
        for step in waiting:
            threading.Thread(target=call_on_thread, args=[step], name="tool", daemon=True).start()
        for step in (step for step in batch if not step.outside):
            # A change within Pippa is one short transaction, which is better finished than left in doubt.
            with attempts.renewing_lease(writer.reply), nullcontext() if step.changes else _time_limit():
                ending = call(tools[step.tool], step)
            finish(step, *ending)
        while waiting and (time.monotonic() < deadline or not finished.empty()):
            try:
                step, outcome, page = finished.get(timeout=LOOK_SECONDS)
            except Empty:
                writer.tick()
            else:
                waiting.remove(step)
                finish(step, outcome, page)
    finally:
        context.stopped.set()
    for step in waiting:
        steps.finish(writer.reply, step, **_lost(step, _too_late()))
    pages.finish_steps()


def _time_limit() -> AbstractContextManager[None]:
    """End one of her own tools at its first query past the limit. It has no thread to be left behind on."""
    deadline = time.monotonic() + base.STEP_SECONDS

    def check(execute: Callable[..., Any], *query: Any) -> Any:
        nonlocal deadline
        if time.monotonic() > deadline:
            # Only once, so that it can still roll back.
            deadline = math.inf
            raise ToolError(_too_late())
        return execute(*query)

    return connection.execute_wrapper(check)


def _too_late() -> str:
    return f"No result came within {base.STEP_SECONDS:g} seconds."


def _call(tool: Tool, step: Step, context: Context, most_pictures: int) -> tuple[Outcome, KeptPage | None]:
    try:
        result = tool.run(replace(context, step=step), step.parsed_arguments)
        return {
            "status": Step.Status.DONE,
            **results.stored(result, context.room, most_pictures),
        }, result.page
    except OutcomeUnknown as error:
        return _lost(step, results.cut(str(error), context.room)), None
    except ToolError as error:
        return {"status": Step.Status.FAILED, "result": results.cut(str(error), context.room)}, None
    except Exception as fault:
        if isinstance(fault, DATABASE_TROUBLE) and not step.outside:
            raise
        logger.exception("The tool %s failed", tool.name)
        return _lost(step, f"The tool broke ({type(fault).__name__})."), None


def _lost(step: Step, error: str) -> Outcome:
    return {"status": Step.Status.UNKNOWN if step.changes else Step.Status.FAILED, "result": error}
