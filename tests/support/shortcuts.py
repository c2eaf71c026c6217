"""Spare the test process and its forks the slow work that comes out the same each time.

Processes that are not forked take no shortcut, so the wheel's first start and the upgrades migrate for real.
"""

import gc
import hashlib
import inspect
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import django
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from tests.support.environment import ROOT

MIGRATED = ROOT / ".pytest_cache" / "migrated"

_migrate = MigrationExecutor.migrate


def take():
    """Migrate once, hash passwords in few rounds, and collect garbage less often."""
    MigrationExecutor.migrate = _migrate_or_copy
    PBKDF2PasswordHasher.iterations = 1000
    gc.set_threshold(20_000)


def _migrate_or_copy(executor, targets, plan=None, *arguments, **options):
    """Run the same migrations on an empty SQLite database only once. After that, copy what they made."""
    database = executor.connection
    if not plan or database.vendor != "sqlite" or database.introspection.table_names():
        return _migrate(executor, targets, plan, *arguments, **options)
    migrations = sorted((migration for migration, _ in plan), key=str)
    result = MIGRATED / f"{_fingerprint(migrations)}.sqlite3"
    MIGRATED.mkdir(parents=True, exist_ok=True)
    # Parallel workers all come here at the same moment.
    with FileLock(result.with_suffix(".lock")):
        if not result.exists():
            state = _migrate(executor, targets, plan, *arguments, **options)
            draft = result.with_suffix(f".{os.getpid()}")
            database.connection.execute("VACUUM INTO ?", [str(draft)])
            draft.replace(result)
            return state
    with closing(sqlite3.connect(result)) as source:
        source.backup(database.connection)
    return executor.loader.project_state([(each.app_label, each.name) for each in migrations])


def _fingerprint(migrations):
    digest = hashlib.sha256(f"{django.__version__} {sqlite3.sqlite_version}".encode())
    for migration in migrations:
        digest.update(str(migration).encode() + Path(inspect.getfile(type(migration))).read_bytes())
    return digest.hexdigest()
