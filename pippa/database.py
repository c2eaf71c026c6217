"""Sharing the database among many threads, and among processes of which any may freeze."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import OperationalError, connection

from pippa.environment import BUSY_SECONDS

_sqlite_writer = threading.RLock()


def release_connection() -> None:
    """Hand this thread's connection back to PostgreSQL's pool. SQLite's is cheaper kept than reopened."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


@contextmanager
def turn_to_write() -> Iterator[None]:
    """Queue for SQLite's one writer. Left to SQLite, writers sleep and try again, and some starve."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    if not _sqlite_writer.acquire(timeout=BUSY_SECONDS):
        raise OperationalError("database is locked")
    try:
        yield
    finally:
        _sqlite_writer.release()


def drop_dead_connections() -> None:
    """After PostgreSQL restarts, the pool would find them one by one, and wait longer after each."""
    if connection.vendor == "postgresql":
        connection.pool.check()  # type: ignore[attr-defined]


def limit_locks() -> None:
    """From now on, PostgreSQL ends a transaction that this process freezes in, and bounds its waits.

    Only for servers and workers: a migration or a restore may rightly take longer.
    """
    if connection.vendor == "postgresql":
        connection.close()
        connection.close_pool()  # type: ignore[attr-defined]
        connection.settings_dict["OPTIONS"].setdefault(
            "options",
            f"-c lock_timeout={BUSY_SECONDS}s"
            f" -c idle_in_transaction_session_timeout={settings.PIPPA_LEASE_SECONDS}s",
        )
