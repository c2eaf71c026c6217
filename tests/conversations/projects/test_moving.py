import pytest

from tests.conversations.projects.conftest import DETAIL, Desk, report
from tests.support.connections import HOME, home, hosted, second_server  # noqa: F401
from tests.support.in_process import ask, fill, run_jobs
from tests.support.log_contents import exported
from tests.support.person import new_id

pytestmark = pytest.mark.slow


def everything(desk):
    projects = desk.call("get", "projects")["results"]
    names = ("id", "project_id", "kept_apart", "apart_by_project", "model")
    conversations = [[each[name] for name in names] for each in desk.call("get", "conversations")["results"]]
    reminders = [each | {"created_at": None} for each in desk.call("get", "reminders")["results"]]
    return projects, conversations, desk.call("get", "facts"), reminders


def test_projects_facts_and_reminders_survive_an_export(desk, memory, other_account, run_import):
    options = {"instructions": "You are Flint.", "replaces_persona": True, "model": "openai:test"}
    apart = desk.project("비밀", {"keys.txt": DETAIL}, kept_apart=True, **options)
    inside = desk.start(apart)
    ask(inside, "My parrot is Quillon.")
    desk.start(apart, "My parrot eats millet.", kept_apart=True)
    told = memory.tell("I live in Busan", "Lives in Busan", within=desk.start(desk.project("Home")))
    reminder = {
        "id": new_id(),
        "conversation_id": str(inside.public_id),
        "text": "Feed it",
        "cron": "0 9 * * *",
    }
    desk.call("post", "reminders", reminder)

    file, other = exported(desk.account), Desk(other_account)
    counted = run_import(file, to=other_account)
    run_jobs("read")
    assert (counted.projects, counted.files, counted.facts, counted.reminders, counted.counts) == (
        2,
        1,
        1,
        1,
        {},
    )
    assert everything(other) == everything(desk)
    assert other.shown(told.conversation, "kept_apart") == (False,)
    sent = other.prompt(other.start(apart), "Tell me about my parrot")
    assert [each in sent for each in ("Flint", DETAIL, "Quillon", "millet", "Busan")] == [True] * 3 + [
        False
    ] * 2
    assert run_import(file, to=other_account).summary[0] == "Nothing new"


@pytest.mark.any_database
def test_imported_files_cost_no_model_calls_until_they_are_needed(
    desk, other_account, run_import, scripted, settings
):
    settings.PIPPA_CONTEXT_TOKENS = 8000
    project = desk.project(files={"report.txt": report(12)})
    file, other = exported(desk.account), Desk(other_account)
    desk.call("delete", f"projects/{project}")
    run_import(file, to=other_account)
    for kind in ("read", "project", "document"):
        run_jobs(kind)
    assert scripted.summary_calls == []
    ask(other.start(project), "Hello")
    run_jobs("document")
    assert "summaries of all of it" in other.prompt(other.start(project))


@pytest.mark.any_database
def test_importing_again_brings_back_nothing_that_was_removed(desk, run_import):
    kept, deleted = desk.project(files={"a.txt": "A", "b.txt": "B"}), desk.project("Gone", {"c.txt": "C"})
    moved_out = desk.start(kept, "Hello")
    file = exported(desk.account)
    desk.move(None, moved_out)
    desk.change(kept, attachments=[desk.call("get", f"projects/{kept}")["attachments"][1]["id"]])
    desk.call("delete", f"projects/{deleted}")
    before = everything(desk)
    assert run_import(file).names == {"deleted_projects": ["Gone"]}
    assert (everything(desk), desk.account.attachments.get().name) == (before, "b.txt")


@pytest.mark.any_database
@pytest.mark.usefixtures("home")
@pytest.mark.parametrize(
    ("change", "mark"), [({"model": HOME}, "private"), ({"kept_apart": True}, "kept_apart")]
)
def test_a_later_export_brings_its_restrictions_with_the_words_that_it_adds(
    desk, other_account, run_import, change, mark
):
    project, talk, other = desk.project(), desk.start(None, "Hello"), Desk(other_account)
    run_import(exported(desk.account), to=other_account)
    desk.change(project, attachments=[desk.file("keys.txt", DETAIL)], **change)
    desk.call("patch", f"conversations/{talk.public_id}", change)
    talk.refresh_from_db()
    fill(talk, [("My PIN is 4417.", "I see.")])

    run_import(exported(desk.account), to=other_account)

    assert (other.call("get", f"projects/{project}")[mark], *other.shown(talk, mark)) == (True, True)
