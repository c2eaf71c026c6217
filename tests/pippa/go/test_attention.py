"""When only a person can help: pairing, refused messages and a sealed outbox."""

import base64
import json
import re
import time

from playwright.sync_api import expect

from tests.pippa.go.network import ASK, SUBMIT, UPLOAD
from tests.pippa.go.phone import MACHINE_WORDS, photo
from tests.support.browser import assert_accessible, sign_in

ALTER_A_RECORD = """() => new Promise((resolve) => {
  indexedDB.open("pippa-outbox").onsuccess = ({ target: { result } }) => {
    const transaction = result.transaction("turns", "readwrite");
    transaction.objectStore("turns").openCursor().onsuccess = ({ target: { result: cursor } }) =>
      cursor.update({ ...cursor.value, conversation_id: null });
    transaction.oncomplete = () => resolve(result.close());
  };
})"""

ADD_A_GARBLED_RECORD = """() => new Promise((resolve) => {
  indexedDB.open("pippa-outbox").onsuccess = ({ target: { result } }) => {
    const transaction = result.transaction("turns", "readwrite");
    transaction.objectStore("turns").put('{"requ', "garbled");
    transaction.oncomplete = () => resolve(result.close());
  };
})"""


def revoke(phone):
    [pairing] = phone.stored("device", "pippa-go")
    phone.person.http.delete("/api/devices/self", headers={"Authorization": f"Bearer {pairing['token']}"})


def seal(phone):
    phone.go_offline()
    phone.attach(photo())
    phone.send("Words worth rescuing")
    phone.page.evaluate(ALTER_A_RECORD)
    phone.go_online()
    expect(phone.page.get_by_text("I can't store new messages on this phone.")).to_be_visible()


def downloaded(phone, button):
    with phone.page.expect_download() as download:
        phone.tap(button)
    return json.loads(download.value.path().read_text())


def test_a_typed_code_pairs_and_a_wrong_one_says_why(new_phone, person):
    phone = new_phone().open()
    phone.page.get_by_label("Pairing code").fill("AAAA-AAAA")
    phone.tap("Pair")
    expect(phone.page.get_by_role("alert")).to_contain_text("wrong, used or expired")
    assert_accessible(phone.page)

    phone.page.get_by_label("Pairing code").fill(person.pairing_code().lower())
    phone.tap("Pair")

    expect(phone.page.get_by_role("textbox", name="Message")).to_be_visible()
    phone.box.fill("A draft")
    phone.until(lambda: phone.stored("drafts", "pippa-go"))
    phone.go_to("#settings")
    phone.page.get_by_role("button", name="Rename this phone").tap()
    phone.page.get_by_role("textbox", name="Name").fill("Pocket")
    phone.tap("Save")
    expect(phone.sheet).to_contain_text("Pocket")
    phone.tap("Pair another app or device")
    new_phone().open(f"#pair={phone.page.locator('.pairing-code').inner_text()}").ask("From the Home Screen")

    phone.tap("Close", "Unpair this phone", "Unpair")
    expect(phone.page.get_by_label("Pairing code")).to_be_visible()
    assert phone.stored("copies", "pippa-go") == phone.stored("device", "pippa-go") == []
    assert phone.stored("drafts", "pippa-go") == []


def test_a_revoked_phone_keeps_its_messages_for_the_same_account_alone(phone, engine, person):
    stranger = engine.person()
    # The desktop's login is in the same browser, and must not stand in for the token.
    sign_in(phone.context, person)
    revoke(phone)
    phone.send("For my account only")
    conversation_id = phone.conversation_id
    expect(phone.waiting).to_contain_text("until this phone is paired again")
    expect(phone.page.get_by_role("link", name="Pair again")).to_be_visible()
    phone.box.fill("A private draft")
    phone.kill()

    phone.pair(stranger).ask("Someone else's words")
    phone.go_to(f"#c={conversation_id}")
    expect(phone.turns).to_have_count(0)
    expect(phone.box).to_have_value("")
    assert len(stranger.call("GET", "/api/conversations")["results"]) == 1
    phone.kill()

    phone.person = person
    phone.open(f"#pair={person.pairing_code()}").tap(f"Switch to {person.username}")
    phone.wait_for_answers()
    assert phone.engine_has(conversation_id) == ["For my account only"]


def test_a_revoked_phone_clears_the_turns_that_it_shows(phone):
    phone.ask("The safe's code is 4417")
    phone.go_offline()
    phone.send("Unsent")
    revoke(phone)
    phone.go_online()

    expect(phone.page.get_by_role("link", name="Pair again")).to_be_visible()
    expect(phone.questions).to_have_text(["Unsent"])
    assert "4417" not in phone.page.content() + str(phone.stored("copies", "pippa-go"))
    assert [item["text"] for item in phone.stored()] == ["Unsent"]


