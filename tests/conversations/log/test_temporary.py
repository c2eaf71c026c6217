"""A temporary conversation gives nothing, takes nothing, and goes a day after its last turn."""

import io
import json
import uuid
import zipfile
from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from conversations import log
from conversations.archive import export
from conversations.models import Conversation, Fact, Turn
from conversations.recall.models import Passage
from pippa.server.sweeper import sweep
from tests.support.connections import finish_jobs, start
from tests.support.in_process import ask, signed_in, upload
from tests.support.person import new_id

SECRET = "Remember that my locker code is zanzibar"


@pytest.fixture
def temporary(account, api, scripted):
    made = api.post("/api/conversations", {"id": new_id(), "temporary": True}, format="json")
    assert (made.status_code, made.json()["temporary"]) == (201, True)
    conversation = account.conversations.get(public_id=made.json()["id"])
    ask(conversation, SECRET)
    return conversation


@pytest.fixture
def pass_time(monkeypatch):
    passed = []

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + sum(passed, timedelta())

    monkeypatch.setattr(timezone, "datetime", Later)
    return lambda **span: passed.append(timedelta(**span))


def path(conversation):
    return f"/api/conversations/{conversation.public_id}"


def found(api, **query):
    return api.get("/api/search", {"q": "zanzibar", **query}).json()["results"]


def exported(account):
    return zipfile.ZipFile(io.BytesIO(b"".join(export.zipped(account)))).read("log.jsonl").decode()


def last_prompt(model):
    return json.dumps(model.calls[-1].body)


def fork(conversation, before_seq=2, **fields):
    place = {"source_id": conversation.public_id, "before_seq": before_seq, "origin_surface": "api"}
    return log.fork_conversation(conversation.account, uuid.uuid4(), **place, **fields)[0]


def is_open(conversation):
    return Conversation.objects.visible().filter(pk=conversation.pk).exists()


def test_it_is_in_no_search_export_recall_or_fact(temporary, account, api, scripted):
    log.update_conversation(account, temporary.public_id, title="Zanzibar")
    finish_jobs()
    ask(start(account), "What is my locker code?")

    assert "zanzibar" not in last_prompt(scripted)
    assert found(api) == found(api, conversation=temporary.public_id) == []
    assert not Fact.objects.exists()
    assert "zanzibar" not in exported(account).lower()
    assert str(temporary.public_id) not in exported(account)
    assert export.contents(account)["conversations"] == 1
    assert signed_in(account).get(f"/c/{temporary.public_id}/export.md").status_code == 404


def test_it_takes_nothing_but_remembers_itself(temporary, account, scripted):
    ask(start(account), "Remember that my locker is in the basement")
    ask(temporary, "Where is my locker?")
    assert "basement" not in last_prompt(scripted)
    assert "zanzibar" in last_prompt(scripted)


def test_it_has_no_reminders_and_no_remember(temporary, api, scripted, settings):
    settings.PIPPA_CONTEXT_TOKENS = 32_000
    turn = ask(temporary, "Remind me to call Mum tomorrow")
    tools = {tool["function"]["name"] for tool in scripted.calls[-1].body["tools"]}
    reminder = {"id": new_id(), "conversation_id": temporary.public_id, "text": "Call", "cron": "0 8 * * *"}
    refused = api.post("/api/reminders", reminder, format="json")

    assert "search_memory" in tools
    assert not tools & {"remember", "forget", "set_reminder", "list_reminders", "cancel_reminder"}
    assert "temporary" in api.get(f"/api/turns/{turn.request_id}").json()["notices"][0]
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "temporary_conversation")


def test_it_is_erased_a_day_after_its_last_turn(temporary, account, api, pass_time):
    lasting = start(account)
    pass_time(hours=23)
    ask(temporary, "And a file", attachments=[upload(temporary, "note.txt", b"zanzibar")])
    pass_time(hours=23, minutes=59)
    sweep()
    assert is_open(temporary)

    pass_time(minutes=1)
    sweep()
    assert is_open(lasting)
    assert api.get(path(temporary)).status_code == 410
    assert not Turn.objects.exclude(text="").exists()
    assert not Passage.objects.exists()
    assert not account.attachments.exists()
    assert api.post("/api/conversations", {"id": temporary.public_id}, format="json").status_code == 410


def test_forks_stay_temporary_and_versions_go_together(temporary, pass_time):
    separate = fork(temporary, temporary=False)
    pass_time(hours=12)
    edited = fork(temporary, before_seq=1, as_version=True)
    ask(edited, "Put differently")
    assert separate.temporary
    assert edited.temporary

    pass_time(hours=13)
    sweep()
    assert [is_open(each) for each in (separate, temporary, edited)] == [False, True, True]
    pass_time(hours=11)
    sweep()
    assert not Conversation.objects.visible().exists()


def test_one_that_is_kept_is_like_any_other(temporary, account, api, scripted, pass_time):
    copy = fork(temporary)
    for _again in range(2):
        kept = api.patch(path(temporary), {"temporary": False}, format="json").json()
        assert (kept["temporary"], kept["kept_apart"]) == (False, False)
    pass_time(days=2)
    sweep()
    ask(start(account), "What is my locker code?")

    assert is_open(temporary)
    assert is_open(copy)
    assert "zanzibar" in last_prompt(scripted)
    assert "zanzibar" in exported(account)
    assert len(found(api)) == 1


def test_only_a_new_one_can_be_temporary_and_it_stays_apart(temporary, conversation, api):
    source = {"conversation_id": conversation.public_id, "before_seq": 1}
    refused = [
        api.patch(path(conversation), {"temporary": True}, format="json"),
        api.post("/api/conversations", {"id": new_id(), "fork_of": source, "temporary": True}, format="json"),
        api.patch(path(temporary), {"kept_apart": False}, format="json"),
    ]
    assert [each.json()["error"]["code"] for each in refused] == [
        "invalid",
        "invalid",
        "temporary_conversation",
    ]
    assert list(Conversation.objects.filter(kept_apart=True)) == [temporary]


def test_it_is_in_no_project(temporary, api):
    project = {"project_id": api.post("/api/projects", {"id": new_id(), "name": "Trip"}).json()["id"]}
    started = api.post("/api/conversations", {"id": new_id(), "temporary": True, **project}, format="json")
    moved = api.patch(path(temporary), project, format="json")
    assert (started.status_code, moved.status_code) == (400, 409)
