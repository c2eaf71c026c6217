"""The measures. Each starts an engine from a checkout, and yields samples of its figures by name."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median, quantiles
from uuid import uuid4

from benchmarks import importing, opening
from benchmarks.compare.neighbours import beside_neighbours
from benchmarks.rig import installation, resident_megabytes
from benchmarks.speed.crowd import stream_to_crowd
from benchmarks.speed.latency import add_conversations, time_rounds, wait_for_quiet
from outbox.kit import Store
from tests.support.browser import SharedBrowser, sign_in

Figures = dict[str, float]

browser = SharedBrowser()
"""Both checkouts use it, since Playwright allows a thread only one of itself."""


def to_the_model(checkout: Path) -> Iterator[Figures]:
    waits = defaultdict(list)
    with installation(checkout) as engine:
        conversations = add_conversations(engine, (100, 3000, 10_000))
        for window, lengths in {32: (3000,), 128: (100, 10_000)}.items():
            chosen = {length: conversations[length] for length in lengths}
            for timings in time_rounds(engine, window * 1024, chosen, 21):
                for length, timing in timings.items():
                    waits[length].append(timing.to_model_ms)
                yield {f"send → model, {window}k, {each:,} turns (ms)": waits[each][-1] for each in lengths}
    yield {"at 128k, 10,000 turns against 100 (×)": median(waits[10_000]) / median(waits[100])}


def draining(checkout: Path) -> Iterator[Figures]:
    with installation(checkout) as engine:
        person, ids = engine.person(), [uuid4() for _ in range(10)]
        store = Store(Path(engine.env["PIPPA_OUTBOX_DIR"]), person.token)
        for number in range(300):
            store.enqueue(f"Message {number}, typed on a train.", conversation_id=ids[number % 10])
        engine.start(PIPPA_URL=engine.url, PIPPA_TOKEN=person.token)
        seconds, _ = importing.run(engine, "outbox", "drain")
        assert sum(len(person.turns(each)) for each in ids) == 300
    yield {"draining 300 messages (s)": seconds}


def opening_by_address(checkout: Path) -> Iterator[Figures]:
    with installation(checkout) as engine:
        engine.shell(opening.SEED)
        with browser.get().new_context(base_url=engine.start().url) as context:
            sign_in(context, engine.owner)
            context.add_init_script(opening.WATCH)
            page = context.new_page()
            for number in range(11):
                milliseconds = opening.by_its_address(page)[0]
                if number >= 2:
                    yield {"opening 10,000 turns by address (ms)": milliseconds}


def imports(checkout: Path) -> Iterator[Figures]:
    seconds = {}
    for conversations in (1, 1000):
        with installation(checkout) as engine:
            importing.write_log(path := engine.folder / "log.jsonl", conversations)
            seconds[conversations], _ = importing.run(engine, "import", "owner", path)
    yield {
        "importing 10,000 turns as one conversation (s)": seconds[1],
        "as 1,000 conversations, against as one (×)": seconds[1000] / seconds[1],
    }


def crowd(checkout: Path) -> Iterator[Figures]:
    with installation(checkout) as engine:
        measured = stream_to_crowd(engine.start(), answers=50, readers=200, words=150)
    yield {
        "50 answers to 200 readers: a word's lateness, median (ms)": median(measured.delays_ms),
        "the same, 99th percentile (ms)": quantiles(measured.delays_ms, n=100)[-1],
        "the same, errors": len(measured.errors),
    }


def starting(checkout: Path) -> Iterator[Figures]:
    with installation(checkout) as engine:
        engine.start().stop()
        for _ in range(7):
            began = time.perf_counter()
            engine.start()
            seconds = time.perf_counter() - began
            engine.stop()
            yield {"start → /healthz (s)": seconds}
        engine.start().owner.ask(engine.owner.new_conversation(), "Are you there?")
        wait_for_quiet(engine)
        megabytes = resident_megabytes(engine)
    yield {"idle memory (MB)": megabytes}


MEASURES: dict[str, Callable[[Path], Iterator[Figures]]] = {
    "turn": to_the_model,
    "drain": draining,
    "opening": opening_by_address,
    "import": imports,
    "crowd": crowd,
    "neighbours": beside_neighbours,
    "start": starting,
}
