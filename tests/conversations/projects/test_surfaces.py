"""One walk through projects on each surface, against a real engine."""

import json
import socket

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from outbox.terminal import commands
from tests.conversations.web.browser.chat_page import ChatPage
from tests.pippa.go.conftest import network, new_phone, phone  # noqa: F401
from tests.support.browser import assert_accessible
from tests.support.person import new_id

pytestmark = pytest.mark.any_database

NOTES = {"name": "<b>keys.txt", "mimeType": "text/plain", "buffer": b"The key hangs behind the barometer."}


def test_on_the_desktop(open_page, person, engine):
    chat = ChatPage(page := open_page(person, "/projects/", reduced_motion="reduce"))
    chat.button("New project").click()
    page.get_by_label("Name").fill("Boat <i>house")
    page.get_by_label("Instructions", exact=True).fill("Talk like a pirate.")
    page.get_by_label("Keep this project apart").check()
    assert_accessible(page)
    chat.button("Save").click()
    with page.expect_file_chooser() as chooser:
        chat.button("Add files").click()
    chooser.value.set_files(NOTES)
    expect(page.get_by_role("region", name="Files")).to_contain_text("<b>keys.txt 35 bytes")
    page.get_by_role("button", name="Model:").click()
    page.locator("#models").get_by_role("button", name="test").click()

    page.get_by_role("link", name="Start a conversation").click()
    expect(page.get_by_text("This conversation will be in Boat <i>house.")).to_be_visible()
    chat.ask("Where is the key?")
    assert all(each in engine.model.calls[-1].prompt for each in ("pirate", "barometer"))
    first = chat.conversation_id

    page.goto(f"/c/{(second := person.new_conversation(title='Oars'))}")
    chat.choose("Move to a project")
    chat.button("Move").click()
    expect(page.locator(".heading")).to_contain_text("Kept apart")
    assert_accessible(page)
    chat.sidebar.get_by_role("link", name="Boat <i>house").click()
    expect(page.get_by_role("region", name="Conversations").get_by_role("listitem")).to_have_count(2)
    assert_accessible(page)
    chat.button("Remove").click()
    chat.button("Remove", page.get_by_role("dialog")).click()
    expect(page.get_by_role("link", name="keys.txt")).to_have_count(0)

    chat.button("Delete this project").click()
    page.get_by_label("Delete its 2 conversations too").check()
    assert_accessible(page)
    chat.button("Delete").click()
    page.wait_for_url("**/projects/")
    assert [person.http.get(f"/api/conversations/{each}").status_code for each in (first, second)] == [
        410,
        410,
    ]


def test_on_the_phone_a_conversation_starts_in_one_offline(phone, person, engine):  # noqa: F811
    phone.tap("Conversations", "Projects", "New project")
    phone.sheet.get_by_label("Name").fill("Boathouse")
    phone.sheet.get_by_label("Instructions").fill("Talk like a pirate.")
    assert_accessible(phone.page)
    phone.tap("Save", "Files")
    with phone.page.expect_file_chooser() as chooser:
        phone.tap("Add files")
    chooser.value.set_files(NOTES)
    expect(phone.sheet.get_by_role("listitem")).to_contain_text("<b>keys.txt")
    assert_accessible(phone.page)
    phone.tap("Close")
    assert_accessible(phone.page)

    phone.go_offline()
    phone.tap_link("Start a conversation")
    expect(phone.page.locator("#standing")).to_contain_text("Boathouse")
    phone.send("Where is the key?")
    assert_accessible(phone.page)
    phone.go_online()
    phone.wait_for_empty_outbox()
    phone.wait_for_answers()
    assert all(each in engine.model.calls[-1].prompt for each in ("pirate", "barometer"))

    phone.tap("Conversation options")
    phone.sheet.get_by_role("button", name="Move to a project").tap()
    phone.confirm("No project")
    expect(phone.page.locator("#standing")).not_to_contain_text("Boathouse")
    assert person.call("GET", "/api/conversations")["results"][0]["project_id"] is None


def test_in_the_terminal_a_name_works_offline(tmp_path, person, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paired = {
        "PIPPA_OUTBOX_DIR": str(tmp_path / "outbox"),
        "PIPPA_URL": person.url,
        "PIPPA_TOKEN": person.token,
    }

    def run(*arguments, exits=0, **env):
        done = CliRunner().invoke(commands, arguments, env=paired | env, catch_exceptions=False)
        assert done.exit_code == exits, done.output
        return done.output

    (tmp_path / "keys.txt").write_text("The key hangs behind the barometer.")
    assert "제주 Trip  [kept apart]" in run("projects", "new", "제주 Trip", "--apart")
    assert (
        run("projects", "add", "제주 trip", "keys.txt", "keys.txt")
        == "Added keys.txt.\nIt has keys.txt already.\n"
    )
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "holding" in run("ask", "Hello", "--project", "제주 trip", exits=75, PIPPA_URL=away)
        assert "not stored" in run("ask", "Hello", "--project", "Other", exits=2, PIPPA_URL=away)
    assert "No project has" in run("ask", "Hello", "--project", new_id(), exits=2)
    run("outbox", "drain")
    run("projects", "move", person.new_conversation(), "--to", "제주 trip")
    shown = json.loads(run("projects", "show", "제주 trip", "--json"))
    assert (len(shown["attachments"]), len(shown["conversations"])) == (1, 2)

    assert "Nothing was deleted" in run("projects", "delete", shown["id"], exits=2)
    run("projects", "delete", shown["id"], "--keep-conversations")
    assert len(person.call("GET", "/api/conversations")["results"]) == 2
    assert "There are none" in run("projects", "list")
