"""Time a turn's arrival at the model and its first word's at the reader. Both are in this process."""

import random
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from uuid import UUID

from benchmarks.chatter import Chatter
from benchmarks.rig import count
from tests.support.engine import OWNER, Engine
from tests.support.model_server import ModelCall, Script, count_tokens
from tests.support.person import Person
from tests.support.waiting import until

THINKING_SECONDS = 0.03
"""So that the first word finds its reader waiting, as a real model's does."""
TOKENS_A_TURN = 130
WARM_UP_TURNS = 3
SEEDING = "from benchmarks.speed import seeding\n"


@dataclass(frozen=True)
class Timing:
    to_model_ms: float
    to_reader_ms: float
    prompt_tokens: int


def add_conversations(engine: Engine, lengths: Iterable[int]) -> dict[int, str]:
    """Give the owner a conversation of each length, and return their ids by length."""
    conversations = {length: str(UUID(int=length)) for length in lengths}
    by_id = {public_id: length for length, public_id in conversations.items()}
    engine.shell(f"{SEEDING}seeding.add_conversations({OWNER!r}, {by_id})")
    return conversations


def time_turns(
    engine: Engine, window: int, conversations: dict[int, str], turns: int
) -> dict[int, list[Timing]]:
    rounds = list(time_rounds(engine, window, conversations, turns))
    return {length: [each[length] for each in rounds] for length in conversations}


def time_rounds(
    engine: Engine, window: int, conversations: dict[int, str], rounds: int
) -> Iterator[dict[int, Timing]]:
    """Time one turn of each conversation in a round, so that a noisy moment falls on all of them alike."""
    tail = window // 2 // TOKENS_A_TURN
    engine.shell(f"{SEEDING}for each in {[*conversations.values()]}: seeding.summarise(each, tail={tail})")
    engine.start(PIPPA_CONTEXT_TOKENS=window)
    person, chatter = engine.owner, Chatter(window)
    engine.model.respond_summary = lambda call: chatter.say(30)
    for number in range(WARM_UP_TURNS + rounds):
        timings = {}
        for length, conversation_id in conversations.items():
            timings[length] = time_turn(engine, person, conversation_id, chatter)
            wait_for_quiet(engine)
        if number >= WARM_UP_TURNS:
            yield timings
    engine.stop()


def time_turn(engine: Engine, person: Person, conversation_id: str, chatter: Chatter) -> Timing:
    moments, reading = {}, threading.Event()

    def words() -> Iterator[object]:
        yield reading
        yield THINKING_SECONDS
        moments["spoken"] = time.perf_counter()
        yield "Well, "
        yield THINKING_SECONDS
        yield chatter.answer()

    def respond(call: ModelCall) -> Script:
        moments["asked"] = time.perf_counter()
        return Script(words())

    engine.model.queue(respond)
    question = chatter.question()
    # Out of step with anything in the engine that polls.
    time.sleep(random.uniform(0.01, 0.03))
    moments["sent"] = time.perf_counter()
    request_id = person.send(conversation_id, question)
    with person.events(f"/api/turns/{request_id}/events?html=1") as events:
        for event in events:
            reading.set()
            if event.name == "delta":
                moments.setdefault("read", time.perf_counter())
    assert event.data["status"] == "answered", event.data
    return Timing(
        1000 * (moments["asked"] - moments["sent"]),
        1000 * (moments["read"] - moments["spoken"]),
        count_tokens(engine.model.calls.pop().prompt),
    )


def wait_for_quiet(engine: Engine) -> None:
    """Wait for background jobs, which an instant model finishes while a person reads the answer.

    Learning facts begins only seconds later, and runs whenever it falls due.
    """
    busy = "conversations_job WHERE kind != 'facts' OR holder IS NOT NULL"
    until(lambda: not count(engine, busy), 120, "background work to end")
