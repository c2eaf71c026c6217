"""One backup a day, the newest few kept, and an operator who is told when that stops."""

import os
import time

import pyrage
import pytest
from django.utils import timezone

from conversations.models import Job
from conversations.workers import jobs
from pippa.operations import backup, backup_file, daily_backup, encryption
from pippa.operations.doctor import Level, storage
from pippa.tasks import JOB_KINDS
from tests.support.waiting import until

pytestmark = [pytest.mark.any_database, pytest.mark.slow]
TODAY = f"pippa-daily-{timezone.now():%Y-%m-%d}.zip"


@pytest.fixture
def folder(settings, tmp_path):
    settings.PIPPA_BACKUP_DIR = tmp_path / "backups"
    settings.PIPPA_BACKUP_DIR.mkdir()
    return settings.PIPPA_BACKUP_DIR


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def run_the_job():
    daily_backup.request_if_due()
    return jobs.work("backup", JOB_KINDS["backup"])


def test_a_running_engine_backs_itself_up(empty_engine, sqlite_template, tmp_path):
    engine = empty_engine()
    engine.copy_from(sqlite_template)
    engine.start(PIPPA_BACKUP_DIR=tmp_path)
    [made] = until(lambda: list(tmp_path.glob("pippa-daily-*")))
    assert backup_file.is_backup(made)


def test_it_is_made_once_a_day_and_only_the_oldest_daily_ones_go(transactional_db, settings, folder):
    (settings.PIPPA_DATA_DIR / "secret-key").write_text("secret")
    settings.PIPPA_BACKUP_KEEP = 2
    settings.PIPPA_BACKUP_TO = [str(pyrage.x25519.Identity.generate().to_public())]
    kept = ["pippa-daily-2020-01-03.zip", "pippa-daily-2999-01-01.zip", "pippa.zip"]
    for name in ["pippa-daily-2020-01-01.zip", "pippa-daily-2020-01-02.zip.age", *kept]:
        (folder / name).touch()
    for parent in (folder, settings.PIPPA_DATA_DIR):
        (parent / ".pippa-backup-killed").mkdir()

    assert (run_the_job(), run_the_job()) == (1, 0)
    assert names(folder) == sorted([*kept, f"{TODAY}.age"])
    assert not list(settings.PIPPA_DATA_DIR.glob(".pippa-backup-*"))
    assert encryption.is_encrypted(folder / f"{TODAY}.age")
    assert backup.last().path == str(folder / f"{TODAY}.age")


def test_a_failure_deletes_nothing_and_is_reported(db, settings, folder):
    settings.PIPPA_BACKUP_KEEP, settings.PIPPA_BACKUP_TO = 1, ["age1mistyped"]
    (folder / "pippa-daily-2020-01-01.zip").touch()
    run_the_job()
    assert names(folder) == ["pippa-daily-2020-01-01.zip"]
    assert "not a public key" in Job.objects.get(kind="backup", failures=1).error
    assert [finding.level for finding in storage.backups()] == [Level.PROBLEM]


def test_a_disk_that_is_not_mounted_is_not_written_under(db, folder):
    folder.rmdir()
    run_the_job()
    assert (folder.exists(), "no folder" in Job.objects.get(kind="backup").error) == (False, True)


def test_a_draft_in_use_is_left_alone(tmp_path):
    with backup._draft_folder(tmp_path) as in_use:
        backup.remove_abandoned_drafts(tmp_path)
        assert in_use.exists()


def test_the_admin_and_doctor_show_the_last_one_and_say_when_it_is_old(admin_client, folder):
    assert "No backup has been made" in admin_client.get("/admin/").text
    backup.record_last(folder / TODAY)
    for days, level in [(1, Level.OK), (3, Level.ADVICE)]:
        os.utime(backup.last_backup_marker(), (time.time() - days * 86400,) * 2)
        page, [finding] = admin_client.get("/admin/").text, storage.backups()
        assert (TODAY in page, "too long" in page) == (True, level == Level.ADVICE)
        assert (TODAY in finding.message, finding.level) == (True, level)
