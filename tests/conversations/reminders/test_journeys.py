"""Reminders on a real engine, in real time, on the desktop, the phone and the terminal."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from outbox.terminal import commands
from tests.conversations.web.browser.chat_page import ChatPage
from tests.pippa.go.conftest import network, new_phone  # noqa: F401
from tests.pippa.go.test_chat import assert_fit_for_a_thumb
from tests.support.browser import assert_accessible
from tests.support.model_script import Script, Use
from tests.support.person import new_id

SEOUL = {"timezone_id": "Asia/Seoul", "reduced_motion": "reduce"}


def listed(person):
    return {each["text"]: each for each in person.call("GET", "/api/reminders")["results"]}


def set_for_now(person, conversation_id, text, **fields):
    body = {"id": new_id(), "conversation_id": conversation_id, "text": text, **fields}
    person.call("POST", "/api/reminders", body | {"at": datetime.now(UTC).isoformat()})


def test_on_the_desktop_a_reminder_is_asked_for_undone_fired_snoozed_edited_and_ended(
    open_page, engine, person
):
    chat = ChatPage(open_page(person, "/", **SEOUL))
    page = chat.page
    page.reload()
    engine.model.queue(
        Script([Use("set_reminder", {"text": "Call <b>Mum</b>", "cron": "0 8 * * 1"})]), "I will."
    )
    chat.ask("Remind me on Mondays to call Mum")
    expect(chat.log).to_contain_text("Call <b>Mum</b> · Every Monday at 8:00 AM")
    chat.button("Undo").click()
    expect(chat.log).not_to_contain_text("Every Monday")

    set_for_now(person, chat.conversation_id, "Take your pills")
    said = chat.turns.filter(has_text="Take your pills")
    expect(said.get_by_role("heading", name="Reminder")).to_be_visible(timeout=30_000)
    expect(said.locator(".bubble, [data-retry], [data-dialog=edit]")).to_have_count(0)
    chat.button("Snooze", said).click()
    chat.button("In an hour").click()
    expect(said).to_contain_text("Snoozed")
    assert_accessible(page)
    chat.choose("Set a reminder")
    page.get_by_role("textbox", name="What").fill("A slip")
    page.get_by_label("Repeat").select_option("Every day")
    chat.button("Save").click()
    confirmation = page.get_by_role("dialog", name="The reminder is set")
    expect(confirmation).to_contain_text("Every day at")
    chat.button("Undo", confirmation).click()
    expect(confirmation).to_have_count(0)
    chat.choose("Delete")
    expect(page.get_by_role("dialog")).to_contain_text("These reminders end with it: Take your pills")
    chat.button("Cancel").click()

    chat.sidebar.get_by_role("link", name="Reminders").click()
    chat.button("Set a reminder").click()
    page.get_by_role("textbox", name="What").fill("Stretch")
    page.get_by_label("Date").fill("2020-01-01")
    chat.button("Save").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("has passed")
    page.get_by_label("Repeat").select_option("Every week")
    expect(page.get_by_label("Date")).to_be_hidden()
    page.get_by_label("Time", exact=True).fill("07:15")
    for day in page.get_by_role("checkbox").all():
        day.set_checked(day.get_attribute("value") in ("2", "6"))
    assert_accessible(page)
    chat.button("Save").click()
    row = page.get_by_role("listitem").filter(has_text="Stretch")
    expect(row).to_contain_text("Every Tuesday, Saturday at 7:15 AM")
    assert listed(person)["Stretch"]["time_zone"] == "Asia/Seoul"
    chat.button("Pause", row).click()
    chat.button("Edit", row).click()
    page.get_by_role("textbox", name="What").fill("Stretch well")
    chat.button("Save").click()
    expect(row).to_contain_text("Stretch well")
    expect(row).to_contain_text("Paused Every Tuesday, Saturday")
    chat.button("End", row).click()
    chat.button("End", page.get_by_role("dialog")).click()
    expect(row).to_have_count(0)
    assert list(listed(person)) == ["Take your pills"]


def test_on_the_phone_a_reminder_is_set_edited_paused_fired_snoozed_and_undone(new_phone, person):  # noqa: F811
    phone = new_phone(**SEOUL).pair()
    page = phone.page
    phone.tap("Conversations", "Reminders", "Set a reminder")
    page.get_by_label("What", exact=True).fill("Pay the rent")
    page.get_by_label("Repeat").select_option("Every month")
    page.get_by_label("Day of the month").select_option("31")
    page.get_by_label("Time", exact=True).fill("09:00")
    phone.tap("Save")
    row = page.get_by_role("listitem").filter(has_text="Pay the rent")
    expect(row).to_contain_text("On day 31 of every month at 9:00 AM")
    phone.tap("Options for “Pay the rent”", "Edit")
    expect(page.get_by_label("Day of the month")).to_have_value("31")
    page.get_by_label("Repeat").select_option("Every week")
    page.get_by_label("Repeat").select_option("Every weekday")
    phone.tap("Save")
    expect(row).to_contain_text("Every weekday at 9:00 AM")
    phone.tap("Options for “Pay the rent”", "Pause")
    expect(row).to_contain_text("Paused")

    row.get_by_role("link").click()
    set_for_now(person, listed(person)["Pay the rent"]["conversation_id"], "Take your pills")
    expect(phone.log).to_contain_text("ReminderTake your pills", timeout=30_000)
    expect(page.get_by_role("button", name="Regenerate")).to_have_count(0)
    phone.tap("Snooze", "In 10 minutes")
    expect(phone.log).to_contain_text("Snoozed")
    assert_fit_for_a_thumb(page)
    due = datetime.fromisoformat(listed(person)["Take your pills"]["at"])
    assert due < datetime.now(UTC) + timedelta(minutes=10)
    phone.tap("Undo")
    expect(phone.log).not_to_contain_text("Snoozed")

    phone.tap("Conversation options", "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("These reminders end with it:Pay the rent")
    phone.confirm("Delete")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert listed(person) == {}


@pytest.mark.any_database
def test_the_terminal_lists_reminders_as_plain_text(person, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = {"id": new_id(), "text": "Pay\nthe rent \x1b]0;title\x07", "cron": "0 9 * * 1-5"}
    person.call("POST", "/api/reminders", body)
    person.call("PATCH", f"/api/reminders/{body['id']}", {"paused": True})
    paired = {"PIPPA_OUTBOX_DIR": str(tmp_path), "PIPPA_URL": person.url, "PIPPA_TOKEN": person.token}
    printed = CliRunner().invoke(commands, ["reminders"], env=paired, catch_exceptions=False).output
    assert printed.startswith("[paused] Every weekday at 9:00 AM  Pay the rent")
    assert "\x1b" not in printed
