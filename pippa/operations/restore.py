"""Replace the installation's data with a backup.

Nothing live is touched until the backup has been verified and migrated, and what it replaces has been kept.
The rows then change in one transaction, after the files that they refer to, so a crash leaves the old log
or the new one.
"""

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, DatabaseError, OperationalError, connection, transaction

from conversations.log import files
from conversations.models import WorkerBeat
from conversations.recall.index import indexer
from pippa.accounts.models import Account, Engine
from pippa.base import durable
from pippa.errors import Refusal
from pippa.operations import backup, backup_file, encryption, folder_lock, snapshots, tables, upgrading

SQLITE_SIGNATURE = b"SQLite format 3\0"


def restore(source: Path, on_kept: Callable[[Path], None], key_file: Path | None = None) -> backup.Contents:
    """Restore `source`. If data is replaced, call `on_kept` first with the path of its copy."""
    folder_lock.take()
    with _staging() as staged:
        _unpack(source, staged, key_file)
        if kept := _back_up_current_data():
            on_kept(kept)
        upgrading.migrate()
        replaced = backup.files_referred_to(DEFAULT_DB_ALIAS)
        with snapshots.opened(staged / backup_file.DATABASE), transaction.atomic():
            tables.copy(apps, source=snapshots.ALIAS, target=DEFAULT_DB_ALIAS)
            _start_new_epoch()
            indexer.rebuild()
            wanted = backup.files_referred_to(DEFAULT_DB_ALIAS)
            _move_files_in(staged / backup_file.FILES, wanted)
        _move_key_in(staged / backup_file.SECRET_KEY)
    for path in replaced - wanted:
        path.unlink(missing_ok=True)
    if connection.vendor == "postgresql":
        # Until autovacuum came round, queries would be planned as for empty tables.
        connection.cursor().execute("ANALYZE")
    return backup.contents(DEFAULT_DB_ALIAS, sum(not path.exists() for path in wanted))


@contextmanager
def _staging() -> Iterator[Path]:
    folder = Path(settings.PIPPA_DATA_DIR) / "restoring"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def _unpack(source: Path, staged: Path, key_file: Path | None) -> None:
    """Stage and migrate a backup. A bare snapshot, as is made before a migration, uses the live files."""
    with source.open("rb") as file:
        bare = file.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE
    if bare and Path(f"{source}-wal").exists():
        raise Refusal("not_a_backup", f"Part of that database is in {source}-wal. Use `pippa backup` on it.")
    if bare:
        shutil.copyfile(source, staged / backup_file.DATABASE)
    elif encryption.is_encrypted(source):
        if key_file is None:
            raise Refusal("encrypted", f"{source} is encrypted. Name its secret key with --identity FILE.")
        encryption.decrypt(source, plain := staged / "decrypted.zip", key_file)
        backup_file.unpack(plain, staged)
        plain.unlink()
    else:
        backup_file.unpack(source, staged)
    try:
        snapshots.verify_and_migrate(staged / backup_file.DATABASE)
    except DatabaseError as error:
        raise Refusal("damaged_backup", f"{source} is damaged: {error}. Try another backup.") from None


def _back_up_current_data() -> Path | None:
    try:
        if connection.vendor == "sqlite":
            snapshots.check_integrity()
        upgrading.pending_migrations()
        if not upgrading.is_set_up() or not Account.objects.exists():
            return None
        kept = upgrading.unused_name("before-restore", ".zip")
        backup.back_up(kept)
    except (DatabaseError, upgrading.NewerDatabase) as error:
        # An OperationalError is a lock, a full disk or the like, and no sign of damage.
        if connection.vendor != "sqlite" or isinstance(error, OperationalError):
            raise
        return _set_aside()
    return kept


def _set_aside() -> Path:
    """Move a SQLite database that this version cannot read, unchanged, to a data folder of its own."""
    connection.close()
    kept, database = upgrading.unused_name("before-restore"), Path(connection.settings_dict["NAME"])
    kept.mkdir(0o700)
    if files.folder().exists():
        shutil.copytree(files.folder(), kept / backup_file.FILES)
    shutil.copy(settings.PIPPA_DATA_DIR / backup_file.SECRET_KEY, kept)
    for suffix in ("-shm", "-wal", ""):
        if (part := Path(f"{database}{suffix}")).exists():
            shutil.move(part, kept / f"{backup_file.DATABASE}{suffix}")
    return kept


def _start_new_epoch() -> None:
    Engine.objects.update_or_create(pk=1, defaults={"log_epoch": uuid.uuid4()})
    WorkerBeat.objects.all().delete()


def _move_files_in(staged: Path, wanted: set[Path]) -> None:
    files.folder().mkdir(exist_ok=True)
    durable.sync(files.folder().parent)
    for path in wanted:
        if (staged / path.name).exists():
            # The folder of files may be a mount of its own, where a move is a copy that can be cut short.
            draft = Path(shutil.move(staged / path.name, path.with_suffix(".part")))
            durable.replace(draft, path)


def _move_key_in(staged: Path) -> None:
    if staged.exists():
        staged.chmod(0o600)
        durable.replace(staged, settings.PIPPA_DATA_DIR / backup_file.SECRET_KEY)
