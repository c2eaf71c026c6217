"""Forgetting, editing, erasing and keeping apart reach a fact wherever it is, and last."""

import io
import json
import sqlite3
import uuid
import zipfile
from contextlib import closing

import pytest
from django.db import connection

from conversations import log
from conversations.llm.erasure_watch import Erased, ErasureWatch
from tests.support.in_process import ask, client_for, do_background_work, fill
from tests.support.log_contents import exported
from tests.support.stored_text import every_row, files_holding, text_of

pytestmark = pytest.mark.slow

LEEDS, YORK, BATH = "Lives in Leeds", "Lives in York", "Lives in Bath"


def fork(turn):
    source = {"source_id": turn.conversation.public_id, "before_seq": turn.seq + 1}
    return log.fork_conversation(turn.account, uuid.uuid4(), origin_surface="api", **source)[0]


def listed(account):
    return client_for(account).get("/api/facts").json()["results"]


@pytest.fixture
def moved(memory):
    memory.tell("I live in Leeds", LEEDS)
    return memory.tell("We moved to York", YORK, LEEDS)


def test_undoing_a_fact_makes_the_one_it_replaced_current_again(memory, moved):
    revision = memory.account.turns.get(pk=moved.pk).revision
    memory.forget(YORK)
    assert (memory.statuses(), memory.noted(moved)) == ({LEEDS: "current"}, [])
    assert memory.account.turns.get(pk=moved.pk).revision > revision


def test_erasing_the_source_of_a_fact_makes_the_one_it_replaced_current_again(memory, moved):
    log.erase_turn(memory.account, moved.request_id)
    assert memory.statuses() == {LEEDS: "current"}
    assert "York" not in every_row()


def test_a_fact_stays_outdated_while_any_later_one_is_known(memory, moved):
    memory.tell("Now I am in Bath", BATH, YORK)
    memory.forget(YORK)
    assert memory.statuses() == {BATH: "current", LEEDS: "outdated"}


def test_a_conversation_kept_apart_gives_no_fact_while_it_is_apart_and_gets_none(memory, moved):
    copy, before = fork(moved), memory.facts()
    log.update_conversation(memory.account, copy.public_id, kept_apart=True)
    assert memory.statuses() == {LEEDS: "current"}
    assert "York" not in memory.prompt("Where did we move to?")
    assert "Leeds" not in memory.prompt("Where do I live?", within=copy)

    log.update_conversation(memory.account, copy.public_id, kept_apart=False)
    assert memory.facts() == before


def test_a_forks_copy_is_the_same_source_and_only_the_last_source_takes_the_fact_with_it(memory):
    first = memory.tell("I live in Leeds", LEEDS)
    copy = fork(first).turns.get()
    second = memory.tell("Leeds is my home", LEEDS)
    assert (len(memory.facts()[0]["sources"]), memory.noted(copy)) == (2, [LEEDS])

    log.erase_turn(memory.account, second.request_id)
    log.delete_conversation(memory.account, first.conversation.public_id)
    assert [each["request_id"] for each in memory.facts()[0]["sources"]] == [str(copy.request_id)]
    log.erase_turn(memory.account, copy.request_id)
    assert not memory.account.facts.exists()


def test_a_forgotten_facts_source_reaches_no_other_conversation_nor_does_its_title(memory):
    memory.model.respond_summary = lambda call: "Warfarin notes"
    turn = memory.tell("I take warfarin daily", "Takes warfarin")
    ask(turn.conversation, "The pharmacy is on Mill Lane")
    do_background_work()
    question = "Which pharmacy is it, and what do I take daily?"
    assert "Warfarin notes" in memory.prompt(question)
    url = memory.url("Takes warfarin")
    memory.forget("Takes warfarin")
    fork(turn)

    assert "Mill Lane" in memory.prompt(question)
    assert "warfarin" not in memory.prompt(question).lower()
    assert "I take warfarin" in memory.prompt(question, within=turn.conversation)
    (source,) = memory.api.get(f"{url}/sources").json()["results"]
    assert (source["request_id"], source["quote"]) == (str(turn.request_id), "")


def test_forgetting_stops_a_request_that_was_built_before_it(memory):
    memory.api.post("/api/facts", {"id": uuid.uuid4(), "text": YORK}, format="json")
    watch = ErasureWatch(memory.account.pk)
    memory.forget(YORK)
    with pytest.raises(Erased):
        watch.check()


