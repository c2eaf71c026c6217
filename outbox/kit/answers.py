"""Follow an answer's event stream, resuming it when it breaks. The engine stores the answer regardless."""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import httpx

from outbox.kit.engine import PATIENCE_SECONDS, Engine, Failure, Json

# The engine sends a heartbeat every ten seconds.
TIMEOUT = httpx.Timeout(PATIENCE_SECONDS, read=25)
RECONNECT_SECONDS = 0.25


@dataclass(frozen=True)
class Event:
    name: str
    data: Json
    id: str = ""


def follow(engine: Engine, request_id: str, *, patience: float = PATIENCE_SECONDS) -> Iterator[Event]:
    """Yield `activity`, `delta`, `step`, `restart` and last `done`. Fail after `patience` silent seconds."""
    after, heard_at = "", time.monotonic()
    while True:
        try:
            path = f"turns/{request_id}/events"
            with engine.stream("GET", path, params={"after": after}, timeout=TIMEOUT) as response:
                for event in _events(response.iter_lines()):
                    heard_at = time.monotonic()
                    if event is None:
                        continue
                    after = event.id or after
                    yield event
                    # The time that the caller took, as to ask for consent, is not the engine's silence.
                    heard_at = time.monotonic()
                    if event.name == "done":
                        return
            raise Failure("The answer broke off.")
        except Failure as failure:
            definite = failure.status == 401 or failure.code in ("turn_not_found", "turn_deleted")
            if definite or time.monotonic() - heard_at > patience:
                raise
        time.sleep(RECONNECT_SECONDS)


def answer(engine: Engine, request_id: str) -> Json:
    """Wait for the turn to finish, and return it."""
    *_, done = follow(engine, request_id)
    return done.data


def _events(lines: Iterable[str]) -> Iterator[Event | None]:
    """Parse server-sent events, yielding None for a heartbeat."""
    fields: dict[str, str] = {}
    for line in lines:
        if line:
            name, _, value = line.partition(":")
            fields[name] = value.removeprefix(" ")
            continue
        if "event" in fields and "data" in fields:
            yield Event(fields["event"], json.loads(fields["data"]), fields.get("id", ""))
        elif "" in fields:
            yield None
        fields = {}
