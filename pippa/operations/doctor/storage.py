"""Check the data folder, the database, the attachments, the index and the last backup's age."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, OperationalError, connection
from django.template.defaultfilters import filesizeformat

from conversations import limits
from conversations.log import files
from conversations.models import Attachment, Turn
from conversations.recall.index import indexer
from pippa.errors import Refusal
from pippa.operations import backup, daily_backup, snapshots, upgrading
from pippa.operations.doctor.findings import Finding, advice, ok, problem

LOW_SPACE_BYTES = 1024 * limits.MEGABYTE


def data_folder() -> Iterator[Finding]:
    folder: Path = settings.PIPPA_DATA_DIR
    quoted, free = shlex.quote(str(folder)), shutil.disk_usage(folder).free
    if unwritable := [path for path in (folder, *folder.iterdir()) if not _usable(path)]:
        yield problem(
            f"This user cannot write to {unwritable[0]}.",
            fix=f"Run Pippa as its owner, or take it over: sudo chown -R $(id -un) {quoted}",
        )
    room = f"The data folder, {folder}, has {filesizeformat(free)} free."
    if free > LOW_SPACE_BYTES:
        yield ok(room)
    else:
        finding = problem if free < 2 * limits.ATTACHMENT_BYTES else advice
        yield finding(room, fix="Free some space, or move the folder and set PIPPA_DATA_DIR.")
    if folder.stat().st_mode & 0o007:
        yield advice("Other users of this machine can look into the data folder.", fix=f"chmod o= {quoted}")
    if kept := sorted(path.name for path in folder.glob("before-*")):
        yield advice(
            f"Old copies take up room, and still hold what has been erased since: {', '.join(kept)}.",
            fix="Delete them from the data folder once you are sure that you will not go back.",
        )


def _usable(path: Path) -> bool:
    return path.name == "lost+found" or os.access(path, os.R_OK | os.W_OK)


def database() -> Iterator[Finding]:
    try:
        yield from _sqlite() if connection.vendor == "sqlite" else _postgresql()
        pending = upgrading.pending_migrations()
    except upgrading.NewerDatabase:
        yield problem(
            "A newer Pippa wrote the database.",
            fix="Upgrade Pippa, or go back with `pippa restore` and a copy from before the upgrade.",
        )
    except DatabaseError as error:
        yield _cannot_open(error)
    else:
        if pending:
            state = "is due an upgrade" if upgrading.is_set_up() else "is empty"
            yield advice(f"The database {state}.", fix="Start `pippa serve`, which sees to that.")


def is_up_to_date() -> bool:
    return not upgrading.pending_migrations()


def _sqlite() -> Iterator[Finding]:
    snapshots.check_integrity()
    path = Path(connection.settings_dict["NAME"])
    yield ok(f"The SQLite database, {path}, is whole ({filesizeformat(path.stat().st_size)}).")


def _postgresql() -> Iterator[Finding]:
    # The pool would only say that it timed out, and not why.
    with connection.wrap_database_errors:
        direct = connection.Database.connect(**connection.get_connection_params())  # type: ignore[attr-defined]
    with direct:
        names = ("server_version", "server_encoding", "fsync", "synchronous_commit")
        shown = {name: direct.execute(f"SHOW {name}").fetchone()[0] for name in names}
    yield ok(f"PostgreSQL {shown['server_version']} answers.")
    if shown["server_encoding"] != "UTF8":
        yield problem(
            "The database does not store UTF-8.",
            fix="Make a new one with `createdb -E UTF8 -T template0`, and name it in DATABASE_URL.",
        )
    for name in ("fsync", "synchronous_commit"):
        if shown[name] == "off":
            yield advice(
                f"PostgreSQL has {name} off, so a power cut can lose acknowledged messages.",
                fix=f"Set {name} = on in postgresql.conf, and for this database and role.",
            )


def _cannot_open(error: DatabaseError) -> Finding:
    reason = str(error).partition("\n")[0]
    if connection.vendor == "postgresql":
        fix = "Start PostgreSQL, and check the host, name, user and password in DATABASE_URL."
    elif not isinstance(error, OperationalError):
        fix = "Stop Pippa and run `pippa restore` with your latest backup. It keeps the damaged file."
    else:
        fix = "Check PIPPA_DATA_DIR and DATABASE_URL, and that this user may write there."
    return problem(f"The database cannot be read: {reason}", fix=fix)


def attachments() -> Iterator[Finding]:
    rows = Attachment.objects.values_list("file_key", "size")
    suspects = [key for key, size in rows.all() if _size(files.path(key)) != size]
    # One that was erased while this ran is no loss.
    lost = set(suspects) & {key for key, _ in rows.all()}
    if lost:
        yield problem(
            f"Files that are missing or cut short: {len(lost):,}, such as {files.path(min(lost))}.",
            fix="Give every process the same PIPPA_DATA_DIR, or unzip files/ from a backup into it.",
        )
    else:
        yield ok("Every attachment has its file.")


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def search_index() -> Iterator[Finding]:
    if unindexed := indexer.missing():
        yield problem(f"Turns that recall and search cannot find: {unindexed:,}.", fix="Run `pippa reindex`.")
    else:
        yield ok("Every turn is in the index.")


def backups() -> Iterator[Finding]:
    fix = "Run `pippa backup FILE`, with FILE on another disk, or set PIPPA_BACKUP_DIR for one every day."
    if settings.PIPPA_BACKUP_DIR:
        fix = "A running worker makes one every day. If it fails, the admin's jobs say why."
    try:
        daily_backup.check_settings()
    except Refusal as refusal:
        yield problem(refusal.message, fix="Mend PIPPA_BACKUP_DIR or PIPPA_BACKUP_TO, or mount the disk.")
    if last := backup.last():
        message = f"Days since the last backup: {last.age.days}. {last.path}".rstrip()
        yield advice(message, fix=fix) if last.is_old else ok(message)
    elif Turn.objects.exists():
        yield advice("No backup has been made of this installation.", fix=fix)
