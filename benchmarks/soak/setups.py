"""The two ways to run an engine, and the faults that each can have. Every fault ends by itself."""

import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import redis

from benchmarks.rig import count, installation
from tests.support.engine import Engine
from tests.support.environment import NO_CERTIFICATES
from tests.support.mcp_server import READ_NOTES, SEND_NOTE, McpServer, choose, write_config
from tests.support.push_service import PushService, push_service
from tests.support.services import PostgreSQL, Redis, free_port, listening

LEASE_SECONDS = 3
OUTAGE_SECONDS = 2
FREEZE_SECONDS = 6
"""Past the lease and the sweep that finds it."""
START_SECONDS = 300
TOOL_SECONDS = 0.5
"""Long enough for faults to find calls under way."""
USERNAMES = ("member0", "member1", "member2")
SETTINGS = {
    "PIPPA_LEASE_SECONDS": LEASE_SECONDS,
    "PIPPA_STALL_SECONDS": 2,
    # The smallest window that is offered tools.
    "PIPPA_CONTEXT_TOKENS": 8000,
    "PIPPA_SPEECH_MODEL": "openai:whisper",
    **NO_CERTIFICATES,
}


class Process:
    """A `pippa` process under a supervisor that starts it again."""

    def __init__(self, engine: Engine, *arguments: str, port: int | None = None) -> None:
        self.port = port
        self._spawn = partial(engine.spawn, *arguments, *(("--port", str(port)) if port else ()))
        self._engine = engine
        self._running = self._spawn()

    def wait_until_up(self) -> None:
        _wait_for(self._is_up, "A process did not start.")

    def _is_up(self) -> bool:
        # It gives up if the database is away at that moment.
        if self._running.poll() is not None:
            self._running = self._spawn()
        return bool(listening(self.port) if self.port else self._engine.is_answering(self._running))

    def end(self, how: signal.Signals) -> None:
        self._running.send_signal(how)
        self._running.wait(60)
        self.wait_until_up()

    def freeze(self) -> None:
        self._running.send_signal(signal.SIGSTOP)
        time.sleep(FREEZE_SECONDS)
        self._running.send_signal(signal.SIGCONT)

    @property
    def alive(self) -> bool:
        return self._running.poll() is None


@dataclass(frozen=True)
class Fault:
    name: str
    targets: list[object]
    harm: Callable[..., object]


@dataclass(frozen=True)
class SetUp:
    engine: Engine
    processes: list[Process]
    faults: list[Fault]
    tools: McpServer
    push: PushService

    @property
    def addresses(self) -> list[str]:
        return [f"http://127.0.0.1:{each.port}" for each in self.processes if each.port]


@contextmanager
def _with_services(**settings: object) -> Iterator[tuple[Engine, McpServer, PushService]]:
    with tempfile.TemporaryDirectory(prefix="pippa-soak-") as folder, push_service() as push:
        tools = McpServer(Path(folder))
        tools.set(tools=[SEND_NOTE, SEND_NOTE | {"name": "send_mail"}, READ_NOTES])
        tools.delay(TOOL_SECONDS)
        config = write_config(Path(folder) / "mcp.json", notes=tools.entry())
        with installation(
            PIPPA_MCP_CONFIG=config, PIPPA_PRIVATE_HOSTS=push.host, **SETTINGS, **settings
        ) as engine:
            yield engine, tools, push


def _prepare(engine: Engine, processes: list[Process]) -> None:
    for process in processes:
        process.wait_until_up()
    _wait_for(
        lambda: count(engine, "mcp_listing WHERE tools_json LIKE '%send_note%'"), "No tools were listed."
    )
    choose(engine, "notes", always=["notes__send_note"], trusted=True, members=USERNAMES)


@contextmanager
def embedded() -> Iterator[SetUp]:
    """Run one `pippa serve` on SQLite."""
    with _with_services() as (engine, tools, push):
        server = Process(engine, "serve", port=engine.port)
        _prepare(engine, [server])
        yield SetUp(engine, [server], _of_processes("server", [server]), tools, push)


@contextmanager
def distributed() -> Iterator[SetUp]:
    """Run two web processes and two workers, on PostgreSQL and Redis."""
    with (
        PostgreSQL() as database,
        Redis() as broker,
        _with_services(DATABASE_URL=database.new_database(), REDIS_URL=broker.url) as (engine, tools, push),
    ):
        webs = [Process(engine, "serve", "--no-worker", port=port) for port in (engine.port, free_port())]
        workers = [Process(engine, "worker") for _ in range(2)]
        _prepare(engine, [*webs, *workers])
        faults = [
            *_of_processes("web process", webs),
            *_of_processes("worker", workers),
            Fault("Redis wiped", [broker], lambda target: redis.Redis.from_url(target.url).flushall()),
            Fault("Redis stopped", [broker], partial(_restart, how=signal.SIGKILL)),
            Fault("PostgreSQL restarted", [database], partial(_restart, how=signal.SIGINT)),
            Fault("PostgreSQL crashed", [database], partial(_restart, how=signal.SIGQUIT)),
        ]
        yield SetUp(engine, [*webs, *workers], faults, tools, push)


def _of_processes(kind: str, processes: list[Process]) -> list[Fault]:
    return [
        Fault(f"{kind} killed", [*processes], partial(Process.end, how=signal.SIGKILL)),
        Fault(f"{kind} terminated", [*processes], partial(Process.end, how=signal.SIGTERM)),
        Fault(f"{kind} frozen", [*processes], Process.freeze),
    ]


def _wait_for(condition: Callable[[], object], failure: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(failure)
        time.sleep(0.25)


def _restart(service: Any, how: signal.Signals) -> None:
    service.stop(how)
    time.sleep(OUTAGE_SECONDS)
    service.start()
