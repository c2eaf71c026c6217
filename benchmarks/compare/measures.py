"""The measures. Each starts an engine from a checkout, and returns its figures by name."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles
from uuid import uuid4

from playwright.sync_api import sync_playwright

from benchmarks import importing, opening
from benchmarks.compare.neighbours import beside_neighbours
from benchmarks.rig import installation, resident_megabytes
from benchmarks.speed.crowd import stream_to_crowd
from benchmarks.speed.latency import add_conversations, time_turns, wait_for_quiet
from outbox.kit import Store
from tests.support.browser import launch, sign_in

Figures = dict[str, float]


def to_the_model(checkout: Path) -> Figures:
    with installation(checkout) as engine:
        conversations = add_conversations(engine, (100, 3000, 10_000))
        waits = {
            (window, length): median(each.to_model_ms for each in timed)
            for window, lengths in {32: (3000,), 128: (100, 10_000)}.items()
            for length, timed in time_turns(
                engine, window * 1024, {length: conversations[length] for length in lengths}, 21
            ).items()
        }
    return {
        **{f"send → model, {window}k, {length:,} turns (ms)": ms for (window, length), ms in waits.items()},
        "at 128k, 10,000 turns against 100 (×)": waits[128, 10_000] / waits[128, 100],
    }


def draining(checkout: Path) -> Figures:
    with installation(checkout) as engine:
        person, ids = engine.person(), [uuid4() for _ in range(10)]
        store = Store(Path(engine.env["PIPPA_OUTBOX_DIR"]), person.token)
        for number in range(300):
            store.enqueue(f"Message {number}, typed on a train.", conversation_id=ids[number % 10])
        engine.start(PIPPA_URL=engine.url, PIPPA_TOKEN=person.token)
        seconds, _ = importing.run(engine, "outbox", "drain")
        assert sum(len(person.turns(each)) for each in ids) == 300
    return {"draining 300 messages (s)": seconds}


def opening_by_address(checkout: Path) -> Figures:
    with installation(checkout) as engine, sync_playwright() as playwright:
        engine.shell(opening.SEED)
        context = launch(playwright).new_context(base_url=engine.start().url)
        sign_in(context, engine.owner)
        context.add_init_script(opening.WATCH)
        page = context.new_page()
        times = [opening.by_its_address(page)[0] for _ in range(11)]
    return {"opening 10,000 turns by address (ms)": median(times[2:])}


def imports(checkout: Path) -> Figures:
    seconds = {}
    for conversations in (1, 1000):
        with installation(checkout) as engine:
            importing.write_log(path := engine.folder / "log.jsonl", conversations)
            seconds[conversations], _ = importing.run(engine, "import", "owner", path)
    return {
        "importing 10,000 turns as one conversation (s)": seconds[1],
        "as 1,000 conversations, against as one (×)": seconds[1000] / seconds[1],
    }


def crowd(checkout: Path) -> Figures:
    with installation(checkout) as engine:
        measured = stream_to_crowd(engine.start(), answers=50, readers=200, words=150)
    return {
        "50 answers to 200 readers: a word's lateness, median (ms)": median(measured.delays_ms),
        "the same, 99th percentile (ms)": quantiles(measured.delays_ms, n=100)[-1],
        "the same, errors": len(measured.errors),
    }


def starting(checkout: Path) -> Figures:
    with installation(checkout) as engine:
        seconds = []
        for _ in range(4):
            began = time.perf_counter()
            engine.start()
            seconds.append(time.perf_counter() - began)
            engine.stop()
        engine.start().owner.ask(engine.owner.new_conversation(), "Are you there?")
        wait_for_quiet(engine)
        return {"start → /healthz (s)": median(seconds[1:]), "idle memory (MB)": resident_megabytes(engine)}


MEASURES: dict[str, Callable[[Path], Figures]] = {
    "turn": to_the_model,
    "drain": draining,
    "opening": opening_by_address,
    "import": imports,
    "crowd": crowd,
    "neighbours": beside_neighbours,
    "start": starting,
}
