"""Manage database connections and locks across threads, and across processes that may freeze."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakSet

from django.conf import settings
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

from pippa.base.environment import BUSY_SECONDS
from pippa.base.writer_queue import WriterQueue

_sqlite_writers = WriterQueue()
_sessions_with_timeouts: WeakSet[Any] = WeakSet()


def release_connection() -> None:
    """Return this thread's connection to PostgreSQL's pool. SQLite's is cheaper to keep than to reopen."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


@contextmanager
def sqlite_write_lock(account_id: int | None = None) -> Iterator[None]:
    """Queue for SQLite's one writer. Left to SQLite, writers sleep and try again, and some starve."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with _sqlite_writers.acquire(account_id):
        yield


def drop_dead_connections() -> None:
    """Discard broken connections at once. The pool would find them singly, waiting longer after each."""
    if connection.vendor == "postgresql":
        connection.pool.check()  # type: ignore[attr-defined]


def limit_locks() -> None:
    """Make PostgreSQL bound this process's lock waits, and end a transaction in which the process freezes.

    Only for servers and workers: a migration or a restore may rightly take longer. An `options` parameter
    in DATABASE_URL replaces these limits.
    """
    if connection.vendor == "postgresql" and "options" not in connection.settings_dict["OPTIONS"]:
        connection.close()
        connection_created.connect(_set_timeouts)


def _set_timeouts(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    # The signal is sent each time that the pool hands out a connection, and once for each is enough.
    session = connection.connection
    if connection.vendor == "postgresql" and session not in _sessions_with_timeouts:
        with connection.wrap_database_errors:
            session.execute(
                f"SET lock_timeout = '{BUSY_SECONDS}s';"
                f"SET idle_in_transaction_session_timeout = '{settings.PIPPA_LEASE_SECONDS}s'"
            )
        _sessions_with_timeouts.add(session)
