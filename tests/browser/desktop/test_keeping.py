"""Finding, tidying, forking and forgetting conversations."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible

pytestmark = pytest.mark.any_database


def test_a_conversation_is_starred_kept_apart_archived_and_deleted(open_desk, person):
    conversation = person.new_conversation(title="Diary")
    desk = open_desk(f"/c/{conversation}")
    row = desk.sidebar.get_by_role("link", name="Diary")

    desk.button("Star").click()
    expect(desk.sidebar.get_by_role("heading")).to_have_text("Starred")
    desk.choose("Keep out of other conversations")
    expect(desk.page.get_by_text("Kept out of recall")).to_be_visible()
    desk.choose("Archive")
    expect(row).to_have_count(0)
    desk.button("Archived conversations").click()
    expect(row).to_be_visible()
    assert {"starred": True, "kept_apart": True}.items() <= person.conversation(conversation).items()

    desk.choose("Delete")
    desk.button("Delete", desk.page.get_by_role("dialog")).click()
    desk.page.wait_for_url("/")
    assert person.http.get(f"/api/conversations/{conversation}").status_code == 410


def test_a_conversation_deleted_elsewhere_leaves_the_screen(desk, person):
    desk.ask("A secret")
    person.http.delete(f"/api/conversations/{desk.conversation_id}")
    expect(desk.alert).to_contain_text("has been deleted")
    expect(desk.page.get_by_text("A secret")).to_have_count(0)


def test_a_restored_backup_reloads_the_page_and_says_so(desk, engine):
    desk.ask("Hello")
    restore = (
        "from pippa.accounts.models import Engine; import uuid; Engine.objects.update(log_epoch=uuid.uuid4())"
    )
    engine.shell(restore)
    expect(desk.alert).to_contain_text("restored from a backup")


def test_erasing_a_turn_says_that_quoting_answers_are_yours_to_erase(desk):
    desk.ask("My password is hunter2")
    desk.button("Erase").click()
    dialog = desk.page.get_by_role("dialog")
    expect(dialog).to_contain_text("those are yours to erase")
    assert_accessible(desk.page)
    desk.button("Erase", dialog).click()

    expect(desk.log).to_contain_text("This turn was erased.")
    assert "hunter2" not in desk.page.content()


def test_editing_a_question_forks_and_leaves_the_original(desk, engine, person):
    desk.ask("One")
    desk.ask("Two")
    original = desk.conversation_id
    desk.button("Edit").last.click()
    question = desk.page.get_by_role("textbox", name="Question")
    expect(question).to_have_value("Two")
    question.fill("Two,\nbut better")
    desk.button("Ask in a fork").click()

    expect(desk.log.locator(".bubble")).to_have_text(["One", "Two, but better"])
    expect(desk.answer()).to_have_text("Here is my answer.")
    assert [turn["text"] for turn in person.turns(desk.conversation_id)] == ["One", "Two,\nbut better"]

    desk.page.get_by_role("link", name="See the original").click()
    expect(desk.log.locator(".bubble")).to_have_text(["One", "Two"])
    assert desk.conversation_id == original


def test_the_sidebar_loads_more_as_it_is_scrolled(open_desk, person):
    for number in range(50):
        person.new_conversation(title=f"Topic {number:02}")
    desk = open_desk()
    rows = desk.sidebar.get_by_role("listitem")
    expect(rows).to_have_count(40)
    desk.page.locator("#shelf").evaluate("shelf => shelf.scrollTo(0, shelf.scrollHeight)")
    expect(rows).to_have_count(50)
    desk.open("Topic 00")


def test_shortcuts_start_a_conversation_and_search(desk):
    desk.ask("Where do quinces grow?")
    desk.page.keyboard.press("ControlOrMeta+Shift+O")
    expect(desk.turns).to_have_count(0)
    expect(desk.box).to_be_focused()

    desk.page.keyboard.press("ControlOrMeta+K")
    desk.page.keyboard.type("quinces\n")
    desk.page.get_by_role("main").get_by_role("link").filter(has_text="quinces").click()
    desk.page.wait_for_url("**/c/*")
    expect(desk.log.get_by_text("Where do quinces grow?")).to_be_in_viewport()


def test_a_narrow_window_keeps_the_sidebar_in_a_drawer(open_desk, person):
    person.new_conversation(title="Tea")
    desk = open_desk(viewport={"width": 390, "height": 700})
    expect(desk.sidebar).to_be_hidden()
    assert_accessible(desk.page)
    desk.button("Conversations").click()
    desk.open("Tea")
    expect(desk.sidebar).to_be_hidden()


def test_the_pages_before_signing_in_are_accessible(new_context, engine):
    page = new_context(base_url=engine.url).new_page()
    page.goto("/")
    page.get_by_label("Username").fill("nobody")
    page.get_by_label("Password").fill("wrong")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_be_visible()
    assert_accessible(page)
    page.goto("/nowhere")
    assert_accessible(page)
