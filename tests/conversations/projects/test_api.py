import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from conversations import log
from conversations.log import upgrade_copies
from conversations.log.attachments import UNCLAIMED_LIFETIME, sweep_attachments
from conversations.models import Attachment, DocumentSummary, Project
from conversations.recall.models import Passage
from conversations.streams.followers import AccountFollower
from tests.conversations.projects.conftest import report
from tests.support.in_process import client_for, run_jobs, signed_in
from tests.support.person import new_id
from tests.support.stored_text import every_row, files_holding


def code(response):
    return response.status_code, response.json()["error"]["code"]


def test_creating_again_changes_nothing(desk):
    body = {
        "id": new_id(),
        "name": " 제주\n trip ",
        "instructions": "Be brief.",
        "attachments": [desk.file("a.txt", "A")],
    }
    first, again = (
        desk.api.post("/api/projects", body),
        desk.api.post("/api/projects", body | {"name": "Other"}),
    )
    assert (first.status_code, again.status_code, first.json()["name"]) == (201, 200, "제주 trip")
    assert [again.json()] == [first.json()] == desk.call("get", "projects")["results"]
    assert [each["name"] for each in first.json()["attachments"]] == ["a.txt"]


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("fields", "refusal"),
    [
        ({"name": "  "}, (400, "invalid")),
        ({"instructions": "x" * 50_001}, (413, "too_large")),
        ({"attachments": [new_id()]}, (400, "attachment_missing")),
        ({"model": "openai:unheard-of"}, (400, "invalid")),
    ],
    ids=["name", "instructions", "file", "model"],
)
def test_bad_input_is_refused_and_changes_nothing(desk, fields, refusal):
    project = desk.project(files={"a.txt": "A"})
    before = desk.call("get", "projects")
    assert code(desk.api.post("/api/projects", {"id": new_id(), "name": "New", **fields})) == refusal
    assert code(desk.api.patch(f"/api/projects/{project}", {"kept_apart": True, **fields})) == refusal
    assert desk.call("get", "projects") == before


def test_nobody_reaches_the_project_of_another_account(desk, other_account):
    project, other = desk.project(instructions="Mine"), client_for(other_account)
    theirs = other.post("/api/conversations", {"id": new_id(), "project_id": project}).json()
    assert theirs["project_id"] is None
    for response in (
        other.get(f"/api/projects/{project}"),
        other.delete(f"/api/projects/{project}"),
        other.get("/api/conversations", {"project": project}),
        other.patch(f"/api/conversations/{theirs['id']}", {"project_id": project}),
    ):
        assert code(response) == (404, "project_not_found")


def test_its_files_are_no_conversation_and_outlast_the_sweep(desk, account):
    follower = AccountFollower(account)
    project = desk.project(files={"a.txt": "Quillon"})
    assert [(event.name, event.data.get("id")) for event in follower.poll()[1:]] == [("project", project)]
    file_log = Project.objects.get().file_log
    assert desk.call("get", "conversations")["results"] == []
    assert desk.api.get(f"/api/conversations/{file_log.public_id}").status_code == 404
    assert desk.api.delete(f"/api/turns/{file_log.turns.get().request_id}").status_code == 404
    Attachment.objects.update(uploaded_at=account.date_joined - 2 * UNCLAIMED_LIFETIME)
    sweep_attachments()
    assert Attachment.objects.exists()


def test_a_family_moves_together_and_its_forks_stay_in(desk):
    project, first, other = desk.project(), desk.start(None, "Hi"), desk.start(None, "Ho")
    fork_of = {"conversation_id": str(first.public_id), "before_seq": 2}
    fork = desk.start(fork_of=fork_of)
    desk.move(project, first, other)
    later = desk.start(fork_of=fork_of)
    listed = desk.api.get("/api/conversations", {"project": project}).json()["results"]
    assert {each["id"] for each in listed} == {str(each.public_id) for each in (first, other, fork, later)}
    desk.call("patch", f"conversations/{fork.public_id}", {"project_id": None})
    assert [desk.shown(each, "project_id")[0] for each in (first, later, other)] == [None, None, project]


