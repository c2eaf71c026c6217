"""Backups hold reminders, and the copy that an upgrade keeps loses those that have ended."""

import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from conversations import reminders
from conversations.log import upgrade_copies
from pippa.operations import backup, backup_file, restore
from tests.support.environment import ON_POSTGRESQL
from tests.support.log_contents import turns

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


def test_after_a_restore_what_fell_due_since_the_backup_comes_once(
    account, conversation, clock, remind, settings, tmp_path
):
    (settings.PIPPA_DATA_DIR / backup_file.SECRET_KEY).write_text(settings.SECRET_KEY)
    reminder = remind(cron="0 * * * *")
    clock.sweep_after(hours=1)
    backup.back_up(tmp_path / "backup.zip")
    reminders.end_reminder(account, reminder.public_id)

    restore.restore(tmp_path / "backup.zip", lambda kept: None)
    assert [clock.sweep_after(days=1), clock.sweep_after()] == [1, 0]
    assert ["late" in turn.answer for turn in turns(conversation)] == [False, True]


@pytest.mark.any_database
@pytest.mark.skipif(ON_POSTGRESQL, reason="An upgrade keeps a copy only of SQLite.")
def test_ending_a_reminder_reaches_the_copy_that_an_upgrade_kept(account, remind, settings):
    ended = remind("Feed the axolotl")
    remind("Water the ferns")
    path = settings.PIPPA_DATA_DIR / "before-migration-1.sqlite3"
    with closing(sqlite3.connect(path)) as copy:
        connection.connection.backup(copy)
    reminders.end_reminder(account, ended.public_id)
    upgrade_copies.repeat_erasures()
    assert (b"axolotl" in path.read_bytes(), b"ferns" in path.read_bytes()) == (False, True)
