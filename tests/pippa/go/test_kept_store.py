"""What Pippa Go 0.2.0 stored must open in every later version. Never remake the dump."""

from pathlib import Path

from playwright.sync_api import expect

from tests.pippa.go.test_offline import RESTORE
from tests.support.browser_voice import length_of

DUMP = Path(__file__).with_name("indexeddb-0.2.0.json")


def test_a_store_with_a_step_a_voice_note_and_a_messages_options_still_opens(new_phone, network):
    phone = new_phone()
    page = phone.context.new_page()
    page.goto("/go/manifest.webmanifest")
    page.evaluate(RESTORE, DUMP.read_text())
    network.spoil(r"\w+ /api/")

    phone.open()

    expect(phone.answers.first).to_have_text("Number 41.")
    expect(phone.log.get_by_text("안녕, search for this")).to_be_visible()
    expect(phone.box).to_have_value("A draft")
    assert length_of(phone.log.locator("audio")) > 0.5
    temporary, searching, spoken = sorted(phone.stored(), key=lambda item: item["position"])
    assert temporary["starts"]["temporary"] == "true"
    assert searching["search_web"]
    assert spoken["attachments"][0]["voice_note"]
