import pytest

from conversations.llm import budget
from conversations.memory import project_job, prompt
from conversations.models import Conversation, Document
from tests.conversations.projects.conftest import DETAIL, PROSE, report
from tests.support.in_process import ask, do_background_work, fill, run_jobs, signed_in, upload
from tests.support.memory import filler_turns, preview
from tests.system.cost_meter import cost_of

pytestmark = pytest.mark.slow

KEY = "Where is the spare key to the boathouse?"


@pytest.mark.any_database
def test_instructions_add_to_the_persona_or_replace_it(desk, account):
    account.instructions = "Use metric units."
    account.save()
    project = desk.project(instructions="You are Captain Flint.")
    inside = desk.start(project)
    assert all(each in desk.prompt(inside) for each in ("You are Pippa", "Captain Flint", "metric"))
    assert "Flint" not in desk.prompt(desk.start())
    desk.change(project, replaces_persona=True)
    replaced = desk.prompt(inside)
    assert replaced.startswith("You are Captain Flint.")
    assert ("Pippa" in replaced, "You cannot" in replaced, "metric" in replaced) == (False, True, True)


def test_a_small_file_goes_in_whole_and_once_even_if_asked_about_at_once(desk, scripted, monkeypatch):
    project = desk.project()
    inside = desk.start(project)
    desk.call("put", f"projects/{project}/attachments/{upload(inside, 'keys.txt', DETAIL.encode())}")
    # The file is read only while the answer waits for it.
    monkeypatch.setattr("tests.support.in_process.run_jobs", lambda kind: None)
    monkeypatch.setattr("conversations.answering.reply_writer.ReplyWriter.pause", lambda *_: run_jobs("read"))
    turn = ask(inside, KEY)
    assert scripted.calls[-1].prompt.count(DETAIL) == 1
    [part] = desk.call("get", f"turns/{turn.request_id}/context")["parts"]
    assert (part["kind"], part["project_id"], part["files"]) == (
        "project",
        project,
        [{"name": "keys.txt", "page": None}],
    )
    assert DETAIL in part["text"]
    desk.change(project, attachments=[])
    assert DETAIL not in str(desk.call("get", f"turns/{turn.request_id}/context"))


def test_a_large_file_goes_in_by_summary_and_passage_and_its_page_is_named(desk, scripted, account):
    project = desk.project(files={"report.pdf": report()})
    assert ask(desk.start(project), "Hello").reply.notices == ["file_not_ready"]
    assert "you have not read it" in scripted.calls[-1].prompt
    do_background_work()
    turn = ask(desk.start(project), KEY)
    sent = scripted.calls[-1].prompt
    assert ("summaries of all of it" in sent, DETAIL in sent, turn.reply.notices) == (True, True, [])
    parts = desk.call("get", f"turns/{turn.request_id}/context")["parts"]
    [passage] = [each for each in parts if each["kind"] == "recalled" and DETAIL in each["text"]]
    assert {"name": "report.pdf", "page": 41} in passage["files"]
    assert (passage["title"], passage["conversation_id"]) == ("Boathouse", None)
    assert "report.pdf, page 41" in signed_in(account).get(f"/t/{turn.request_id}/saw").text


def test_past_the_limit_for_a_whole_project_the_rest_is_offered(desk, settings, monkeypatch):
    settings.PIPPA_CONTEXT_TOKENS = 16_000
    monkeypatch.setattr(project_job, "TOKENS_PER_TURN", 11_000)
    project = desk.project(files={"a.pdf": report(20), "b.pdf": report(25), "c.pdf": report(30)})
    do_background_work()
    a, b, c = desk.call("get", f"projects/{project}")["attachments"]
    assert (a["unread_rest"], c["unread_rest"]["from_page"]) == (None, 1)
    assert 1 < b["unread_rest"]["from_page"] < 25
    desk.call("post", f"attachments/{c['id']}/read-rest")
    do_background_work()
    assert Document.objects.get(attachment__name="c.pdf").summaries.filter(last_page=30).exists()


def test_200_files_cost_what_two_do(desk, account, settings):
    """Each has a small file and a large one. The question matches the same passages in both."""
    settings.PIPPA_CONTEXT_TOKENS = 16_000

    def cost(others):
        files = {"report.pdf": report(20, 11), "note.txt": "Oars are in the shed."}
        files |= {
            f"minutes {number}.txt": f"Meeting topic{number}x.\n{PROSE * 8}" for number in range(others)
        }
        inside = desk.start(desk.project(files=files, kept_apart=True))
        run_jobs("project"), run_jobs("document")
        inside = Conversation.objects.select_related("account").get(pk=inside.pk)
        room, built = budget.for_conversation(inside), []
        spent = cost_of(lambda: built.append(prompt.for_next_question(inside, KEY, room)))
        assert DETAIL in built[0].messages[-1].text
        assert "Oars are in the shed." in built[0].messages[0].text
        return spent

    few, many = cost(0), cost(198)
    assert many.queries == few.queries
    assert many.rows <= few.rows + 5
    assert "topic150x" in desk.prompt(
        account.conversations.filter(state="open").last(), "What about topic150x?"
    )


@pytest.mark.any_database
@pytest.mark.parametrize("window", [512, 2048, 8192])
def test_a_crowded_project_fits_any_window(desk, account, settings, window):
    settings.PIPPA_CONTEXT_TOKENS = window
    account.instructions = "Be kind. " * 400
    account.save()
    files = {f"{'긴 이름 ' * number}.txt": PROSE * number**2 for number in range(1, 16)}
    inside = desk.start(desk.project(files=files, instructions="Be brief. " * 4000))
    fill(inside, filler_turns(40))
    built = preview(inside, "What did the committee find? " * 300)
    assert "project" in built.yielded
    assert all(each in built.messages[0].text for each in ("Be kind.", "Be brief."))


def test_her_tools_know_its_files(desk, own):
    elsewhere = own.conversation()
    own.turn(within=elsewhere, attachments=[upload(elsewhere, "report.pdf", b"Another report")])
    inside = desk.start(desk.project(files={"report.pdf": report()}))
    run_jobs("passages")
    found = own.search("spare key boathouse", inside)
    assert all(each in found for each in (DETAIL, "report.pdf, page 4", 'project "Boathouse"'))
    step = own.call(own.turn(within=inside), "read_attachment", name="report", from_page=41)
    assert DETAIL in own.text(step)
    desk.call("delete", f"projects/{inside.project.public_id}")
    assert DETAIL not in own.text(step)
