"""Store uploaded exports and import them in a background job.

An upload is on disk before its row exists, and its job resumes after a crash.
"""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from conversations import limits
from conversations.archive.importer import import_archive
from conversations.archive.models import Upload
from conversations.archive.report import Report
from conversations.workers import jobs
from conversations.workers.lifecycle import Stopping, stopping
from pippa.accounts.models import Account
from pippa.base import durable
from pippa.base.database import release_connection, sqlite_write_lock
from pippa.base.text import one_line, storable
from pippa.errors import Refusal, TooMany, storage_trouble

logger = logging.getLogger(__name__)

SAVE_SECONDS = 0.5
MOST_STARTS = 10
"""A file whose import has started this often without progress may be what kills its workers."""
ORPHAN_LIFE = timedelta(hours=24)


class _Stopped(Exception):
    """The person pressed Stop."""


def receive(account: Account, name: str, chunks: Iterable[bytes]) -> Upload:
    name, language = one_line(name, limits.FILE_NAME_CHARACTERS), translation.get_language() or "en"
    upload = Upload(account=account, name=name, language=language)
    _sweep()
    if _unfinished().filter(account=account).count() >= limits.WAITING_IMPORTS:
        raise TooMany("too_many_uploads", _("Too many imports are waiting. Try again when some have ended."))
    release_connection()
    try:
        with upload.path.open("xb") as file:
            file.writelines(chunks)
        durable.sync(upload.path)
        durable.sync(upload.folder())
        with sqlite_write_lock(), transaction.atomic():
            upload.save()
            jobs.request("import", upload.pk)
    except Exception:
        upload.path.unlink(missing_ok=True)
        raise
    return upload


def listed(account: Account, **only: UUID) -> list[tuple[Upload, Report]]:
    return [(upload, Report.load(upload.report)) for upload in account.uploads.filter(**only).order_by("-pk")]


def stop(account: Account, public_id: UUID) -> None:
    _update(_unfinished().filter(account=account, public_id=public_id), state=Upload.State.STOPPED)


def dismiss(account: Account, public_id: UUID) -> None:
    """Delete a report, and with it the titles that it names."""
    if upload := account.uploads.filter(public_id=public_id).exclude(state__in=Upload.UNFINISHED).first():
        upload.delete()
        upload.path.unlink(missing_ok=True)


def work(upload_id: int) -> bool:
    """Run the import job. After a restart it resumes from the last report that it saved."""
    upload = Upload.objects.select_related("account").filter(pk=upload_id).first()
    if upload is None:
        return False
    if _update(_unfinished().filter(pk=upload.pk), state=Upload.State.IMPORTING, starts=F("starts") + 1):
        report = Report.load(upload.report)
        with translation.override(upload.language):
            state, problem = _run(upload, report)
        ending = {"state": state, "problem": storable(problem), "report": report.dump()}
        _update(Upload.objects.filter(pk=upload.pk), **ending)
    upload.path.unlink(missing_ok=True)
    return False


def _run(upload: Upload, report: Report) -> tuple[Upload.State, str]:
    if not upload.path.exists():
        return Upload.State.FAILED, _("The uploaded file is no longer here. Upload it again.")
    if upload.starts >= MOST_STARTS:
        return Upload.State.FAILED, _("This import was interrupted every time. The engine's log may say why.")
    try:
        import_archive(upload.account, upload.path, report, _Checkpoint(upload, report), name=upload.name)
    except _Stopped:
        return Upload.State.STOPPED, ""
    except Refusal as refusal:
        return Upload.State.FAILED, refusal.message
    except Stopping:
        raise
    except Exception as fault:
        if trouble := storage_trouble(fault):
            if trouble.code == "busy":
                raise
            return Upload.State.FAILED, _(
                "Pippa's disk is full. Free some space, then import the file again."
            )
        logger.exception("An import failed")
        return Upload.State.FAILED, _("Something went wrong on my side. The engine's log has the details.")
    return Upload.State.FAILED if report.nothing_readable else Upload.State.DONE, ""


class _Checkpoint:
    """A progress callback that saves the report now and then, and raises on Stop or at shutdown."""

    def __init__(self, upload: Upload, report: Report) -> None:
        self._upload, self._report = upload, report
        self._saved_at = time.monotonic()
        self._stop_after: int | None = None

    def __call__(self, fraction: float) -> None:
        # Stop waits for the current conversation, which would otherwise stay half filled and hidden.
        if self._stop_after is not None and self._report.seen > self._stop_after:
            raise _Stopped
        if stopping.is_set() or time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self._save(int(fraction * 100))
        if stopping.is_set():
            raise Stopping

    def _save(self, percent: int) -> None:
        further = {"percent": percent, "starts": 0} if percent > self._upload.percent else {}
        if not _update(_unfinished().filter(pk=self._upload.pk), report=self._report.dump(), **further):
            self._stop_after = self._report.seen
        self._saved_at = time.monotonic()


def _unfinished() -> QuerySet[Upload]:
    return Upload.objects.filter(state__in=Upload.UNFINISHED)


def _update(uploads: QuerySet[Upload], **values: Any) -> int:
    with sqlite_write_lock():
        return uploads.update(**values)


def _sweep() -> None:
    """Remove the files that a crash or a restore left without a job."""
    Upload.folder().mkdir(exist_ok=True)
    in_use = {upload.path for upload in _unfinished().only("public_id")}
    for path in set(Upload.folder().iterdir()) - in_use:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - ORPHAN_LIFE.total_seconds():
                path.unlink()
