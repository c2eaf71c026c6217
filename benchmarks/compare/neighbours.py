"""Measure one account's answers while another account loads the engine."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from math import inf
from pathlib import Path
from statistics import median

import httpx

from benchmarks.chatter import Chatter
from benchmarks.rig import installation
from tests.support.engine import Engine
from tests.support.model_server import Script
from tests.support.person import Person

ANSWER_SECONDS = 0.7
FILE_BYTES = 1_900_000


def beside_neighbours(checkout: Path) -> Iterator[dict[str, float]]:
    """Give the slowest answer under each load against the usual one. A refusal counts as infinite."""
    with installation(checkout) as engine:
        engine.model.respond = lambda call: Script(["Well, ", ANSWER_SECONDS, "yes."])
        person = engine.start().person()
        alone = median(_time_answer(person) for _ in range(5))
        figures = {
            "an answer alone (s)": alone,
            "the slowest beside ten 1.9 MB files (×)": _slowest(engine, _send_files) / alone,
            "the slowest beside 150 questions (×)": _slowest(engine, _send_questions) / alone,
        }
    yield figures


def _slowest(engine: Engine, load: Callable[[Person], None]) -> float:
    person, neighbour = engine.person(), engine.person()
    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(load, neighbour)
        seconds = [_time_answer(person)]
        while not loading.done():
            seconds.append(_time_answer(person))
        if failure := loading.exception():
            print(f"The load itself failed: {failure!r}")
    return max(seconds)


def _time_answer(person: Person) -> float:
    try:
        conversation_id = person.new_conversation(title="Mine")
        began = time.perf_counter()
        with person.events(f"/api/turns/{person.send(conversation_id, 'Are you there?')}/events") as events:
            *_, done = events
    except (AssertionError, httpx.HTTPError):
        return inf
    return time.perf_counter() - began if done.data["status"] == "answered" else inf


def _send_files(person: Person) -> None:
    """Attach them to one turn, fork it and erase it."""
    chatter, files = Chatter(), []
    for number in range(10):
        rows = "".join(f"{row},{chatter.say(3)},{row * 37 % 1000}\n" for row in range(70_000))
        files.append(person.upload(f"table{number}.csv", f"id,item,price\n{rows}".encode()[:FILE_BYTES]))
    conversation_id = person.new_conversation(title="Tables")
    request_id = person.send(conversation_id, "What do these show?", attachments=files)
    person.finished(request_id, 300)
    person.new_conversation(fork_of={"conversation_id": conversation_id, "before_seq": 2})
    time.sleep(10)
    person.http.delete(f"/api/turns/{request_id}").raise_for_status()
    time.sleep(5)


def _send_questions(person: Person) -> None:
    conversations = [person.new_conversation(title="Flood") for _ in range(150)]
    with ThreadPoolExecutor(8) as threads:
        sent = list(threads.map(lambda each: person.send(each, "And this?"), conversations))
    for request_id in sent:
        person.finished(request_id, 300)
