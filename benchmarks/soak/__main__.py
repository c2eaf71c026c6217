"""Run the soak test from the command line, and print its report."""

import math
import os
import time
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.rig import print_table
from benchmarks.soak import setups
from benchmarks.soak.run import Report, soak
from benchmarks.soak.verdict import KINDS

MOST_LINES = 40


class Name(StrEnum):
    EMBEDDED = "embedded"
    DISTRIBUTED = "distributed"


def main(
    messages: Annotated[int, typer.Option(min=1, help="For each set-up.")] = 400,
    messages_per_fault: Annotated[int, typer.Option(min=2)] = 40,
    minutes: Annotated[float, typer.Option(min=0, help="For each set-up. Then send no more.")] = math.inf,
    seed: int = 1,
    only: Name | None = None,
    log: Annotated[Path | None, typer.Option(help="Add the engine's own output to this file.")] = None,
) -> None:
    """Send messages through real outboxes while the engine is broken at random, then check every one."""
    failed = False
    for name in [only] if only else Name:
        before = os.times()
        with {Name.EMBEDDED: setups.embedded, Name.DISTRIBUTED: setups.distributed}[name]() as setup:
            try:
                report = soak(
                    setup,
                    seed=seed,
                    messages=messages,
                    round_size=messages_per_fault,
                    seconds=60 * minutes,
                    on_round=partial(_print_progress, name, time.monotonic()),
                )
            finally:
                if log:
                    with log.open("a") as file:
                        file.write(setup.engine.output)
        print_table([f"seed {seed}", name], [*_rows(report).items(), *_processor_seconds(before).items()])
        trouble = [*map(": ".join, report.breaches), *report.unexpected]
        print(*trouble[:MOST_LINES], sep="\n", flush=True)
        failed |= bool(trouble)
    raise typer.Exit(failed)


def _print_progress(name: str, began: float, sent: int) -> None:
    typer.echo(f"{name}: {sent:,} messages after {time.monotonic() - began:,.0f} s", err=True)


def _rows(report: Report) -> dict[str, object]:
    evidence, broken = report.evidence, Counter(kind for kind, _ in report.breaches)
    turns = [turn for stored in (*evidence.turns.values(), *evidence.repeats) for turn in stored]
    return {
        "messages": len(evidence.sent),
        "their kinds": _listed(message.kind for message in evidence.sent),
        "their turns": _listed(turn["status"] for turn in turns if turn["initiator"] == "person"),
        "faults": _listed(report.faults),
        "the model's calls": _listed(report.moods),
        "answers followed as streams": len(evidence.seen),
        "facts": len(evidence.facts),
        "steps": _listed(step["status"] for turn in turns for step in turn["steps"]),
        "calls to changing tools": evidence.changes.total(),
        "reminders said": sum(turn["initiator"] == "pippa" for turn in turns),
        "pushes": _listed(status for _, _, status in evidence.pushes),
        "pushes received again": evidence.received.total() - len(evidence.received),
        "erasures": len(evidence.erased),
        **{kind: broken[kind] for kind in KINDS},
        "unexpected errors": len(report.unexpected),
        "seconds": round(report.seconds),
    }


def _processor_seconds(before: os.times_result) -> dict[str, int]:
    """Call this once the set-up's processes have ended, since only then are they counted."""
    now = os.times()
    return {
        "processor seconds, the set-up": round(sum(now[2:4]) - sum(before[2:4])),
        "processor seconds, the soak itself": round(sum(now[:2]) - sum(before[:2])),
    }


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in Counter(names).most_common())


typer.run(main)