def test_another_accounts_link_asks_before_it_switches(phone, network, engine, person):
    stranger = engine.person()
    gateway = network.spoil(SUBMIT, (502, "Bad gateway"))
    phone.send("Not yet sent")
    conversation_id = phone.conversation_id

    # The app runs on while its reload is slow, and must not take the link for a place to go.
    reload = network.hold("GET /go/$")
    phone.go_to(f"#pair={stranger.pairing_code()}")
    phone.until(lambda: reload.hits)
    time.sleep(0.5)
    reload.release()
    for named in (person.username, stranger.username, "Unsent messages: 1", "Not yet sent"):
        expect(phone.sheet).to_contain_text(named)
    assert_accessible(phone.page)
    gateway.release()
    phone.tap(f"Stay with {person.username}")
    phone.ask("Still mine")
    assert phone.engine_has(conversation_id) == ["Not yet sent", "Still mine"]

    phone.go_to(f"#pair={stranger.pairing_code()}")
    phone.tap(f"Switch to {stranger.username}")
    phone.ask("Theirs")
    assert [turn["text"] for turn in stranger.turns(phone.conversation_id)] == ["Theirs"]
    assert "Still mine" not in str(phone.stored("copies", "pippa-go"))


def test_a_draft_whose_conversation_was_deleted_is_offered_and_then_cleared(phone, person):
    for draft in ("Worth keeping", "Not worth it"):
        phone.ask("Hello")
        conversation_id = phone.conversation_id
        phone.attach(photo())
        phone.box.fill(draft)
        phone.tap_link("New conversation")
        expect(phone.box).to_have_value("")
        person.http.delete(f"/api/conversations/{conversation_id}")
        phone.tap("Show")
        expect(phone.sheet).to_contain_text(draft)
        if draft == "Worth keeping":
            assert_accessible(phone.page)
            phone.confirm("Use in a new conversation")
            expect(phone.box).to_have_value(draft)
            expect(phone.page.locator("#tray li")).to_have_count(1)
    phone.confirm("Discard")

    expect(phone.page.locator(".banner")).to_have_count(0)
    assert phone.stored("drafts", "pippa-go") == []


def test_clearing_site_data_loses_nothing_that_was_acknowledged(phone, new_phone):
    phone.ask("Remember me")
    cleared = new_phone().pair()
    cleared.page.locator("#recent").get_by_role("link").tap()
    expect(cleared.questions).to_have_text(["Remember me"])
    expect(cleared.answers).to_have_text(["Here is my answer."])


def test_a_refused_message_says_why_and_holds_back_only_its_own_conversation(phone, network):
    refusal = json.dumps({"error": {"code": "too_large", "message": "413 from the engine"}})
    network.spoil(UPLOAD, (413, refusal))
    phone.attach(photo())
    phone.send("Refused")
    phone.send("Behind it")
    expect(phone.turns.first).to_contain_text("I couldn't take this, because it's too large.")
    expect(phone.waiting).to_contain_text(["until you decide about the message above"])
    expect(phone.log).not_to_contain_text(re.compile(MACHINE_WORDS, re.IGNORECASE))
    assert_accessible(phone.page)

    phone.tap_link("New conversation")
    expect(phone.turns).to_have_count(0)
    phone.ask("Elsewhere")
    phone.tap_link("Show")
    phone.tap("Discard")
    phone.confirm("Discard")

    expect(phone.questions).to_have_text(["Behind it"])
    phone.wait_for_answers()
    assert phone.engine_has() == ["Behind it"]


def test_a_refused_message_can_be_tried_again_or_edited(phone, network, person):
    refusal = (413, json.dumps({"error": {"code": "too_large", "message": ""}}))
    network.spoil(SUBMIT, refusal)
    phone.send("First")
    expect(phone.page.locator(".refusal")).to_be_visible()
    [item] = phone.stored()
    network.heal()
    phone.tap("Retry")
    phone.wait_for_answers()
    assert person.turn(item["request_id"])["text"] == "First"

    network.spoil(UPLOAD, refusal)
    phone.attach(photo("huge.jpg"))
    phone.send("With a photo")
    phone.tap("Edit")
    phone.sheet.get_by_role("textbox").fill("Without it")
    phone.sheet.get_by_label("huge.jpg").uncheck()
    assert_accessible(phone.page)
    phone.confirm("Send again")

    expect(phone.questions).to_have_text(["First", "Without it"])
    phone.wait_for_answers()
    phone.wait_for_empty_outbox()


