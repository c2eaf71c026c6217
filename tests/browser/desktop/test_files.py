"""Files are picked, dropped or pasted, and the model reads them."""

import io
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.any_database

HAND_OVER = """(target, [kind, name]) => {
    const data = new DataTransfer();
    data.items.add(new File([`The words of ${name}`], name, {type: "text/plain"}));
    const options = {bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data};
    target.dispatchEvent(kind === "drop" ? new DragEvent(kind, options) : new ClipboardEvent(kind, options));
}"""
ORIENTATION, TURNED_RIGHT = 0x0112, 6


def pick(desk, name, content, mime="application/octet-stream"):
    with desk.page.expect_file_chooser() as chooser:
        desk.button("Attach files").click()
    chooser.value.set_files({"name": name, "mimeType": mime, "buffer": content})


def test_picked_dropped_and_pasted_files_reach_the_model(desk, engine):
    pick(desk, "picked.txt", b"The words of picked.txt")
    desk.log.evaluate(HAND_OVER, ["drop", "dropped.txt"])
    desk.box.evaluate(HAND_OVER, ["paste", "pasted.txt"])
    desk.box.evaluate(HAND_OVER, ["paste", "unwanted.txt"])
    desk.button("Remove unwanted.txt").click()
    desk.ask("Read these")

    names = ["picked.txt", "dropped.txt", "pasted.txt"]
    expect(desk.log.get_by_role("link")).to_contain_text(names)
    expect(desk.page.get_by_role("list", name="Files to attach")).to_be_hidden()
    assert all(f"The words of {name}" in engine.model.calls[0].prompt for name in names)
    assert "unwanted" not in engine.model.calls[0].prompt


def test_a_photo_sent_without_words_is_shown_upright(desk):
    photo, exif = io.BytesIO(), Image.Exif()
    exif[ORIENTATION] = TURNED_RIGHT
    Image.new("RGB", (80, 40), "red").save(photo, "JPEG", exif=exif)
    pick(desk, "photo.jpg", photo.getvalue(), "image/jpeg")
    desk.button("Send").click()

    thumbnail = desk.log.get_by_role("img", name="photo.jpg")
    expect(thumbnail).to_have_js_property("naturalWidth", 40)
    expect(thumbnail).to_have_js_property("naturalHeight", 80)


def test_a_file_that_cannot_be_read_is_kept_and_says_why(desk, person):
    pick(desk, "broken.pdf", b"%PDF-1.7 and nothing more")
    desk.ask("What is this?")
    [attachment] = person.turns(desk.conversation_id)[0]["attachments"]
    expect(desk.log.get_by_role("link", name="broken.pdf")).to_contain_text(attachment["problem"])


def test_a_failed_upload_holds_the_message_back_until_send_is_pressed_again(desk, engine):
    desk.page.route("**/api/attachments/*", lambda route: route.abort())
    pick(desk, "notes.txt", b"Buy quinces")
    desk.send("My notes")
    expect(desk.page.get_by_text("This hasn’t been sent")).to_be_visible()
    expect(desk.page.get_by_text("Not uploaded yet")).to_be_visible()

    desk.page.unroute("**/api/attachments/*")
    desk.ask("My notes")
    assert "Buy quinces" in engine.model.calls[0].prompt


def test_an_uploaded_file_stays_in_the_draft_across_a_reload(desk, engine):
    pick(desk, "notes.txt", b"Buy quinces")
    expect(desk.page.get_by_text("1 KB")).to_be_visible()
    desk.page.reload()
    desk.ask("My notes")
    assert "Buy quinces" in engine.model.calls[0].prompt


def test_an_eleventh_file_is_refused(desk):
    for number in range(11):
        desk.box.evaluate(HAND_OVER, ["paste", f"{number}.txt"])
    expect(desk.alert).to_contain_text("10 attachments")
    expect(desk.page.get_by_role("list", name="Files to attach").get_by_role("listitem")).to_have_count(10)


def test_an_upload_that_the_engine_no_longer_has_is_uploaded_again(desk, engine):
    def swallow(route):
        route.fulfill(json={"id": urlsplit(route.request.url).path.rpartition("/")[2]})

    desk.page.route("**/api/attachments/*", swallow, times=1)
    pick(desk, "notes.txt", b"Buy quinces")
    desk.ask("My notes")
    assert "Buy quinces" in engine.model.calls[0].prompt
