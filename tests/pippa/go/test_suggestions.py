"""Reviewing memories from elsewhere on the phone."""

from playwright.sync_api import expect

from tests.pippa.go.test_chat import assert_fit_for_a_thumb
from tests.pippa.go.test_memory import open_memory


def test_waiting_and_pasted_memories_are_kept_or_declined(phone, person):
    person.call("POST", "/api/suggestions", {"text": "Vegan\n<b>Spy</b>"})
    listed = open_memory(phone)

    phone.tap("Review them")
    phone.page.get_by_label("<b>Spy</b>").uncheck()
    assert_fit_for_a_thumb(phone.page)
    phone.tap("Keep the ticked ones")
    expect(listed).to_have_text(["Vegan"])
    expect(phone.page.locator(".fact small")).to_contain_text("From a pasted list")

    phone.tap("Memory settings", "Paste a list of memories")
    phone.page.get_by_label("Memories, one to a line").fill("<b>Spy</b>\nKeeps bees")
    phone.tap("Review them")
    review = phone.page.get_by_role("dialog", name="Memories from elsewhere")
    expect(review.locator("label")).to_have_text(["Keeps bees"])
    phone.tap("Keep none")
    expect(review).to_have_count(0)
    assert person.call("GET", "/api/suggestions")["count"] == 0
