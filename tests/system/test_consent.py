"""Steps and consent on the desktop, the phone and the terminal, with a real engine and a real MCP server."""

import base64
import json
import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.conversations.web.browser.chat_page import ChatPage
from tests.pippa.go.network import Network
from tests.pippa.go.phone import SCREEN, Phone, photo
from tests.support.browser import assert_accessible
from tests.support.mcp_server import McpServer, write_config
from tests.support.model_script import Script, Use
from tests.support.terminal import Terminal
from tests.support.waiting import until
from tests.support.web_site import web_site

pytestmark = pytest.mark.any_database

ENGINE_SETTINGS: dict[str, str] = {}
ESCAPES = "\x1b]0;title\x07\x9b2J"


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    """The servers that the engine's tools reach. They start first, so that its settings can name them."""
    folder = tmp_path_factory.mktemp("mcp")
    notes = McpServer(folder / "notes")
    with web_site() as site:
        ENGINE_SETTINGS.update(
            PIPPA_MCP_CONFIG=write_config(folder / "mcp.json", notes=notes.entry()),
            PIPPA_SEARCH=f"searxng:{site.url}",
        )
        hit = {"title": "Trains <b>today</b>", "url": "https://www.rail.test/times", "content": "At nine."}
        site.serve("/search", json.dumps({"results": [hit]}).encode(), "application/json")
        yield notes


@pytest.fixture(scope="module")
def module_engine(outside, module_engine):
    return module_engine


@pytest.fixture
def notes(outside):
    outside.reset()
    return outside


@pytest.fixture
def person(engine):
    return engine.owner


@pytest.fixture
def phone(engine, new_context, person):
    with closing(Network(engine.port)) as network:
        context = new_context(
            **SCREEN, base_url=network.url, service_workers="allow", reduced_motion="reduce"
        )
        phone = Phone(context, network, person).pair()
        phone.wait_until_installed()
        yield phone


def send_note(text):
    return Use("notes__send_note", {"text": text})


def sent(notes):
    return [call["arguments"]["text"] for call in notes.calls]


def requests_on(page):
    return page.get_by_role("group", name="needs your go-ahead")


def test_a_request_outlasts_a_restart_and_is_answered_on_either_screen(
    engine, notes, person, open_page, phone
):
    picture = base64.b64encode(photo()["buffer"]).decode()
    notes.answer(
        {"type": "text", "text": "<b>Sent</b>"}, {"type": "image", "data": picture, "mimeType": "image/jpeg"}
    )
    engine.model.queue(
        Script([Use("web_search", {"query": "trains"})]),
        Script(["I'll tell them.", send_note("one\u202e"), send_note("two")]),
        Script(["Done."]),
    )
    chat = ChatPage(open_page(person, "/", reduced_motion="reduce"))
    chat.send("Tell them when the train goes")
    phone.go_to(f"c={chat.conversation_id}")
    pages = (chat.page, phone.page)
    for page in pages:
        expect(requests_on(page)).to_have_count(2)
        expect(requests_on(page).first).to_contain_text('"one\\u202e"')
        expect(page.get_by_role("log").get_by_role("status")).to_contain_text("I'm waiting for your answer.")
        page.get_by_text("Searched for “trains”").click()
        assert_accessible(page)
    waiting_line = chat.waiting.element_handle()
    chat.box.fill("A draft")

    engine.kill()
    for page in pages:
        requests_on(page).first.get_by_role("button", name="Allow").click()
        expect(requests_on(page).get_by_role("alert")).to_contain_text("may not have reached Pippa")
    engine.start()
    # The page moves up as this alert goes, which could take the button from under a slow click.
    expect(chat.page.get_by_text("Pippa can’t be reached.")).to_be_hidden()
    requests_on(chat.page).first.get_by_role("button", name="Allow").dblclick(delay=100)
    phone.page.evaluate("dispatchEvent(new Event('online'))")
    expect(requests_on(phone.page)).to_have_count(1)
    assert waiting_line.evaluate("line => line.isConnected")
    phone.tap("Decline")

    for page in pages:
        link = page.get_by_role("link", name="Trains <b>today</b> rail.test")
        expect(link).to_have_attribute("href", "https://www.rail.test/times")
        expect(requests_on(page)).to_have_count(0)
        expect(page.get_by_text("At nine.")).to_be_visible()
        expect(page.get_by_text("Using notes: send_note was declined")).to_be_visible()
        page.set_viewport_size({"width": 390, "height": 500})
        line = page.get_by_text("Used notes: send_note")
        line.click()
        expect(page.get_by_text("<b>Sent</b>")).to_be_visible()
        expect(page.locator(".step img")).to_have_js_property("naturalWidth", 64)
        expect(line).to_be_in_viewport()
    expect(chat.box).to_have_value("A draft")
    assert sent(notes) == ["one\u202e"]

    phone.tap("More", "What Pippa saw")
    expect(phone.sheet).to_contain_text(re.compile(r"described in [\d,]+ tokens.*Searched for “trains”"))