def test_reading_history_undoes_no_edit_and_no_forgetting_but_saying_it_anew_is_heard(memory, conversation):
    fill(conversation, [("I live in Leeds", "Nice."), ("I am a nurse", "Good.")])
    memory.tell("I live in Leeds", LEEDS)
    memory.tell("I am a nurse", "Is a nurse")
    memory.forget(LEEDS)
    memory.api.patch(memory.url("Is a nurse"), {"text": "Is a midwife"}, format="json")
    memory.api.post("/api/facts/history")
    memory.read()
    assert list(memory.statuses()) == ["Is a midwife"]

    memory.tell("I live in Leeds")
    assert list(memory.statuses()) == [LEEDS, "Is a midwife"]


def test_an_export_carries_facts_edits_and_forgetting_and_an_older_one_undoes_none(
    memory, moved, run_import, other_account
):
    memory.tell("I am a nurse", "Is a nurse")
    memory.tell("I keep bees", "Is an apiarist")
    erased = memory.tell("I have a cat", "Has a cat")
    memory.api.post("/api/facts", {"id": uuid.uuid4(), "text": "Likes tea"}, format="json")
    older = exported(memory.account)
    memory.forget("Is an apiarist")
    memory.api.patch(memory.url("Is a nurse"), {"text": "Is a midwife"}, format="json")
    log.erase_turn(memory.account, erased.request_id)
    expected, newer = memory.facts(), exported(memory.account)

    assert run_import(older).facts == 0
    assert memory.facts() == expected
    assert run_import(newer, to=other_account).facts == 4
    run_import(older, to=other_account)
    assert listed(other_account) == expected
    assert "apiarist" not in every_row()


def test_a_newer_export_brings_its_forgetting_and_its_edits(memory, moved, run_import, other_account):
    run_import(exported(memory.account), to=other_account)
    memory.forget(YORK)
    memory.api.patch(memory.url(LEEDS), {"text": BATH}, format="json")
    run_import(exported(memory.account), to=other_account)
    assert listed(other_account) == memory.facts()


def test_an_export_lists_among_its_parts_only_kinds_that_the_first_release_reads(
    memory, moved, run_import, other_account
):
    archive = exported(memory.account)
    lines = map(json.loads, zipfile.ZipFile(io.BytesIO(archive)).read("log.jsonl").splitlines())
    contexts = [reply["context"] for line in lines for reply in line.get("replies", [])]
    assert "facts" not in [part["kind"] for context in contexts for part in context["parts"]]

    run_import(archive, to=other_account)
    part = client_for(other_account).get(f"/api/turns/{moved.request_id}/context").json()["parts"][0]
    assert (part["kind"], part["not_exported"]) == ("facts", True)


@pytest.mark.django_db(transaction=True)
def test_the_words_of_a_forgotten_or_erased_fact_leave_the_files(memory, settings):
    memory.tell("I keep bees", "Is an apiarist")
    erased = memory.tell("I collect stamps", "Is a philatelist")
    memory.tell("I ring bells", "Is a campanologist")
    copy = settings.PIPPA_DATA_DIR / "before-migration-1.sqlite3"
    if on_sqlite := connection.vendor == "sqlite":
        connection.cursor().execute("VACUUM INTO %s", [str(copy)])
    memory.forget("Is an apiarist")
    log.erase_turn(memory.account, erased.request_id)
    do_background_work()

    files = [f"{connection.settings_dict['NAME']}{suffix}" for suffix in ("", "-wal")] if on_sqlite else []
    stored = every_row() + text_of(files)
    for word in ("apiarist", "philatelist"):
        assert word not in stored
        assert not files_holding(word, settings.PIPPA_DATA_DIR)
    if on_sqlite:
        assert files_holding("campanologist", settings.PIPPA_DATA_DIR)
        with closing(sqlite3.connect(copy)) as database:
            assert database.execute("PRAGMA foreign_key_check").fetchall() == []


def test_a_fact_that_two_engines_learnt_from_one_message_is_one_fact(
    memory, conversation, run_import, other_account
):
    memory.teach("I live in Leeds", LEEDS)
    fill(conversation, [("I live in Leeds", "Nice.")])
    run_import(exported(memory.account), to=other_account)
    for account in (memory.account, other_account):
        client_for(account).post("/api/facts/history")
    memory.read()

    run_import(exported(memory.account), to=other_account)
    assert [fact["text"] for fact in listed(other_account)] == [LEEDS]
    memory.forget(LEEDS)
    run_import(exported(memory.account), to=other_account)
    assert listed(other_account) == []
