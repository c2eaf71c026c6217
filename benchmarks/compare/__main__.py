"""Run each measure on both checkouts, and print one table."""

import os
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from benchmarks.compare.measures import MEASURES, Figures, browser
from benchmarks.rig import print_table
from tests.support.environment import ROOT


def main(
    other: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A checkout of any release.")],
    only: Annotated[list[str] | None, typer.Option(help=f"Any of {', '.join(MEASURES)}.")] = None,
    runs: Annotated[int, typer.Option(min=1, help="The median of all their samples is shown.")] = 1,
) -> None:
    """Measure real engines on SQLite, with this checkout's libraries and a scripted model on loopback."""
    rows = []
    for name in only or MEASURES:
        measure = MEASURES[name]
        # A machine's speed drifts, so the checkouts alternate at every sample.
        pairs = [
            pair for _ in range(runs) for pair in zip(measure(other.resolve()), measure(ROOT), strict=True)
        ]
        before, now = (_medians(figures) for figures in zip(*pairs, strict=True))
        rows += [
            [what, f"{before[what]:,.4g}", f"{now[what]:,.4g}", f"{now[what] / (before[what] or 1):.2f}×"]
            for what in now
        ]
    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print_table(["", other.name, "this checkout", "ratio"], rows)


def _medians(samples: tuple[Figures, ...]) -> Figures:
    names = dict.fromkeys(what for sample in samples for what in sample)
    return {what: median(sample[what] for sample in samples if what in sample) for what in names}


with browser:
    typer.run(main)
