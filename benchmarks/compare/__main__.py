"""Run each measure on both checkouts, and print one table."""

import os
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from benchmarks.compare.measures import MEASURES, Figures
from benchmarks.rig import print_table
from tests.support.environment import ROOT


def main(
    other: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A checkout of any release.")],
    only: Annotated[list[str] | None, typer.Option(help=f"Any of {', '.join(MEASURES)}.")] = None,
    runs: Annotated[int, typer.Option(min=1, help="The checkouts alternate, and the median is shown.")] = 1,
) -> None:
    """Measure real engines on SQLite, with this checkout's libraries and a scripted model on loopback."""
    rows = []
    for name in only or MEASURES:
        pairs = [(MEASURES[name](other.resolve()), MEASURES[name](ROOT)) for _ in range(runs)]
        before, now = (_medians(figures) for figures in zip(*pairs, strict=True))
        rows += [
            [what, f"{before[what]:,.4g}", f"{now[what]:,.4g}", f"{now[what] / (before[what] or 1):.2f}×"]
            for what in now
        ]
    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print_table(["", other.name, "this checkout", "ratio"], rows)


def _medians(runs: tuple[Figures, ...]) -> Figures:
    return {what: median(run[what] for run in runs) for what in runs[0]}


typer.run(main)
