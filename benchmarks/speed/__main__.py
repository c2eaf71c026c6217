"""Run the speed benchmark from the command line, and print its tables."""

import os
import time
from statistics import median, quantiles
from typing import Annotated

import typer

from benchmarks.rig import installation, print_table, resident_megabytes
from benchmarks.speed.crowd import stream_to_crowd
from benchmarks.speed.latency import Timing, add_conversations, time_turns, wait_for_quiet
from tests.support.engine import Engine

LENGTHS = (100, 10_000, 100_000)
WINDOWS = {"4k": 4096, "128k": 131_072}


def main(
    turns: Annotated[int, typer.Option(min=2, help="How many to time in each conversation.")] = 21,
) -> None:
    """Measure a real `pippa serve` on SQLite against an instant model on loopback."""
    with installation() as engine:
        conversations = add_conversations(engine, LENGTHS)
        timings = {name: time_turns(engine, window, conversations, turns) for name, window in WINDOWS.items()}
        print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
        print_table(
            [
                "window",
                "turns",
                "prompt tokens",
                "submit → model, median",
                "90th percentile",
                "against 100 turns",
            ],
            [
                _latency_row(name, length, timed, by_length[LENGTHS[0]])
                for name, by_length in timings.items()
                for length, timed in by_length.items()
            ],
        )
        first_words = [each.to_reader_ms for timed in timings["4k"].values() for each in timed]
        print_table(
            ["", "measured", "target"],
            [
                [
                    "the model's first word → the reader has it, median",
                    f"{median(first_words):.0f} ms",
                    "25 ms",
                ],
                *_start_rows(engine, conversations[100]),
                *_crowd_rows(engine),
            ],
        )


def _latency_row(window: str, length: int, timed: list[Timing], shortest: list[Timing]) -> list[str]:
    waits = [each.to_model_ms for each in timed]
    return [
        window,
        f"{length:,}",
        f"{median(each.prompt_tokens for each in timed):,.0f}",
        f"{median(waits):.0f} ms",
        f"{quantiles(waits, n=10, method='inclusive')[-1]:.0f} ms",
        f"{median(waits) / median(each.to_model_ms for each in shortest):.2f}×",
    ]


def _start_rows(engine: Engine, conversation_id: str) -> list[list[str]]:
    began = time.perf_counter()
    engine.start()
    seconds = time.perf_counter() - began
    # Before its first answer, the engine may not have loaded the provider's client.
    engine.owner.ask(conversation_id, "Are you there?")
    wait_for_quiet(engine)
    return [
        ["start → `/healthz`", f"{seconds:.1f} s", "3 s"],
        ["idle memory after one answer", f"{resident_megabytes(engine):.0f} MB", "150 MB"],
    ]


def _crowd_rows(engine: Engine) -> list[list[str]]:
    crowd = stream_to_crowd(engine, answers=50, readers=200, words=150)
    outcome = f"{len(crowd.errors)} errors, {crowd.most_connections} database connections at most"
    delays = f"{median(crowd.delays_ms):.0f} ms; {quantiles(crowd.delays_ms, n=100)[-1]:.0f} ms"
    return [
        ["50 answers streaming to 200 readers", outcome, "no error, bounded connections"],
        ["a word → its reader in that crowd: median; 99th percentile", delays, ""],
        *([error, "", ""] for error in set(crowd.errors)),
    ]


typer.run(main)
