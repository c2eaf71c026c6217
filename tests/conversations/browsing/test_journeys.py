"""Versions and the long list, as a person uses them on the desktop and the phone."""

import pytest
from playwright.sync_api import expect

from tests.conversations.web.browser.chat_page import ChatPage
from tests.pippa.go.conftest import network, new_phone, phone  # noqa: F401
from tests.support.browser import assert_accessible
from tests.support.person import new_id

pytestmark = pytest.mark.any_database


@pytest.fixture
def trip(person):
    """A conversation with a file and a reminder, beside a project."""
    person.call("POST", "/api/projects", {"id": new_id(), "name": "Travel"})
    trip = person.new_conversation(title="Trip")
    person.ask(trip, "One", attachments=[person.upload("ferry times.txt", b"Noon" * 500)])
    person.ask(trip, "Two")
    reminder = {"id": new_id(), "conversation_id": trip, "text": "Book the ferry", "cron": "0 8 1 1 *"}
    person.call("POST", "/api/reminders", reminder)
    return trip


def titles(person, query=""):
    listed = person.call("GET", f"/api/conversations?superseded=false&limit=200&{query}")["results"]
    return [each["title"] for each in listed]


def test_on_the_desktop(open_page, person, trip):
    page = open_page(person, f"/c/{trip}", reduced_motion="reduce")
    chat = ChatPage(page)
    questions, rows = chat.log.locator(".bubble"), page.locator("#listing a[id^=row-]")
    chat.button("Edit").last.click()
    page.get_by_role("textbox", name="Question").fill("Deux")
    page.keyboard.press("Enter")
    expect(questions).to_have_text(["One", "Deux"])
    expect(page.get_by_role("group", name="Version 2 of 2")).to_contain_text("2 / 2")
    expect(rows).to_have_count(1)
    chat.button("Earlier version").press("Enter")
    expect(questions).to_have_text(["One", "Two"])
    expect(chat.button("Earlier version")).to_be_focused()
    expect(rows).to_have_attribute("href", f"/c/{trip}")
    assert chat.conversation_id == trip

    chat.choose("Go to a date")
    page.get_by_label("Date", exact=True).fill("2020-01-01")
    page.keyboard.press("Enter")
    expect(chat.turns.first).to_be_focused()

    page.goto("/search/?q=answer")
    expect(page.locator(".search-snippet")).to_have_count(2)
    page.get_by_text("Filters").click()
    page.get_by_label("Said by").select_option("You")
    expect(page.locator("#found")).to_contain_text("Nothing within these filters")

    page.get_by_role("link", name="Files").click()
    expect(page.get_by_role("main")).to_contain_text("1 file takes 2.0")

    for number in range(52):
        person.new_conversation(title=f"Note {number}")
    page.get_by_role("link", name="Select conversations").click()
    status, dialog = page.locator("#selection-status"), page.get_by_role("dialog")
    page.get_by_role("checkbox", name="Note 51").press("Space")
    page.get_by_role("checkbox", name="Note 49").click(modifiers=["Shift"])
    chat.button("Move").click()
    chat.button("Move", dialog).click()
    expect(status).to_have_text("3 moved")
    page.get_by_role("checkbox", name="Note 50 Travel").check()
    chat.button("Archive").click()
    expect(status).to_have_text("1 archived")
    page.get_by_label("Select all shown").check()
    chat.button("Delete").click()
    expect(dialog).to_contain_text("Delete 52 conversations?")
    expect(dialog).to_contain_text("Book the ferry")
    assert_accessible(page)
    chat.button("Delete", dialog).click()
    expect(status).to_have_text("52 deleted")
    expect(rows).to_have_count(0)
    assert (titles(person), titles(person, "archived=true")) == ([], ["Note 50"])


def test_on_the_phone(phone, person, trip):  # noqa: F811
    page = phone.page
    phone.go_to(f"#c={trip}")
    expect(phone.questions).to_have_count(2)
    phone.tap("More", "Ask it differently")
    page.get_by_role("textbox", name="Question").fill("Deux")
    phone.confirm("Ask")
    expect(phone.questions).to_have_text(["One", "Deux"])
    expect(phone.turns.last).to_contain_text("2 / 2")
    phone.tap("Earlier version")
    expect(phone.questions).to_have_text(["One", "Two"])
    expect(phone.turns.last).to_contain_text("1 / 2")

    phone.tap("Conversation options", "Go to a date")
    page.get_by_label("Date", exact=True).fill("2020-01-01")
    phone.confirm("Go")
    expect(phone.turns.first).to_be_focused()

    phone.tap("Conversations")
    expect(phone.sheet.locator(".rows a")).to_have_attribute("href", f"#c={trip}")
    page.get_by_role("searchbox").fill("answer")
    expect(page.locator(".excerpt")).to_have_count(2)
    page.get_by_text("Filters").tap()
    page.get_by_label("Said by").select_option("You")
    expect(phone.sheet).to_contain_text("I found nothing")
    assert_accessible(page)
    phone.tap("Files")
    expect(phone.sheet).to_contain_text("1 file takes 2 kB.")

    for title in ("Old", "Kept"):
        person.new_conversation(title=title)
    phone.tap("Close", "Conversations", "Select conversations")
    page.get_by_role("checkbox", name="Kept").check()
    phone.tap("Move", "Travel")
    expect(page.get_by_text("1 moved")).to_be_visible()
    page.get_by_role("checkbox", name="Old").check()
    phone.tap("Archive")
    expect(page.get_by_text("1 archived")).to_be_visible()
    page.get_by_role("checkbox", name="Trip").check()
    phone.tap("Delete")
    expect(phone.sheet).to_contain_text("Book the ferry")
    phone.tap("Delete")
    expect(page.get_by_text("1 deleted")).to_be_visible()
    expect(page.locator("#absence")).to_have_text("This conversation was deleted.")
    [kept] = person.call("GET", "/api/conversations")["results"]
    assert (kept["title"], bool(kept["project_id"])) == ("Kept", True)
