"""The rows of docs/limits.md whose refusals no feature's own tests reach."""

import threading

import pytest

from conversations import limits
from conversations.archive import uploads
from conversations.attachments.speech import dictation
from pippa.errors import TooMany
from tests.support.in_process import fill
from tests.support.person import new_id

pytestmark = pytest.mark.any_database


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def upload(api, name="a.txt"):
    return api.put(f"/api/attachments/{new_id()}?name={name}", b"A", content_type="text/plain").json()


@pytest.mark.parametrize(
    ("path", "field", "most"),
    [
        ("/api/conversations", "title", limits.TITLE_CHARACTERS),
        ("/api/projects", "name", limits.PROJECT_NAME_CHARACTERS),
    ],
)
def test_a_name_is_taken_up_to_its_limit(api, path, field, most):
    assert refusal(api.post(path, {"id": new_id(), field: "가" * (most + 1)})) == (400, "invalid")
    assert api.post(path, {"id": new_id(), field: "가" * most}).json()[field] == "가" * most


def test_a_long_file_name_is_cut(api):
    assert len(upload(api, "x" * 1000)["name"]) == limits.FILE_NAME_CHARACTERS


def test_a_page_is_no_longer_than_the_limit(api, conversation, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_SIZE", 2)
    fill(conversation, [("Question", "Answer")] * 3)
    page = api.get(f"/api/conversations/{conversation.public_id}/turns?limit=3").json()
    assert len(page["results"]) == 2


def test_too_many_conversations_are_not_moved(api):
    ids = [new_id() for _ in range(limits.MOVED_AT_ONCE + 1)]
    moved = api.post("/api/conversations/move", {"conversation_ids": ids, "project_id": None})
    assert refusal(moved) == (400, "invalid")


def test_a_full_project_takes_no_more_files(api, monkeypatch):
    monkeypatch.setattr(limits, "PROJECT_FILES", 1)
    project = api.post("/api/projects", {"id": new_id(), "name": "A", "attachments": [upload(api)["id"]]})
    path = f"/api/projects/{project.json()['id']}"
    assert refusal(api.put(f"{path}/attachments/{upload(api)['id']}")) == (413, "too_large")
    assert len(api.get(path).json()["attachments"]) == 1


def test_a_snooze_is_no_longer_than_the_limit(api):
    snooze = {"id": new_id(), "minutes": limits.SNOOZE_MINUTES + 1}
    error = api.post(f"/api/turns/{new_id()}/snooze", snooze).json()["error"]
    assert (error["code"], error["message"].partition(":")[0]) == ("invalid", "minutes")


def test_waiting_imports_are_limited_for_each_account(account, other_account, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_IMPORTS", 1)
    uploads.receive(account, "first.json", [b"[]"])
    with pytest.raises(TooMany):
        uploads.receive(account, "second.json", [b"[]"])
    uploads.receive(other_account, "theirs.json", [b"[]"])
    assert [len(uploads.listed(each)) for each in (account, other_account)] == [1, 1]


def test_a_dictation_is_refused_while_all_places_are_taken(api, monkeypatch):
    monkeypatch.setattr(dictation, "_at_once", threading.Semaphore(0))
    assert refusal(api.post("/api/dictation", b"RIFF", content_type="audio/wav")) == (
        503,
        "speech_unreachable",
    )
