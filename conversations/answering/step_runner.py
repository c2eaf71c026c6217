"""Run stored steps, and store each result as it comes."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from queue import Empty, SimpleQueue
from typing import Any

from django.db import connection

from conversations.answering.reply_writer import LOOK_SECONDS, ReplyWriter
from conversations.log import attempts, steps
from conversations.models import Step
from conversations.tools import base, results
from conversations.tools.base import Context, OutcomeUnknown, Tool, ToolError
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
    finished: SimpleQueue[tuple[Step, Outcome]] = SimpleQueue()

    def call_on_thread(step: Step) -> None:
        try:
            finished.put((step, call(tools[step.tool], step)))
        finally:
            connection.close()

    writer.tick()
    steps.start(writer.reply, batch)
    deadline = time.monotonic() + base.STEP_SECONDS
    waiting = [step for step in batch if step.outside]
    try:
        for step in waiting:
            threading.Thread(target=call_on_thread, args=[step], name="tool", daemon=True).start()
        for step in (step for step in batch if not step.outside):
            with attempts.renewing_lease(writer.reply):
                outcome = call(tools[step.tool], step)
            steps.finish(writer.reply, step, **outcome)
        while waiting and (time.monotonic() < deadline or not finished.empty()):
            try:
                step, outcome = finished.get(timeout=LOOK_SECONDS)
            except Empty:
                writer.tick()
            else:
                waiting.remove(step)
                steps.finish(writer.reply, step, **outcome)
    finally:
        context.stopped.set()
    for step in waiting:
        steps.finish(
            writer.reply, step, **_lost(step, f"No result came within {base.STEP_SECONDS:g} seconds.")
        )


def _call(tool: Tool, step: Step, context: Context, most_pictures: int) -> Outcome:
    try:
        result = tool.run(replace(context, step=step), step.parsed_arguments)
        return {"status": Step.Status.DONE, **results.stored(result, context.room, most_pictures)}
    except OutcomeUnknown as error:
        return _lost(step, results.cut(str(error), context.room))
    except ToolError as error:
        return {"status": Step.Status.FAILED, "result": results.cut(str(error), context.room)}
    except Exception as fault:
        if isinstance(fault, DATABASE_TROUBLE) and not step.outside:
            raise
        logger.exception("The tool %s failed", tool.name)
        return _lost(step, f"The tool broke ({type(fault).__name__}).")


def _lost(step: Step, error: str) -> Outcome:
    return {"status": Step.Status.UNKNOWN if step.changes else Step.Status.FAILED, "result": error}