@pytest.mark.parametrize("with_conversations", [False, True])
def test_deleting_erases_all_that_it_held(
    desk, settings, django_capture_on_commit_callbacks, with_conversations
):
    settings.PIPPA_CONTEXT_TOKENS = 16_000
    files = {"Quillon.txt": "Quillon", "long.pdf": report(20).replace("Chapter", "Quillon")}
    project = desk.project("Quillon", files, instructions="Quillon", kept_apart=True)
    conversation = desk.start(project, "Hello")
    run_jobs("project"), run_jobs("document")
    assert DocumentSummary.objects.exists()
    path = f"/api/projects/{project}"
    with django_capture_on_commit_callbacks(execute=True):
        for _ in range(2):
            assert desk.api.delete(path + "?conversations=true" * with_conversations).status_code == 204
    assert "Quillon" not in every_row()
    assert files_holding("Quillon", settings.PIPPA_DATA_DIR) == []
    assert not DocumentSummary.objects.exists()
    assert Passage.objects.exists() != with_conversations
    assert code(desk.api.post("/api/projects", {"id": project, "name": "Back"})) == (410, "project_deleted")
    if not with_conversations:
        assert desk.shown(conversation, "project_id", "kept_apart") == (None, True)


@pytest.mark.any_database
@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite is copied before an upgrade.")
@pytest.mark.django_db(transaction=True)
def test_deleting_reaches_the_copy_that_an_upgrade_keeps(desk, settings):
    project = desk.project("Quillon", {"Quillon.txt": "Quillon"}, instructions="Quillon")
    desk.project("Millet", {"a.txt": "Barley"})
    path = settings.PIPPA_DATA_DIR / "before-migration-1.sqlite3"
    connection.cursor().execute("VACUUM INTO %s", [str(path)])
    desk.call("delete", f"projects/{project}")
    upgrade_copies.repeat_erasures()
    assert [word in path.read_bytes() for word in (b"Quillon", b"Millet", b"Barley")] == [False, True, True]
    with closing(sqlite3.connect(path)) as copy:
        assert copy.execute("PRAGMA foreign_key_check").fetchall() == []


def test_it_goes_with_its_account(desk, account):
    desk.start(desk.project("Quillon", {"a.txt": "Quillon"}), "Quillon")
    account.delete()
    assert "Quillon" not in every_row()


def test_a_search_narrowed_to_it_finds_its_conversations_and_its_files(desk, account):
    project = desk.project(files={"birds.txt": "Quillon is a parrot."})
    desk.project("Other", {"other.txt": "Quillon again."})
    inside, outside = (str(desk.start(each, "Quillon").public_id) for each in (project, None))

    def found(**narrowing):
        hits = desk.api.get("/api/search", {"q": "Quillon", **narrowing}).json()["results"]
        return {each["conversation_id"] or (each["project_id"], each["title"]) for each in hits}

    assert (found(project=project), found()) == ({inside, (project, "birds.txt")}, {inside, outside})
    assert (
        f"/projects/{project}#files"
        in signed_in(account).get("/search/", {"q": "parrot", "project": project}).text
    )


def test_a_removed_file_is_erased_unless_a_message_has_it(desk, account):
    project = desk.project(files={"a.txt": "Quillon", "b.txt": "Millet", "c.txt": "Barley"})
    a, b, c = (each["id"] for each in desk.call("get", f"projects/{project}")["attachments"])
    sent = account.attachments.get(public_id=b).public_id
    log.submit_turn(account, desk.start().public_id, new_id(), text="See", surface="api", attachments=[sent])
    desk.call("delete", f"projects/{project}/attachments/{a}")
    assert [each["id"] for each in desk.change(project, attachments=[c])["attachments"]] == [c]
    assert "Quillon" not in every_row()
    assert desk.api.get(f"/api/attachments/{b}").status_code == 200


@pytest.mark.any_database
def test_a_temporary_conversation_cannot_move_in(desk):
    path = f"/api/conversations/{desk.start(temporary=True).public_id}"
    assert code(desk.api.patch(path, {"project_id": desk.project()})) == (409, "temporary_conversation")


def test_a_message_for_a_project_that_has_gone_still_arrives_and_stays_apart(desk):
    project = desk.project(kept_apart=True)
    desk.call("delete", f"projects/{project}")
    assert desk.shown(desk.start(project), "project_id", "kept_apart") == (None, True)
