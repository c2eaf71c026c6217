"""Bringing the database up to date at start-up."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

OWN_APPS = ("accounts", "conversations", "archive", "outbox")
MIGRATION_LOCK = 0x70697070


class NewerDatabase(Exception):
    pass


def migrate() -> None:
    if _is_behind():
        with _alone():
            if _is_behind():
                _keep_a_copy()
                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    unknown = set(executor.loader.applied_migrations) - set(executor.loader.graph.nodes)
    if any(app in OWN_APPS for app, _ in unknown):
        raise NewerDatabase(
            "This database was written by a newer Pippa. Upgrade, or restore an older backup."
        )
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def _alone() -> Iterator[None]:
    """Processes that start together must not migrate together. On PostgreSQL they may share no folder."""
    if connection.vendor == "sqlite":
        with FileLock(settings.PIPPA_DATA_DIR / "migrating.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


def _keep_a_copy() -> None:
    if connection.vendor != "sqlite" or "accounts_account" not in connection.introspection.table_names():
        return
    copy = Path(settings.PIPPA_DATA_DIR) / f"before-migration-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    with closing(sqlite3.connect(copy)) as target:
        connection.connection.backup(target)
    print(f"Upgrading the database. The old one is kept as {copy}", file=sys.stderr)
