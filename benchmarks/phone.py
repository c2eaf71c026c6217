"""Measure Pippa Go: bytes to load it and open a conversation, and time to draw a message."""

import os
from collections.abc import Iterator
from contextlib import closing
from statistics import median
from typing import Annotated

import typer
from playwright.sync_api import Browser, expect, sync_playwright

from benchmarks.chatter import Chatter
from benchmarks.rig import installation, print_table
from tests.pippa.go.network import Network, Request
from tests.pippa.go.phone import SCREEN, Phone
from tests.support.browser import launch
from tests.support.engine import Engine

LENGTHS = (10, 10_000)
ANSWER_WORDS = 300
CODE = ("text/html", "text/css", "text/javascript", "image/svg+xml")
MARKING = r"POST \S+/seen$"
SENDING = f"(?!{MARKING})(POST|PUT)"

# From the end of the tap to the end of the first frame that holds the bubble.
TIME_THE_NEXT_SEND = """(text) => void (window.drawn = new Promise((resolve) => {
  addEventListener("pointerup", ({ timeStamp }) => requestAnimationFrame(function look() {
    const shown = document.querySelector("#log > :last-child .question")?.textContent === text;
    if (shown) setTimeout(() => resolve(performance.now() - timeStamp));
    else requestAnimationFrame(look);
  }), { once: true });
}))"""


def kilobytes(requests: list[Request], kinds: tuple[str, ...]) -> str:
    return f"{sum(each.reply_bytes for each in requests if each.reply_type in kinds) / 1000:.1f} KB"


def loading(browser: Browser, engine: Engine, network: Network, locale: str, worker: bool) -> str:
    """Measure the load from the QR code's link to the composer, with an empty cache."""
    network.requests.clear()
    options = {"locale": locale, "service_workers": "allow" if worker else "block", **SCREEN}
    with browser.new_context(base_url=network.url, **options) as context:
        phone = Phone(context, network, engine.person()).pair()
        if worker:
            phone.wait_until_installed()
    return kilobytes(network.requests, CODE)


def conversing(phone: Phone, conversation_id: str, runs: int) -> Iterator[str]:
    network = phone.network
    phone.until(lambda: any(each.reply_bytes for each in network.seen(r"GET /api/conversations\?")))
    network.requests.clear()
    phone.go_to(f"#c={conversation_id}")
    expect(phone.turns.last).to_be_visible()
    yield kilobytes(network.requests, (*CODE, "application/json"))

    network.requests.clear()
    milliseconds = []
    for run in range(runs):
        text = f"A short message, number {run}."
        phone.page.evaluate(TIME_THE_NEXT_SEND, text)
        phone.ask(text)
        milliseconds.append(phone.page.evaluate("drawn"))
    sent = network.seen(SENDING)
    yield f"{len(sent) / runs:g}"
    yield f"{len(network.seen(MARKING)) / runs:.1f}"
    yield f"{max(len(each.body) for each in sent)} bytes"
    yield f"{median(milliseconds):.0f} ms"
    yield f"{max(milliseconds):.0f} ms"


def column(browser: Browser, engine: Engine, network: Network, length: int, runs: int) -> list[str]:
    person, chatter = engine.person(), Chatter(length)
    exchanges = [(chatter.question(), chatter.say(ANSWER_WORDS)) for _ in range(length)]
    conversation_id = engine.import_conversation(person, exchanges)
    network.requests.clear()
    with browser.new_context(base_url=network.url, **SCREEN) as context:
        phone = Phone(context, network, person).pair()
        phone.wait_until_installed()
        return list(conversing(phone, conversation_id, runs))


def main(runs: Annotated[int, typer.Option(min=1)] = 15) -> None:
    with installation() as engine, sync_playwright() as playwright:
        browser = launch(playwright)
        with closing(Network(engine.start().port)) as network:
            loads = [
                [name, *(loading(browser, engine, network, locale, worker) for locale in ("en", "ko"))]
                for name, worker in (("first load", False), ("with the copy stored for offline use", True))
            ]
            columns = [column(browser, engine, network, length, runs) for length in LENGTHS]
    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, {runs} messages\n")
    print_table(["compressed HTML, CSS, script and SVG", "English", "Korean"], loads)
    names = [
        "opening the conversation",
        "requests to send a short message",
        "requests to mark its answer as seen",
        "the message's body",
        "tap to message drawn, median",
        "tap to message drawn, slowest",
    ]
    print_table(["", *(f"{length:,} turns" for length in LENGTHS)], list(zip(names, *columns, strict=True)))


if __name__ == "__main__":
    typer.run(main)