def test_the_phone_has_steps_offline_but_keeps_no_words_that_can_be_withdrawn(engine, person, phone):
    told = person.ask(person.new_conversation(), "My locker code is zebra-7731")
    until(lambda: person.call("GET", "/api/search?q=locker")["results"])
    engine.model.queue(
        Script([Use("search_memory", {"query": "locker"}), Use("web_search", {"query": "gym"})])
    )
    phone.ask("What did I tell you?")
    phone.page.get_by_text("Looked back for “locker”").tap()
    expect(phone.log.locator(".step")).to_contain_text(["zebra-7731"])

    def steps_stored():
        copies = [copy for copy in phone.stored("copies", "pippa-go") if isinstance(copy, list)]
        return str([turn.get("steps") for copy in copies for turn in copy if isinstance(turn, dict)])

    phone.until(lambda: "At nine." in steps_stored())
    assert "zebra" not in steps_stored()
    person.http.delete(f"/api/turns/{told['request_id']}")
    expect(phone.log.locator(".step").first).not_to_contain_text("zebra-7731")

    phone.go_offline()
    phone.page.reload()
    for line in ("Looked back for “locker”", "Searched for “gym”"):
        phone.page.get_by_text(line).tap()
    expect(phone.log.locator(".step")).to_contain_text(["once we're connected", "At nine."])

    phone.go_online()
    expect(phone.log.locator(".step").first).not_to_contain_text("once we're connected")
    person.http.delete(f"/api/turns/{person.turns(phone.conversation_id)[0]['request_id']}")
    expect(phone.log.locator(".step, .web-sources")).to_have_count(0)
    phone.until(lambda: "gym" not in steps_stored())


def test_a_script_is_told_how_to_answer_later_and_of_an_unknown_outcome(engine, notes, person, tmp_path):
    notes.crash()
    engine.model.queue(
        Script([Use("web_search", {"query": f"trains{ESCAPES}"}), send_note(ESCAPES)]), Script(["Hmm."])
    )
    terminal = Terminal(tmp_path, person)
    asked = terminal.run("ask", "Tell them", exits=77)
    [short_id] = re.findall(r"pippa consent allow (\w+)", asked.stderr)
    assert (asked.stdout, notes.calls) == ("", [])
    assert "\\u001b]0;title\\u0007\\u009b2J" in asked.stderr
    assert short_id in terminal.run("consent", "list").stdout

    allowed = terminal.run("consent", "allow", short_id)
    assert (allowed.stdout, sent(notes)) == ("Hmm.\n", [ESCAPES])
    for words in (
        "· Searched for “trains",
        "! Using notes: send_note was cut off",
        "https://www.rail.test/times",
    ):
        assert words in allowed.stderr
    assert not set("\x1b\x07\x9b") & set(asked.stderr + allowed.stderr)
    assert "answered already" in terminal.run("consent", "decline", short_id, exits=1).stderr


def test_a_prompt_takes_y_or_n_and_ends_when_another_surface_answers(engine, notes, person, tmp_path):
    engine.model.queue(*(Script([send_note(text)]) for text in ("one", "two", "three")), Script(["Done."]))
    terminal = Terminal(tmp_path, person)
    with terminal.on_screen("ask", "Tell them") as (process, screen):
        for prompts, keys in enumerate(["maybe\n", "y\ny\n", "n\n", ""], start=1):
            until(lambda prompts=prompts: screen().count("Allow it? [y/n]") == prompts)
            terminal.type(keys)
        [request] = person.call("GET", "/api/consent-requests")["results"]
        person.call(
            "POST", f"/api/turns/{request['request_id']}/steps/{request['step']['id']}", {"approved": True}
        )
        until(lambda: screen() and process.poll() is not None)
        assert process.returncode == 0
        assert all(words in screen() for words in ("answered elsewhere", "send_note was declined", "Done."))
    assert sent(notes) == ["one", "three"]


def test_the_terminal_confirms_a_reminder_from_its_row_and_can_undo_it(engine, person, tmp_path):
    engine.model.queue(Use("set_reminder", {"text": "Call Mum", "cron": "0 8 * * 1"}), "On Tuesdays!")
    terminal = Terminal(tmp_path, person)
    said = terminal.run("ask", "Remind me on Mondays").stderr
    assert re.search(r"Reminder: Every Monday at 8:00.AM  Call Mum", said)
    terminal.run(*said.partition("To undo: pippa ")[2].split())
    assert person.call("GET", "/api/reminders")["results"] == []
