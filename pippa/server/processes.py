"""Run the web server, usually with a worker inside, or a worker alone."""

import gc
import os
import signal
import socket
import sys
from typing import NoReturn

import uvicorn
from django.conf import settings
from django.urls import get_resolver

from conversations.workers.lifecycle import every, stopping
from pippa.accounts import invitations
from pippa.accounts.models import Account, Engine
from pippa.base.database import drop_dead_connections, limit_locks, release_connection
from pippa.base.imports import import_without, loading_for_good
from pippa.server.worker import Worker

POOL_CHECK_SECONDS = 2
IDLE_CONNECTION_SECONDS = 75
"""Longer than httpx and nginx keep one, so that it is never closed just as they reuse it."""
OBJECTS_BETWEEN_COLLECTIONS = 10_000
"""With the default of 700, one prompt would be interrupted by a dozen collections of garbage."""
THREAD_SWITCH_SECONDS = 0.001
"""A thread waits this long after each database call while another computes. The default is 5 ms."""


class Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Event streams end when they see this. Otherwise they would hold the shutdown up.
        stopping.set()
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, backlog=2048)


def serve(listener: socket.socket, *, with_worker: bool) -> NoReturn:
    with loading_for_good():
        # The schema's library imports Django's test tools, and they would import Jinja.
        import_without("django.test.utils", "jinja2")
        from pippa.asgi import application

        get_resolver().check()
    _prepare_process()
    host = _own_host(listener)
    # The settings cannot hold this: it is known only once the socket is bound, after they have loaded.
    settings.ALLOWED_HOSTS.append(host)
    _print_address(host, listener.getsockname()[1])
    worker = Worker() if with_worker else None
    if worker:
        worker.start()
    # uvicorn raises the signal again once it has stopped, for whichever handler it found.
    _stop_on_signals()
    config = uvicorn.Config(
        application,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        timeout_keep_alive=IDLE_CONNECTION_SECONDS,
        timeout_graceful_shutdown=3,
    )
    Server(config).run([listener])
    _exit(worker)


def work() -> NoReturn:
    _prepare_process()
    worker = Worker()
    _stop_on_signals()
    worker.start()
    print(f"Worker {worker.name} is answering.", flush=True)
    stopping.wait()
    _exit(worker)


def _prepare_process() -> None:
    limit_locks()
    every(POOL_CHECK_SECONDS, drop_dead_connections)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)


def _own_host(listener: socket.socket) -> str:
    """Return the host at which this machine reaches the listener, as it is written in a URL."""
    host = listener.getsockname()[0]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]" if ":" in host else host


def _print_address(host: str, port: int) -> None:
    address = settings.PIPPA_PUBLIC_URL or f"http://{host}:{port}"
    Engine.current()
    print(f"Pippa is at {address}/ and keeps her data in {settings.PIPPA_DATA_DIR}", flush=True)
    if not Account.objects.exists():
        link = address + invitations.invite(makes_owner=True)
        print(f"\nCreate the owner's account with this one-time link:\n  {link}\n", flush=True)
    release_connection()


def _stop_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())


def _exit(worker: Worker | None) -> NoReturn:
    if worker:
        worker.stop()
    sys.stdout.flush()
    sys.stderr.flush()
    # Everything is already in the database, and Python would otherwise wait for every busy thread.
    os._exit(0)
