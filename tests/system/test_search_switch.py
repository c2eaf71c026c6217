"""From Settings to “Search the web” on each surface, with a real engine and a loopback SearXNG."""

import json
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.conversations.web.browser.chat_page import ChatPage
from tests.pippa.go.network import Network
from tests.pippa.go.phone import SCREEN, Phone
from tests.support.browser import assert_accessible
from tests.support.terminal import Terminal
from tests.support.web_site import web_site

pytestmark = pytest.mark.any_database
STILL = {"reduced_motion": "reduce"}


def switch(page):
    return page.get_by_role("switch", name="Search the web")


def searches(site):
    return [parse_qs(urlsplit(path).query)["q"][0] for path in site.paths]


def choose(page, engine):
    page.get_by_label("Search engine").select_option(engine)


def save(page, message):
    page.get_by_role("form", name="The web").get_by_role("button", name="Save").click()
    expect(page.get_by_text(message)).to_be_visible()


@pytest.fixture
def searxng(engine, open_page):
    """The owner turns the web on, and off again for the modules that share this engine."""
    with web_site() as site:
        site.serve("/search", json.dumps({"results": [{"title": "Rain", "url": "https://example.org/"}]}))
        page = open_page(engine.owner, "/settings/tools/")
        choose(page, "SearXNG")
        page.get_by_role("form", name="The web").get_by_label("Address").fill(site.url)
        page.get_by_role("form", name="The web").get_by_role("button", name="Test").click()
        expect(page.get_by_text("It works.")).to_be_visible()
        assert_accessible(page)
        save(page, "The web is on.")
        site.visits.clear()
        yield site
        choose(page, "Off")
        save(page, "The web is off.")


def test_the_switch_is_out_of_sight_while_the_web_is_off(open_page, person):
    chat = ChatPage(open_page(person, **STILL))
    expect(chat.box).to_be_visible()
    expect(switch(chat.page)).to_be_hidden()


def test_the_switch_travels_with_its_message_from_every_surface(
    searxng, engine, person, open_page, new_context, tmp_path
):
    chat = ChatPage(open_page(person, **STILL))
    chat.box.fill("From the desktop")
    switch(chat.page).click()
    chat.page.reload()
    expect(switch(chat.page)).to_be_checked()
    reconnect = chat.cut_off("**/turns")
    chat.button("Send").click()
    expect(chat.unsent).to_have_count(1)
    expect(switch(chat.page)).not_to_be_checked()
    reconnect()
    chat.page.reload()
    expect(chat.answer()).to_have_text("Here is my answer.")
    chat.ask("Not this one")

    with closing(Network(engine.port)) as network:
        context = new_context(**SCREEN, **STILL, base_url=network.url, service_workers="block")
        phone = Phone(context, network, person).pair()
        expect(switch(phone.page)).to_be_visible()
        network.spoil("/api/")
        phone.kill()
        phone.open()
        switch(phone.page).tap()
        phone.send("From the phone")
        expect(switch(phone.page)).not_to_be_checked()
        phone.kill()
        network.heal()
        phone.open().wait_for_answers()

    Terminal(tmp_path, person).run("ask", "--search-web", "From the terminal")
    assert searches(searxng) == ["From the desktop", "From the phone", "From the terminal"]
