"""Write a consistent backup of the whole installation to one file, even while the engine runs."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS
from django.utils import timezone
from filelock import FileLock

from conversations.log import files
from conversations.models import Attachment, Conversation, Turn
from pippa.accounts.models import Account
from pippa.base import durable
from pippa.errors import Refusal
from pippa.operations import backup_file, encryption, snapshots, upgrading

MOST_SNAPSHOTS = 8
OLD_AFTER = timedelta(days=30)
DAILY_OLD_AFTER = timedelta(days=2)
_DRAFTS = ".pippa-backup-"


@dataclass(frozen=True)
class Contents:
    accounts: int
    conversations: int
    turns: int
    attachments: int
    missing_files: int
    """Files that the database refers to and that were not on disk."""


@dataclass(frozen=True)
class LastBackup:
    made_at: datetime
    path: str
    """Empty if version 0.1.0 made it."""

    @property
    def age(self) -> timedelta:
        return timezone.now() - self.made_at

    @property
    def is_old(self) -> bool:
        return self.age > (DAILY_OLD_AFTER if settings.PIPPA_BACKUP_DIR else OLD_AFTER)


def contents(alias: str, missing_files: int) -> Contents:
    conversations = Conversation.objects.using(alias).filter(state=Conversation.State.OPEN)
    turns = Turn.objects.using(alias).exclude(status=Turn.Status.ERASED)
    turns = turns.exclude(conversation__state=Conversation.State.FILES)
    return Contents(
        Account.objects.using(alias).count(),
        conversations.count(),
        turns.count(),
        Attachment.objects.using(alias).count(),
        missing_files,
    )


def files_referred_to(alias: str) -> set[Path]:
    paths = set()
    for key, reading in Attachment.objects.using(alias).values_list("file_key", "reading"):
        paths.add(files.path(key))
        if reading == Attachment.Reading.PICTURE:
            paths.add(files.picture_path(key))
    return paths


def last_backup_marker() -> Path:
    return Path(settings.PIPPA_DATA_DIR) / "last-backup"


def record_last(target: Path) -> None:
    with suppress(OSError):
        last_backup_marker().write_bytes(bytes(target))


def last() -> LastBackup | None:
    if not (marker := last_backup_marker()).exists():
        return None
    made_at = datetime.fromtimestamp(marker.stat().st_mtime, UTC)
    return LastBackup(min(made_at, timezone.now()), marker.read_text("utf-8", "replace"))


def back_up(target: Path, public_keys: Sequence[str] = ()) -> Contents:
    """Write a backup. `target` is created or replaced only once it is complete and on disk.

    With `public_keys` it is encrypted, and nothing readable is written outside the data folder.
    """
    if not upgrading.is_set_up():
        raise Refusal("empty", "There is nothing to back up here. Check PIPPA_DATA_DIR and DATABASE_URL.")
    if target.exists() and not (target.is_file() and _replaceable(target, bool(public_keys))):
        raise Refusal("in_the_way", f"{target} exists and is not a backup of this kind. Name a new file.")
    with (
        _draft_folder(target.parent) as beside,
        _draft_folder(settings.PIPPA_DATA_DIR) if public_keys else nullcontext(beside) as for_snapshot,
    ):
        draft = beside / "backup"
        draft.touch(0o600)
        with (
            draft.open("wb") as file,
            encryption.encrypting(file, public_keys) if public_keys else nullcontext(file) as stream,
            ZipFile(stream, "w", compresslevel=1) as archive,
        ):
            held = _write_contents(backup_file.Writer(archive), for_snapshot / backup_file.DATABASE)
        durable.replace(draft, target)
    return held


def remove_abandoned_drafts(folder: Path) -> None:
    """Delete what killed backups left in `folder`. It may hold words that have been erased since."""
    for drafts in folder.glob(f"{_DRAFTS}*"):
        with suppress(OSError), FileLock(drafts / "lock", timeout=0):
            shutil.rmtree(drafts)


@contextmanager
def _draft_folder(parent: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=_DRAFTS, dir=parent) as name, FileLock(Path(name) / "lock"):
        yield Path(name)


def _replaceable(target: Path, encrypted: bool) -> bool:
    # Without its key, an encrypted backup cannot be told from any other age file.
    is_same_kind = encryption.is_encrypted if encrypted else backup_file.is_backup
    return target.stat().st_size == 0 or is_same_kind(target)


def _write_contents(writer: backup_file.Writer, snapshot: Path) -> Contents:
    """Add the files, a snapshot and the secret key.

    Erasing deletes a row before its file. So a file that is missing for two snapshots in a row was lost,
    not erased.
    """
    missing = _add_files(writer, DEFAULT_DB_ALIAS)
    for _ in range(MOST_SNAPSHOTS):
        taken_at, missing_before = timezone.now(), missing
        snapshots.take(snapshot)
        with snapshots.opened(snapshot):
            missing = _add_files(writer, snapshots.ALIAS)
            if not missing <= missing_before:
                continue
            held = contents(snapshots.ALIAS, len(missing))
        writer.add(backup_file.DATABASE, snapshot)
        writer.add(backup_file.SECRET_KEY, settings.PIPPA_DATA_DIR / backup_file.SECRET_KEY)
        writer.finish(taken_at)
        return held
    raise Refusal("busy", "Attachments are being erased faster than they can be copied. Try again later.")


def _add_files(writer: backup_file.Writer, alias: str) -> set[Path]:
    """Add the files that the database refers to, and return those missing from the disk."""
    wanted = {f"{backup_file.FILES}/{path.name}": path for path in files_referred_to(alias)}
    for name in sorted(wanted.keys() - writer.hashes.keys()):
        with suppress(FileNotFoundError):
            writer.add(name, wanted[name])
    return {wanted[name] for name in wanted.keys() - writer.hashes.keys()}
