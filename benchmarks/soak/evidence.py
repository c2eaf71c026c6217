"""Gather what the engine holds and did, once a run has ended."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import psycopg

from benchmarks.soak.device import Device
from benchmarks.soak.model import Attempt, UnreliableModel
from benchmarks.soak.plan import Message, mark, marks_in
from benchmarks.soak.setups import SetUp
from tests.support.engine import Engine
from tests.support.stored_text import text_of

Turn = dict[str, Any]
WAITING = """
SELECT 'turn ' || status FROM conversations_turn WHERE status IN ('pending', 'answering')
UNION ALL SELECT 'step ' || status FROM conversations_step WHERE status IN ('running', 'awaiting_approval')
UNION ALL SELECT 'job ' || kind || ' ' || error FROM conversations_job
UNION ALL SELECT 'reminder' FROM conversations_reminder WHERE next_at IS NOT NULL
UNION ALL SELECT 'push' FROM outbox_push WHERE status = 'waiting'
UNION ALL SELECT 'reading for facts' FROM conversations_factreading WHERE state = 'waiting'
"""
PUSHES = """
SELECT request_id, cause, push.status FROM outbox_push push JOIN conversations_turn t ON t.id = push.turn_id
"""
INDEXED = """
SELECT DISTINCT request_id FROM conversations_turn t JOIN recall_passage passage ON passage.turn_id = t.id
"""


@dataclass
class Evidence:
    sent: Sequence[Message]
    turns: dict[UUID, list[Turn]]
    """By conversation."""
    attempts: dict[int, list[Attempt]]
    seen: dict[str, str] = field(default_factory=dict)
    """By request id, the text that a reader's events added up to."""
    stray_turns: int = 0
    """In no conversation that a message was sent to."""
    waiting: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    changes: Counter[int] = field(default_factory=Counter)
    """By message, the calls to changing tools that the MCP server got."""
    repeats: list[list[Turn]] = field(default_factory=list)
    """The turns of each reminder that repeats every minute."""
    pushes: list[tuple[str, str, str]] = field(default_factory=list)
    """The request id, cause and status of each that the engine wrote."""
    received: Counter[tuple[str, str]] = field(default_factory=Counter)
    """The request id and cause of each that the push service took."""
    faults: int = 0
    erased: dict[int, int] = field(default_factory=dict)
    """For each erased message, the last one that had been written by then."""
    last_sent_with: dict[int, int] = field(default_factory=dict)
    places: dict[str, set[int]] = field(default_factory=dict)
    """The messages whose words are in each place."""


def gather(
    setup: SetUp, sent: Sequence[Message], devices: Sequence[Device], model: UnreliableModel
) -> Evidence:
    engine, turns = setup.engine, {}
    for conversation_id, number in {each.conversation_id: each.device for each in sent}.items():
        person = devices[number].person
        exists = person.http.get(f"/api/conversations/{conversation_id}").is_success
        turns[conversation_id] = person.turns(conversation_id) if exists else []
    asked = [each for stored in turns.values() for each in stored if each["initiator"] == "person"]
    [(unerased,)] = rows(
        engine, "SELECT count(*) FROM conversations_turn WHERE initiator = 'person' AND status != 'erased'"
    )
    people = {device.person.username: device.person for device in devices}.values()
    changes = [call for call in setup.tools.calls if call["tool"] != "read_notes"]
    received = [content for mailbox in setup.push.mailboxes.values() for content in mailbox.contents]
    erased = {number: last for device in devices for number, last in device.erased.items()}
    return Evidence(
        sent,
        turns,
        model.attempts,
        seen={request_id: text for device in devices for request_id, text in device.seen.items()},
        stray_turns=unerased - sum(each["status"] != "erased" for each in asked),
        facts=[fact["text"] for person in people for fact in person.call("GET", "/api/facts")["results"]],
        changes=Counter(number for call in changes for number in marks_in(call["arguments"]["text"])),
        pushes=[(str(UUID(str(turn))), cause, status) for turn, cause, status in rows(engine, PUSHES)],
        received=Counter((content["request_id"], content["cause"]) for content in received),
        erased=erased,
        last_sent_with=model.last_sent_with,
        places={**_places(engine), "the index": _indexed(engine, sent, devices, erased)},
    )


def waiting(engine: Engine, devices: Iterable[Device]) -> list[str]:
    """Name each piece of work that has not ended."""
    on_devices = ["on a device"] * sum(device.unfinished for device in devices)
    return on_devices + [what for (what,) in rows(engine, WAITING)]


def rows(engine: Engine, query: str) -> list[Any]:
    url, path = engine.env["DATABASE_URL"], engine.data_dir / "pippa.sqlite3"
    database: Any = psycopg.connect(url) if url else sqlite3.connect(path)
    with closing(database):
        return list(database.execute(query))


def _places(engine: Engine) -> dict[str, set[int]]:
    places = defaultdict[str, set[int]](set, {"the engine's log": marks_in(engine.output)})
    for path in engine.data_dir.rglob("*"):
        if path.is_file():
            places[path.relative_to(engine.data_dir).parts[0]] |= marks_in(text_of([path]))
    for table, text in _tables(engine):
        places[table] = marks_in(text)
    return places


def _tables(engine: Engine) -> Iterator[tuple[str, str]]:
    """Read every live row. PostgreSQL's own files keep dead ones until they are vacuumed."""
    on_postgresql = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    on_sqlite = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
    for (table,) in rows(engine, on_postgresql if engine.env["DATABASE_URL"] else on_sqlite):
        yield table, repr(rows(engine, f'SELECT * FROM "{table}"'))


def _indexed(
    engine: Engine, sent: Sequence[Message], devices: Sequence[Device], erased: Iterable[int]
) -> set[int]:
    """The index holds checksums and not words, so look for a message's rows, and search for it."""
    request_ids = {UUID(str(request_id)) for (request_id,) in rows(engine, INDEXED)}
    return {each.number for each in sent if each.request_id in request_ids} | {
        number
        for number in erased
        if devices[sent[number].device].person.call("GET", f"/api/search?q={mark(number)}")["results"]
    }
