"""Erased words leave the bytes of the data folder, on SQLite."""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.db import connection, transaction

from conversations import log
from conversations.log import scrubbing
from conversations.models import Summary
from tests.formats.make import FIXTURES
from tests.support.engine import OWNER, Engine
from tests.support.in_process import submit
from tests.support.model_server import ModelServer
from tests.support.stored_text import files_holding, text_of
from tests.support.waiting import until

pytestmark = [pytest.mark.any_database, pytest.mark.slow]

SECRET = "xylophonequartz"


def test_erased_words_leave_the_files_once_a_reader_lets_go_and_at_a_clean_stop(new_engine):
    engine = new_engine(on_postgresql=False).start()
    person = engine.person()
    conversation = person.new_conversation(title="Secrets")
    first, second = (
        person.ask(conversation, word, attachments=[person.upload("a.txt", word.encode() * 900)])[
            "request_id"
        ]
        for word in (SECRET, SECRET[::-1])
    )

    with closing(sqlite3.connect(engine.data_dir / "pippa.sqlite3", isolation_level=None)) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT count(*) FROM conversations_turn")
        person.http.delete(f"/api/turns/{first}").raise_for_status()
        assert person.ask(conversation, "Are you held up?")["status"] == "answered"
    until(lambda: not files_holding(SECRET, engine.data_dir), 60, "the scrub")

    assert files_holding(SECRET[::-1], engine.data_dir)
    person.http.delete(f"/api/turns/{second}").raise_for_status()
    assert engine.stop() == 0
    assert files_holding(SECRET[::-1], engine.data_dir) == []


def test_erasing_reaches_the_copy_that_an_upgrade_kept_and_leaves_it_fit_to_use(tmp_path):
    release = FIXTURES / "0.1.0"
    with ModelServer() as model, closing(Engine(tmp_path, model)) as engine:
        shutil.unpack_archive(release / "data-folder.zip", engine.data_dir)
        engine.tokens[OWNER] = json.loads((release / "known.json").read_text())["token"]
        owner = engine.start().owner
        (copy,) = engine.data_dir.glob("before-migration-*")
        assert copy.name in files_holding("zither", engine.data_dir)

        while found := owner.call("GET", "/api/search?q=zither")["results"]:
            owner.http.delete(f"/api/turns/{found[0]['request_id']}").raise_for_status()
        until(lambda: not files_holding("zither", engine.data_dir), 60, "the scrub")
        until(lambda: not files_holding("ferry.txt", engine.data_dir), 60, "the file to go")

    assert copy.name in files_holding("Say it twice", engine.data_dir)
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []


@pytest.mark.django_db(transaction=True)
def test_no_copy_stays_of_a_row_that_sqlite_had_moved_within_its_page(conversation):
    chance = random.Random(1)
    summaries = Summary.objects.bulk_create(
        Summary(
            conversation=conversation,
            first_seq=seq,
            last_seq=seq,
            text=(SECRET if seq % 4 else "") + "." * chance.randrange(600),
        )
        for seq in range(3000)
    )
    doomed = [[summary.pk] for summary in summaries if SECRET in summary.text]
    chance.shuffle(doomed)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(f"DELETE FROM {Summary._meta.db_table} WHERE id = %s", doomed)
    scrubbing.scrub()
    assert text_of([connection.settings_dict["NAME"]]).count(SECRET) == 0


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("busy_for", "waited"), [(0, 2), (5, 7), (10**6, 30)])
def test_a_long_rebuild_waits_for_a_quiet_moment_but_not_for_ever(
    conversation, monkeypatch, busy_for, waited
):
    turn, clock, rebuilt_at = submit(conversation, "Is anyone there?"), [0], []

    def wait(seconds):
        if clock[0] >= busy_for:
            log.cancel_turn(conversation.account, turn.request_id)
        clock[0] += seconds

    monkeypatch.setattr(scrubbing, "SMALL_BYTES", 0)
    monkeypatch.setattr(scrubbing, "stopping", SimpleNamespace(wait=wait))
    monkeypatch.setattr(scrubbing, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(scrubbing, "_rebuild", lambda: not rebuilt_at.append(clock[0]))
    assert not scrubbing.scrub()
    assert rebuilt_at == [waited]
