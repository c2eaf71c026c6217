"""`pippa backup`, then `pippa restore`, as real commands."""

import os
import re
import signal
import stat
import sys

import httpx
import pyrage
import pytest

from conversations.log import files
from conversations.log.attachments import sweep_attachments
from tests.support.installation import conversations_of, files_of, rows_of
from tests.support.model_server import STALL, Script
from tests.support.waiting import until

pytestmark = [pytest.mark.any_database, pytest.mark.xdist_group("installations")]

KILLED_BEFORE_THE_COMMIT = """
import os, signal
from pathlib import Path
from pippa.operations import restore

move_files_in = restore._move_files_in
restore._move_files_in = lambda *files: (move_files_in(*files), os.kill(os.getpid(), signal.SIGKILL))
restore.restore(Path({backup!r}), print)
"""


def without_epoch(rows):
    return {**rows, "accounts.Engine": [row["engine_id"] for row in rows["accounts.Engine"]]}


def kept_by(restoring):
    return re.search(r"kept as (.+)", restoring.stdout)[1]


def test_a_sqlite_installation_moves_to_postgresql_and_back_with_everything_intact(
    used_engine, empty_engine, postgresql
):
    assert all(used_engine.rows[f"conversations.{name}"] for name in ("Summary", "Reply", "Enclosure"))
    assert used_engine.rows["outbox.PushKey"]
    moved = empty_engine(DATABASE_URL=postgresql.new_database())
    assert "kept" not in moved.pippa("restore", used_engine.backup).stdout
    assert without_epoch(rows_of(moved)) == without_epoch(used_engine.rows)
    assert files_of(moved) == used_engine.files

    moved.tokens = used_engine.engine.tokens
    owner = moved.start().owner
    assert conversations_of(owner) == used_engine.seen
    device = owner.call("GET", "/api/devices/self")
    assert [name for name in device if device[name] != used_engine.device[name]] == ["log_epoch"]
    admin = httpx.get(f"{moved.url}/admin/", cookies=used_engine.cookies, trust_env=False, timeout=60)
    assert admin.status_code == 200
    assert owner.http.post("/api/conversations", json={"id": used_engine.deleted}).status_code == 410
    assert owner.call("GET", "/api/search?q=결제")["results"]

    # Every table's next key follows the restored ones.
    enclosed = [owner.upload("new.txt", b"Written on PostgreSQL.")]
    new = owner.ask(owner.new_conversation(title="After the move"), "A harpsichord", attachments=enclosed)
    assert new["status"] == "answered"
    key, encrypted = pyrage.x25519.Identity.generate(), moved.folder / "backup.zip.age"
    moved.pippa("backup", encrypted, "--to", str(key.to_public()))

    back = empty_engine()
    (back.folder / "key.txt").write_text(str(key))
    assert "--identity" in back.pippa("restore", encrypted, check=False).stderr
    back.pippa("restore", encrypted, "--identity", "key.txt")
    back.tokens = moved.tokens
    assert conversations_of(back.start().owner) == conversations_of(owner)
    assert (
        back.owner.call("GET", "/api/search?q=harpsichord")["results"][0]["request_id"] == new["request_id"]
    )


@pytest.mark.parametrize("on_postgresql", [False, True], ids=["sqlite", "postgresql"])
def test_a_restore_keeps_what_it_replaces_and_a_crash_in_it_changes_nothing(
    used_engine, new_engine, on_postgresql
):
    engine = new_engine(on_postgresql=on_postgresql).start()
    person = engine.person()
    person.ask(
        person.new_conversation(title="Mine"), "A xylophone", attachments=[person.upload("a.txt", b"A")]
    )
    mine = conversations_of(person)

    refused = engine.pippa("restore", used_engine.backup, check=False)
    assert (refused.returncode, "Stop `pippa serve`" in refused.stderr) == (1, True)
    engine.kill()

    before = rows_of(engine)
    crash = (
        f"import django; django.setup()\n{KILLED_BEFORE_THE_COMMIT.format(backup=str(used_engine.backup))}"
    )
    assert engine._run([sys.executable, "-c", crash], check=False).returncode == -signal.SIGKILL
    assert rows_of(engine) == before

    kept = kept_by(engine.pippa("restore", used_engine.backup))
    assert without_epoch(rows_of(engine)) == without_epoch(used_engine.rows)
    assert not (engine.data_dir / "restoring").exists()
    assert files_of(engine) == used_engine.files

    engine.pippa("restore", kept)
    engine.start()
    assert conversations_of(person) == mine
    assert [hit["seq"] for hit in person.call("GET", "/api/search?q=xylophone")["results"]] == [1]
    assert engine.owner.call("GET", "/api/search?q=zither")["results"] == []


def test_a_restore_mends_a_ruined_database_and_keeps_the_ruin(used_engine, empty_engine):
    engine = empty_engine()
    engine.copy_from(used_engine.engine)
    for log in engine.data_dir.glob("pippa.sqlite3-*"):
        log.unlink()
    ruin = (engine.data_dir / "pippa.sqlite3").read_bytes()[:30_000]
    (engine.data_dir / "pippa.sqlite3").write_bytes(ruin)

    assert "`pippa restore`" in engine.pippa("doctor", check=False).stdout
    kept = engine.data_dir / kept_by(engine.pippa("restore", used_engine.backup))
    assert (kept / "pippa.sqlite3").read_bytes() == ruin
    assert {path.name for path in (kept / "files").iterdir()} == set(used_engine.files)
    assert without_epoch(rows_of(engine)) == without_epoch(used_engine.rows)


def test_a_turn_that_was_being_answered_at_the_backup_is_answered_after_the_restore(new_engine, empty_engine):
    engine = new_engine(PIPPA_LEASE_SECONDS=2).start()
    engine.model.respond = lambda call: Script(["Half an ", STALL])
    person = engine.person()
    conversation = person.new_conversation()
    first, second = person.send(conversation, "One"), person.send(conversation, "Two")
    until(lambda: person.turn(first)["answer"])
    engine.pippa("backup", "backup.zip")

    restored = empty_engine()
    restored.pippa("restore", engine.folder / "backup.zip")
    restored.tokens = engine.tokens
    person = restored.start().person(person.username)
    assert [person.finished(each)["answer"] for each in (first, second)] == ["Here is my answer."] * 2


def test_an_empty_database_does_not_sweep_away_the_files_of_the_real_one(account):
    """As when DATABASE_URL is set, and Pippa started, before the restore."""
    path = files.path(files.receive([b"From last year"]).key)
    os.utime(path, (0, 0))
    sweep_attachments()
    assert path.exists()


def test_only_its_owner_can_read_a_backup(used_engine):
    assert stat.S_IMODE(used_engine.backup.stat().st_mode) == 0o600
