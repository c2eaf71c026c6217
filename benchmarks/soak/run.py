"""Run one soak test: send messages in rounds, and inject a fault in the middle of each."""

import math
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from benchmarks.soak.device import Device
from benchmarks.soak.evidence import Evidence, Turn, gather, waiting
from benchmarks.soak.model import UnreliableModel
from benchmarks.soak.plan import Message, plan
from benchmarks.soak.setups import USERNAMES, Fault, SetUp
from benchmarks.soak.verdict import Breach, breaches
from tests.support.person import Person, new_id

DEVICES = 6
STUCK_SECONDS = 120
"""With nothing moving for this long, what remains has been left waiting."""
PUSH_BUSY_ONE_IN = 50
LOG_ENTRY = re.compile(r"^(?=\d{4}-\d\d-\d\d )", re.MULTILINE)
ERROR = re.compile(r"\S+ \S+ (ERROR|CRITICAL) .*")
EXPECTED = re.compile(
    r"ERROR (celery|django.request: Service Unavailable|uvicorn.error: Cancel \d+ running)"
    r"|CRITICAL celery|^asyncio.exceptions.CancelledError",
    re.MULTILINE,
)
"""A lost broker, a 503 and a slow request cut off at shutdown are the right answers to these faults."""


@dataclass(frozen=True)
class Report:
    evidence: Evidence
    breaches: list[Breach]
    faults: Counter[str]
    moods: Counter[str]
    unexpected: list[str]
    """Errors in the engine's own log, refused requests, and processes that ended without being told to."""
    seconds: float


class Stuck(Exception):
    pass


def soak(
    setup: SetUp,
    *,
    seed: int,
    messages: int,
    round_size: int,
    seconds: float = math.inf,
    on_round: Callable[[int], object] = lambda sent: None,
) -> Report:
    """Begin no round after `seconds`. The report is on the messages that were sent."""
    began, engine, planned = time.monotonic(), setup.engine, plan(seed, messages, DEVICES)
    model, sent = UnreliableModel(engine.model, seed, planned), list[Message]()
    devices = [_device(setup, number, lambda: len(sent) - 1) for number in range(DEVICES)]
    one_an_account = devices[: len(USERNAMES)]
    for device in one_an_account:
        _subscribe(setup, device.person, messages)
    repeating = [RepeatingReminder(device) for device in one_an_account]

    def unreached() -> int:
        return len(sent) - len({*model.attempts}.union(*(device.erased for device in devices)))

    with FaultInjector(setup.faults, seed) as injector, suppress(Stuck):
        for first in range(0, messages, round_size):
            batch = planned[first : first + round_size]
            for message in batch:
                sent.append(message)
                devices[message.device].write(message)
            _wait(unreached, at_most=len(batch) // 2, pause=0.2)
            injector.strike()
            for device in devices:
                device.erase_answered()
            on_round(len(sent))
            if time.monotonic() - began > seconds:
                break
    for reminder in repeating:
        reminder.end()
    left = _settle(setup, devices)

    evidence = gather(setup, sent, devices, model)
    evidence.waiting, evidence.faults = left, injector.struck.total()
    evidence.repeats = [reminder.turns() for reminder in repeating]
    entries = (entry for entry in LOG_ENTRY.split(engine.output) if not EXPECTED.search(entry))
    unexpected = [error[0] for error in map(ERROR.match, entries) if error]
    unexpected += [refusal for device in devices for refusal in device.refusals]
    unexpected += ["A process ended by itself." for process in setup.processes if not process.alive]
    found = list(breaches(evidence))
    return Report(evidence, found, injector.struck, model.moods, unexpected, time.monotonic() - began)


class RepeatingReminder:
    """A reminder for every minute, in a conversation of its own."""

    def __init__(self, device: Device) -> None:
        person = device.person
        self._device, self._id, self._conversation_id = device, new_id(), person.new_conversation()
        reminder = {"id": self._id, "conversation_id": self._conversation_id, "text": "Stretch."}
        person.call("POST", "/api/reminders", {**reminder, "cron": "* * * * *"})

    def end(self) -> None:
        self._device.later(partial(self._device.request, "DELETE", f"/api/reminders/{self._id}"))

    def turns(self) -> list[Turn]:
        return list(self._device.person.turns(self._conversation_id))


class FaultInjector:
    """A source of faults in shuffled order. They overlap, but each component has one at a time."""

    def __init__(self, faults: list[Fault], seed: int) -> None:
        self.struck = Counter[str]()
        self._chance = random.Random(seed)
        self._deck = self._deal(faults)
        self._hands = ThreadPoolExecutor(len(faults))
        self._suffering: dict[object, Future[object]] = {}

    def _deal(self, faults: list[Fault]) -> Iterator[Fault]:
        while True:
            yield from self._chance.sample(faults, len(faults))

    def strike(self) -> None:
        fault = next(self._deck)
        target = self._chance.choice(fault.targets)
        if earlier := self._suffering.get(target):
            earlier.result()
        self._suffering[target] = self._hands.submit(fault.harm, target)
        self.struck[fault.name] += 1

    def __enter__(self) -> "FaultInjector":
        return self

    def __exit__(self, *error: object) -> None:
        self._hands.shutdown()
        for fault in self._suffering.values():
            fault.result()


def _device(setup: SetUp, number: int, last_written: Callable[[], int]) -> Device:
    username, address = USERNAMES[number % len(USERNAMES)], setup.addresses[number % len(setup.addresses)]
    person = Person(address, username, setup.engine.tokens[username])
    return Device(setup.engine.folder / f"outbox-{number}", person, last_written)


def _subscribe(setup: SetUp, person: Person, messages: int) -> None:
    mailbox = setup.push.subscribe(person.call("GET", "/api/push-key")["public_key"])
    mailbox.answers = [(201 if nth % PUSH_BUSY_ONE_IN else 503, {}) for nth in range(messages)]
    person.call("PUT", "/api/devices/self/push", mailbox.subscription)


def _settle(setup: SetUp, devices: Sequence[Device]) -> list[str]:
    """Let all work end, and then the last erasures. Return what is left waiting."""

    def unfinished() -> int:
        return len(waiting(setup.engine, devices))

    with suppress(Stuck):
        _wait(unfinished, at_most=0, pause=1)
        for device in devices:
            device.erase_answered()
        _wait(unfinished, at_most=0, pause=1)
    left = waiting(setup.engine, devices)
    for device in devices:
        device.close()
    return left


def _wait(remaining: Callable[[], int], *, at_most: int, pause: float) -> None:
    least, moved_at = math.inf, time.monotonic()
    while (now := remaining()) > at_most:
        if now < least:
            least, moved_at = now, time.monotonic()
        if time.monotonic() - moved_at > STUCK_SECONDS:
            raise Stuck
        time.sleep(pause)
