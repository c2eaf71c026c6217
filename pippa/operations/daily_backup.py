"""Write one backup a day into `PIPPA_BACKUP_DIR`, and keep the newest few."""

from pathlib import Path

from django.conf import settings
from django.utils import timezone

from conversations.workers import jobs
from pippa.base.database import sqlite_write_lock
from pippa.errors import Refusal
from pippa.operations import backup, encryption

_PREFIX = "pippa-daily-"


def request_if_due() -> None:
    backup.remove_abandoned_drafts(settings.PIPPA_DATA_DIR)
    if settings.PIPPA_BACKUP_DIR and not _todays_file().exists():
        with sqlite_write_lock():
            jobs.request("backup", jobs.WHOLE_ENGINE)


def write(_subject: int) -> bool:
    """Write today's backup unless it exists. Older ones are deleted only once it does."""
    folder = settings.PIPPA_BACKUP_DIR
    if not folder:
        return False
    try:
        check_settings()
        if not (target := _todays_file()).exists():
            backup.remove_abandoned_drafts(folder)
            backup.back_up(target, settings.PIPPA_BACKUP_TO)
            backup.record_last(target)
        # A backup dated ahead, by a clock that was wrong, must not push out today's.
        older = sorted(path for path in folder.glob(f"{_PREFIX}????-??-??.zip*") if path.name <= target.name)
        for path in older[: -settings.PIPPA_BACKUP_KEEP]:
            path.unlink()
    except (Refusal, OSError) as failure:
        raise jobs.RetryLater(str(failure)) from None
    return False


def check_settings() -> None:
    """Refuse a bad key, or a missing folder. It is never made, since its disk may just not be mounted."""
    if settings.PIPPA_BACKUP_DIR and not settings.PIPPA_BACKUP_DIR.is_dir():
        raise Refusal("no_folder", f"There is no folder {settings.PIPPA_BACKUP_DIR} for the daily backups.")
    encryption.recipients(settings.PIPPA_BACKUP_TO)


def _todays_file() -> Path:
    suffix = ".zip.age" if settings.PIPPA_BACKUP_TO else ".zip"
    return Path(f"{settings.PIPPA_BACKUP_DIR}/{_PREFIX}{timezone.now():%Y-%m-%d}{suffix}")