def test_messages_for_a_deleted_conversation_start_one_new_one_in_order(phone, person):
    phone.ask("Hello")
    phone.go_offline()
    person.http.delete(f"/api/conversations/{phone.conversation_id}")
    phone.attach(photo())
    texts = ["R1", "R2", "R3", "R4"]
    for text in texts:
        phone.send(text)
    phone.go_online()
    expect(phone.log).to_contain_text("because the conversation was deleted")
    expect(phone.page.locator(".refusal button")).to_have_text(["Send as a new conversation", "Discard"])

    phone.tap("Send as a new conversation")

    phone.wait_for_empty_outbox()
    expect(phone.questions).to_have_text(texts)
    phone.wait_for_answers()
    turns = person.turns(phone.conversation_id)
    assert [turn["text"] for turn in turns] == texts
    assert [file["name"] for file in turns[0]["attachments"]] == ["photo.jpg"]


def test_a_damaged_record_seals_the_outbox_until_a_person_starts_a_new_one(phone, network):
    seal(phone)
    phone.box.fill("Not now")
    phone.tap("Send")
    expect(phone.page.get_by_role("alert")).to_contain_text("until you've looked at Settings")
    expect(phone.box).to_have_value("Not now")
    phone.until(lambda: any(json.loads(each.body)["sealed"] for each in network.seen("PUT .*/outbox")))

    phone.tap_link("Settings")
    expect(phone.sheet).to_contain_text("The outbox is sealed.")
    assert_accessible(phone.page)
    rescued = downloaded(phone, "Download the damaged data")
    assert rescued["turns"][0]["value"]["text"] == "Words worth rescuing"
    assert base64.b64decode(rescued["files"][0]["value"].partition(",")[2]) == photo()["buffer"]

    phone.tap("Start a new outbox", "Start it")
    assert downloaded(phone, "Download the damaged copy") == rescued
    phone.tap("Close")
    expect(phone.page.get_by_text("Unsent messages may be in the damaged copy")).to_be_visible()
    phone.ask("Working again")
    assert phone.engine_has() == ["Working again"]


def test_what_can_be_read_of_a_damaged_copy_is_sent_again_and_the_copy_deleted(phone, network, person):
    phone.ask("Hello")
    conversation_id = phone.conversation_id
    lost_reply = network.spoil(SUBMIT, at_reply=True)
    network.spoil(ASK)
    phone.attach(photo())
    phone.send("Arrived unseen")
    phone.until(lambda: lost_reply.hits)
    phone.go_offline()
    phone.send("Never left")
    phone.page.evaluate(ADD_A_GARBLED_RECORD)
    phone.go_online()
    phone.tap_link("Settings")
    phone.tap("Start a new outbox", "Start it")

    expect(phone.sheet.locator(".quotation")).to_contain_text(["Arrived unseen", "Never left"])
    expect(phone.sheet).to_contain_text("Messages that can't be read: 1")
    expect(phone.sheet).not_to_contain_text("Pippa has everything you sent")
    assert_accessible(phone.page)
    for left in (1, 0):
        phone.sheet.get_by_role("button", name="Send again").first.tap()
        expect(phone.sheet.get_by_role("button", name="Send again")).to_have_count(left)
    phone.wait_for_empty_outbox()
    assert phone.engine_has(conversation_id) == ["Hello", "Arrived unseen", "Never left"]

    phone.tap("Delete the damaged copy", "Delete")
    expect(phone.sheet).to_contain_text("Pippa has everything you sent")
    assert phone.stored("damaged") == []


def test_the_operator_sees_the_seal_and_the_phone_obeys_the_reset(phone, engine, open_page):
    seal(phone)
    sign_in(phone.context, phone.person)
    phone.until(lambda: "Sealed" in phone.context.request.get("/outbox/").text())
    admin = open_page(engine.owner, f"/admin/outbox/outbox/?q={phone.person.username}")
    admin.get_by_role("row").filter(has_text="Sealed").get_by_role("checkbox").first.check()
    admin.locator("select[name=action]").select_option("reset")
    admin.get_by_role("button", name="Go").click()
    admin.get_by_role("button", name="Yes, request the reset").click()
    expect(admin.locator("#result_list")).to_contain_text("Requested")

    phone.set_visible(True)

    expect(phone.page.get_by_text("This phone has a new outbox.")).to_be_visible()
    assert "Words worth rescuing" in str(phone.stored("damaged"))
    phone.until(lambda: "Done" in admin.reload().text().partition("result_list")[2])
