"""A private connection and a temporary conversation, as a person meets them on each surface."""

import re
import time
from contextlib import closing

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from outbox.terminal import commands
from tests.conversations.web.browser.chat_page import ChatPage
from tests.pippa.go.network import Network
from tests.pippa.go.phone import SCREEN, Phone
from tests.support.browser import assert_accessible
from tests.support.connections import received
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.any_database

LLAMA = "home/openai:llama"


@pytest.fixture
def home(engine):
    """A server with two models. The connection to it, if one is made, goes with it."""
    with ModelServer() as server:
        server.models = ["llama", "qwen"]
        yield server
    engine.owner.http.delete("/api/connections/home").raise_for_status()


@pytest.fixture
def connected(engine, home):
    connection = {"name": "home", "provider": "other", "url": f"{home.url}/v1", "private": True}
    engine.owner.call("POST", "/api/connections", connection)


def standing(person, conversation_id):
    shown = person.conversation(conversation_id)
    return shown["model"], shown["private"], shown["temporary"]


def test_on_the_desktop(engine, home, open_page):
    page = open_page(engine.owner, "/settings/connections/add", reduced_motion="reduce")
    page.get_by_label("Provider").select_option("other")
    page.get_by_label("Name").fill("home")
    page.get_by_label("Address").fill(f"{home.url}/v1")
    page.get_by_label("Private").check()
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("lists 2 models")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Answers")).to_contain_text("llama")
    assert_accessible(page)

    page.goto("/")
    chat = ChatPage(page)
    page.get_by_role("switch", name="Temporary").press("Space")
    expect(page.get_by_text("erased a day after")).to_be_visible()
    chat.button("Model: test").click()
    expect(page.get_by_label("Search models")).to_be_focused()
    page.keyboard.type("HOME lla")
    expect(page.locator("#models [data-words]:visible")).to_have_count(1)
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(chat.button("Private Model: llama")).to_be_visible()
    chat.ask("A diary")
    assert standing(engine.owner, chat.conversation_id) == (LLAMA, True, True)

    chat.button("Keep it").click()
    expect(page.get_by_text("erased a day after")).to_be_hidden()
    for answer, stands in (("Cancel", "Private Model: llama"), ("Move it", "Model: test")):
        assert "diary" not in received(engine.model)
        chat.button("Private Model: llama").click()
        chat.button("test").click()
        chat.button(answer).click()
        expect(chat.button(stands)).to_be_visible()
    assert standing(engine.owner, chat.conversation_id) == ("", False, False)


def test_on_a_phone_that_is_offline(engine, home, connected, person, new_context):
    with closing(Network(engine.port)) as network:
        context = new_context(**SCREEN, base_url=network.url, reduced_motion="reduce")
        phone = Phone(context, network, person).pair()
        expect(phone.page.get_by_role("button", name="Model: test")).to_be_visible()
        phone.wait_until_installed()
        phone.go_offline()
        phone.page.get_by_role("switch", name="Temporary").tap()
        phone.tap("Model: test")
        phone.sheet.get_by_role("searchbox").fill("lla")
        assert_accessible(phone.page)
        phone.confirm("llama")
        phone.until(lambda: f"'model': '{LLAMA}'" in str(phone.stored("copies", "pippa-go")))
        phone.kill()
        phone.open()
        expect(phone.page.locator("#standing p")).to_have_text(
            [re.compile("Private"), re.compile("Temporary")]
        )
        phone.send("A diagnosis")
        phone.send("Another")
        phone.until(lambda: len(phone.stored()) == 2)
        assert [item["starts"] for item in phone.stored()] == [{"temporary": "true", "model": LLAMA}] * 2

        phone.go_online()
        phone.wait_for_empty_outbox()
        phone.wait_for_answers()
        assert standing(person, phone.conversation_id) == (LLAMA, True, True)
        assert "diagnosis" in received(home)
        assert "diagnosis" not in received(engine.model)

        phone.tap("Conversation options")
        phone.sheet.get_by_role("button", name="Model").tap()
        phone.sheet.get_by_role("button", name="test").tap()
        phone.confirm("Move it")
        expect(phone.page.locator("#standing p")).to_have_count(1)

        phone.go_offline()
        assert "diagnosis" in str(phone.stored("copies", "pippa-go"))
        phone.kill()
        context.clock.set_system_time(time.time() + 25 * 3600)
        phone.open()
        expect(phone.box).to_be_attached()
        phone.until(lambda: "diagnosis" not in str(phone.stored("copies", "pippa-go")))


def test_a_message_whose_model_has_gone_waits_for_the_person_to_choose_another(engine, person, new_context):
    with closing(Network(engine.port)) as network:
        context = new_context(
            **SCREEN, base_url=network.url, reduced_motion="reduce", service_workers="block"
        )
        phone = Phone(context, network, person).pair()
        phone.go_to(f"new&model={LLAMA}")
        expect(phone.page.get_by_role("button", name=f"Model: {LLAMA}")).to_be_visible()
        phone.send("A letter")
        expect(phone.log).to_contain_text("choose another")
        assert person.call("GET", "/api/conversations")["results"] == []

        phone.tap("Conversation options")
        phone.sheet.get_by_role("button", name="Model").tap()
        phone.sheet.get_by_role("button", name="test").tap()
        phone.confirm("Send again")
        phone.wait_for_empty_outbox()
        assert phone.engine_has() == ["A letter"]


def test_in_a_terminal(engine, home, connected, person, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paired = {"PIPPA_OUTBOX_DIR": str(tmp_path), "PIPPA_URL": person.url, "PIPPA_TOKEN": person.token}

    def pippa(*arguments, exits=0):
        done = CliRunner().invoke(commands, arguments, env=paired, catch_exceptions=False)
        assert done.exit_code == exits, done.output
        return done

    assert pippa("models", "private", "LLA").stdout == f"{LLAMA}  [private]\n"
    pippa("ask", "A salary", "--model", LLAMA, "--temporary")
    (made,) = (each["id"] for each in person.call("GET", "/api/conversations")["results"])
    pippa("ask", "Another salary", "--conversation", made, "--model", "openai:test", exits=2)
    assert "--yes" in pippa("model", made, "default", exits=1).stderr
    assert standing(person, made) == (LLAMA, True, True)
    assert "salary" not in received(engine.model)

    pippa("model", made, "default", "--yes")
    pippa("keep", made)
    assert standing(person, made) == ("", False, False)
