"""Steps follow their turn into forks, exports, search and the admin, and are erased with it."""

import json
import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from conversations import log
from conversations.archive import transcript
from conversations.models import Step
from conversations.providers import Image
from conversations.streams.followers import TurnFollower
from conversations.tools.base import Result, Source
from tests.support.in_process import ask, client_for, do_background_work, signed_in, submit
from tests.support.log_contents import all_columns, exported, visible
from tests.support.memory import preview, search_results
from tests.support.model_script import Script, Use
from tests.support.stored_text import every_row, files_holding
from tests.support.tools import go_on, retry, shown, statuses

pytestmark = [pytest.mark.usefixtures("toolbox"), pytest.mark.slow]


@pytest.fixture
def turn(conversation, scripted, toolbox):
    """An answered turn that read a page and changed something."""
    found = Result(
        "The narwhal sleeps.",
        sources=[Source("A [page]", "https://example.org/a(b)")],
        pictures=[Image("image/png", b"pixels")],
        notes={"addresses": ["https://example.org/b"]},
    )
    toolbox.add("look", lambda *_: found, outside=True)
    scripted.queue(Script([Use("look", {"text": "walrus 바다코끼리"}), Use("note")]), "Found it.")
    return ask(conversation, "Go")


def fork_after(turn):
    source = {"source_id": turn.conversation.public_id, "before_seq": turn.seq + 1}
    return log.fork_conversation(turn.account, uuid.uuid4(), origin_surface="api", **source)[0]


def imported(run_import, account, **step):
    conversation = {"type": "conversation", "id": str(uuid.uuid4())}
    record = {"type": "turn", "conversation_id": conversation["id"], "request_id": str(uuid.uuid4())}
    record |= {"text": "Go", "answer": "Done.", "steps": [{"id": str(uuid.uuid4()), "tool": "send", **step}]}
    run_import("\n".join(map(json.dumps, [conversation, record])).encode())
    return visible(account)[-1].turns.get()


def test_a_fork_has_the_steps_and_knows_what_they_changed(api, turn, scripted, toolbox):
    copy = fork_after(turn).turns.get()
    assert (statuses(copy), shown(copy)["sources"]) == (["done", "done"], shown(turn)["sources"])
    assert api.get(shown(copy)["steps"][0]["pictures"][0]).content == b"pixels"
    scripted.queue(Use("note"))
    assert (statuses(retry(copy)), len(toolbox.calls)) == (["awaiting_approval"], 2)


def test_erasing_a_turn_erases_its_steps_in_every_fork_and_for_every_import(turn, run_import):
    fork_after(turn)
    before = exported(turn.account)
    log.erase_turn(turn.account, turn.request_id)
    run_import(before)
    assert not Step.objects.exists()
    assert "walrus" not in every_row()


@pytest.mark.django_db(transaction=True)
def test_an_erased_step_leaves_the_copy_that_an_upgrade_kept(turn, settings):
    if connection.vendor == "sqlite":
        copy = settings.PIPPA_DATA_DIR / "before-migration-1.sqlite3"
        connection.cursor().execute("VACUUM INTO %s", [str(copy)])
        assert files_holding("narwhal", settings.PIPPA_DATA_DIR)
    log.erase_turn(turn.account, turn.request_id)
    do_background_work()
    assert "narwhal" not in every_row()
    assert not files_holding("narwhal", settings.PIPPA_DATA_DIR)


def test_search_finds_what_she_sent_and_recall_never_has_what_came_back(api, turn, account):
    assert [hit["request_id"] for hit in search_results(api, "바다코끼리")] == [str(turn.request_id)]
    other = log.create_conversation(account, uuid.uuid4(), origin_surface="api")[0]
    assert "narwhal sleeps" not in str(preview(other, "Does the walrus or the narwhal sleep?").messages)


def test_an_export_brings_every_step_to_another_account(turn, scripted, other_account, run_import):
    scripted.queue(Use("look"), "Again.")
    retry(turn)
    run_import(exported(turn.account), to=other_account)
    [[theirs], [ours]] = (all_columns(each)[0]["turns"] for each in (other_account, turn.account))
    assert (theirs["steps"], len(ours["steps"])) == (ours["steps"], 3)
    seen = client_for(other_account).get(f"/api/turns/{turn.request_id}/context").json()
    assert seen["tools"]["names"] == ["look", "send", "note"]


def test_a_newer_answer_is_imported_with_its_steps(turn, scripted, other_account, run_import):
    run_import(exported(turn.account), to=other_account)
    scripted.queue(Use("look", {"text": "again"}), "Again.")
    retry(turn)
    run_import(exported(turn.account), to=other_account)
    assert [step["arguments"] for step in shown(other_account.turns.get())["steps"]] == [{"text": "again"}]


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ({"status": "awaiting_approval", "started_at": "2026-01-01T00:00:00Z"}, "declined"),
        ({"status": "running", "changes": True}, "failed"),
        ({"status": "running", "changes": True, "started_at": "2026-01-01T00:00:00Z"}, "unknown"),
    ],
)
def test_no_imported_step_waits_or_runs(account, run_import, toolbox, step, status):
    assert (statuses(go_on(imported(run_import, account, **step))), toolbox.calls) == ([status], [])


def test_an_import_brings_nothing_that_a_page_could_run(account, run_import):
    hostile = {
        "sources": [{"url": "javascript:alert(1)"}],
        "pictures": [{"content_type": "text/html", "base64": "PGI+"}],
        "references": [{"facts": "\x00"}],
    }
    [step] = shown(imported(run_import, account, status="done", **hostile))["steps"]
    assert (step["sources"], step["pictures"]) == ([], [])


@pytest.mark.any_database
def test_a_transcript_has_her_lines_and_the_sources(turn, conversation):
    conversation.refresh_from_db()
    document = b"".join(transcript.markdown(conversation)).decode()
    assert "*Used look*\n\n*Used note*\n\nFound it." in document
    assert r"- [A \[page\]](<https://example.org/a%28b%29>)" in document


@pytest.mark.any_database
def test_the_admin_shows_a_step_but_not_another_persons_words(turn, other_account):
    other_account.is_staff = True
    other_account.save()
    other_account.user_permissions.add(other_account.user_permissions.model.objects.get(codename="view_step"))
    client, path = signed_in(other_account), "/admin/conversations/step/"
    pages = [client.get(each).text for each in (path, f"{path}{turn.steps.first().pk}/change/")]
    assert all("look" in page and "walrus" not in page and "narwhal" not in page for page in pages)
    for field in ("arguments", "result", "sources", "message", "notes"):
        assert client.get(f"{path}?{field}__icontains=walrus").status_code == 400


@pytest.mark.any_database
def test_a_turn_without_a_call_never_queries_steps(api, conversation, scripted):
    ask(conversation, "Hello")
    with CaptureQueriesContext(connection) as queries:
        turn = submit(conversation, "Hello again")
        TurnFollower(turn).poll()
        go_on(turn)
        TurnFollower(turn).poll()
        api.get(f"/api/conversations/{conversation.public_id}/turns")
    assert (len(scripted.calls), list(scripted.calls[-1].tools)) == (2, ["look", "send", "note"])
    assert [query["sql"] for query in queries if '"conversations_step"' in query["sql"]] == []
