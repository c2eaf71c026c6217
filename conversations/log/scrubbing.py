"""Remove erased words from SQLite's files, where they outlast their rows."""

import threading
import time

from django.db import connection

from conversations.log import signals, upgrade_copies
from conversations.models import Job, Turn
from conversations.workers import jobs
from conversations.workers.lifecycle import stopping
from pippa.base.database import sqlite_write_lock
from pippa.base.environment import BUSY_SECONDS

LARGEST_REBUILD_BYTES = 64 * 2**20
"""Every writer waits for a rebuild, which takes about a second at this size."""
SMALL_BYTES = 4 * 2**20
"""A database up to this size is rebuilt too quickly to be worth waiting for a quiet moment."""
QUIET_SECONDS = 2
LONGEST_WAIT_SECONDS = 30
"""After this, a rebuild goes ahead even if the engine is still busy."""
BULK_JOBS = ("purge", "purge_file", "passages", "fork", "import")
READER_MILLISECONDS = 50
"""How long writers are held up while a reader finishes with the write-ahead log."""
PAUSE_FACTOR = 10
"""Pausing this many times as long as a rebuild took lets a run of erasures share the next one."""
BLOCKED_SECONDS = 1

_scrub_lock = threading.Lock()


def scrub(_subject: int = jobs.WHOLE_ENGINE) -> bool:
    """Scrub the database and its copies. Return True to be run again, if a reader blocked it."""
    # SQLite can do none of this inside a transaction.
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return False
    with _scrub_lock:
        done = _empty_write_ahead_log()
    if done and SMALL_BYTES < _size() <= LARGEST_REBUILD_BYTES:
        _wait_until_quiet()
    with _scrub_lock:
        started = time.monotonic()
        done = done and _rebuild()
        pause = PAUSE_FACTOR * (time.monotonic() - started) if done else BLOCKED_SECONDS
        upgrade_copies.repeat_erasures()
    stopping.wait(min(pause, 10))
    return not done


def finish() -> None:
    """Run any queued scrub now, because the process is about to exit."""
    if Job.objects.filter(kind="scrub").exists():
        scrub()


def _wait_until_quiet() -> None:
    """Wait until nobody has been waiting for the engine for a moment, or it is stopping."""
    started = busy_at = time.monotonic()
    while not stopping.wait(QUIET_SECONDS / 8) and (now := time.monotonic()) - started < LONGEST_WAIT_SECONDS:
        if _is_busy():
            busy_at = now
        elif now - busy_at >= QUIET_SECONDS:
            return


def _is_busy() -> bool:
    unanswered = Turn.objects.filter(status__in=Turn.UNFINISHED).exclude(pause=Turn.Pause.ASKING)
    return unanswered.exists() or Job.objects.filter(kind__in=BULK_JOBS, failures=0).exists()


def _size() -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        return int(cursor.fetchone()[0])


def _empty_write_ahead_log() -> bool:
    with connection.cursor() as cursor:
        # This does most of the copying, and holds up no writer.
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    with sqlite_write_lock(), connection.cursor() as cursor:
        cursor.execute(f"PRAGMA busy_timeout={READER_MILLISECONDS}")
        try:
            busy, _frames, _moved = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout={BUSY_SECONDS * 1000}")
    return not busy


def _rebuild() -> bool:
    """Vacuum the database if it is small enough, and return whether the result is on disk.

    `secure_delete` zeroes a row, but not the copy left behind when SQLite once moved it within a page.
    """
    if _size() > LARGEST_REBUILD_BYTES:
        return True
    with connection.cursor() as cursor:
        # Otherwise each commit would copy its pages out of the log, with the lock still held.
        (usual,) = cursor.execute("PRAGMA wal_autocheckpoint").fetchone()
        cursor.execute("PRAGMA wal_autocheckpoint=0")
        try:
            with sqlite_write_lock():
                signals.vacuuming.send(None, cursor=cursor)
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            with sqlite_write_lock():
                cursor.execute("VACUUM")
        finally:
            cursor.execute(f"PRAGMA wal_autocheckpoint={usual}")
    return _empty_write_ahead_log()
