"""The installed app: opening with no network, new versions, and sending while closed."""

import json
import os
import re
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.pippa.go.network import ANYTHING, SUBMIT
from tests.pippa.go.phone import SCREEN, Phone, photo
from tests.support.browser import launch_options
from tests.support.processes import or_skip

KOREAN = re.compile("^[가-힣][^A-Za-z]+$")
FIRST_FORMAT = Path(__file__).with_name("indexeddb-1.json")

RESTORE = """async (dump) => {
  const revive = (key, value) => (value?.$bytes ? Uint8Array.from(value.$bytes).buffer : value);
  for (const { name, version, stores } of JSON.parse(dump, revive)) {
    const request = indexedDB.open(name, version);
    request.onupgradeneeded = () => {
      for (const [storeName, entries] of Object.entries(stores)) {
        const store = request.result.createObjectStore(storeName);
        for (const [key, value] of entries) store.put(value, key);
      }
    };
    await new Promise((resolve) => (request.onsuccess = () => resolve(request.result.close())));
  }
}"""


@pytest.fixture
def switch_on(browser, network, person, tmp_path):
    """A whole browser on one lasting profile, as a phone has."""

    @contextmanager
    def launch():
        options = {**or_skip(launch_options, whole=True), **SCREEN, "base_url": network.url}
        with browser.browser_type.launch_persistent_context(tmp_path, **options) as context:
            yield Phone(context, network, person)

    return launch


def pull_the_battery(context):
    processes = context.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    with context.expect_event("close"):
        os.kill(next(each["id"] for each in processes if each["type"] == "browser"), signal.SIGKILL)


def release_a_new_version(network):
    network.spoil(
        "GET /go/worker.js", lambda script: re.sub(rb'"version":"\w+"', b'"version":"next"', script)
    )
    network.spoil("GET /go/$", lambda shell: shell.replace(b"<title>Pippa", b"<title>Next"))


def test_three_messages_and_a_photo_written_in_aeroplane_mode_are_each_answered_once(
    switch_on, engine, person, open_page
):
    engine.model.respond = lambda call: f"Answer {len(engine.model.calls)}"
    with switch_on() as phone:
        phone.pair().wait_until_installed()

    with switch_on() as phone:
        phone.go_offline()
        phone.open()
        for text in ("One", "Two", "Three"):
            phone.send(text)
        phone.attach(photo(), button="Take a photo")
        phone.tap("Send")
        expect(phone.waiting).to_have_count(4)
        conversation_id = phone.conversation_id
        pull_the_battery(phone.context)

    phone.network.heal()
    with switch_on() as phone:
        phone.open(f"#c={conversation_id}")
        expect(phone.answers).to_have_text(["Answer 1", "Answer 2", "Answer 3", "Answer 4"])
        expect(phone.questions).to_have_text(["One", "Two", "Three", ""])
        expect(phone.turns.last.locator("img")).to_be_visible()
        phone.wait_for_empty_outbox()

        assert person.conversation(conversation_id)["origin_surface"] == "phone"
        desktop = open_page(person)
        listed = desktop.locator(f"nav a[href='/c/{conversation_id}']")
        expect(listed.get_by_role("img", name=re.compile("phone", re.IGNORECASE))).to_be_attached()
        listed.click()
        desktop.wait_for_url(f"**/c/{conversation_id}")
        desktop.get_by_role("textbox", name="Message").fill("Five, from the desk")
        desktop.get_by_role("button", name="Send").click()

        expect(phone.answers.last).to_have_text("Answer 5")
    assert all(text in engine.model.calls[-1].prompt for text in ("One", "Two", "Three", "Answer 4"))


def test_the_app_opens_offline_with_its_conversations_turns_and_draft(installed_phone):
    phone = installed_phone
    phone.ask("Kept for later")
    phone.attach(photo())
    phone.box.fill("Half a thou")
    phone.until(lambda: "Half a thou" in str(phone.stored("drafts", "pippa-go")))
    phone.until(lambda: "Here is my answer." in str(phone.stored("copies", "pippa-go")))
    phone.kill()
    phone.go_offline()

    phone.open()

    expect(phone.answers).to_have_text(["Here is my answer."])
    expect(phone.box).to_have_value("Half a thou")
    expect(phone.page.locator("#tray img")).to_be_visible()
    phone.tap("Conversations")
    expect(phone.sheet.locator(".rows a")).to_have_count(1)
    phone.tap_link("Settings")
    expect(phone.sheet).to_contain_text("Out of reach")


def test_a_korean_phone_is_spoken_to_in_korean_with_no_network_too(new_phone):
    phone = new_phone(locale="ko-KR", service_workers="allow").pair()
    phone.wait_until_installed()
    phone.kill()
    phone.go_offline()

    phone.open().send("안녕")

    expect(phone.box).to_have_accessible_name(KOREAN)
    expect(phone.waiting.locator(".waiting-sentence")).to_have_text(KOREAN)
    phone.page.locator("#open-drawer").tap()
    expect(phone.sheet.locator(".filters button")).to_have_text([KOREAN] * 3)
    phone.go_online()
    phone.wait_for_answers()
    assert phone.engine_has() == ["안녕"]


def test_a_new_version_arrives_by_itself_and_sends_the_old_ones_outbox(installed_phone, network):
    phone = installed_phone
    gateway = network.spoil("POST|PUT /api/attachments", (502, "Bad gateway"))
    phone.attach(photo())
    phone.send("Before the update")
    phone.send("Also before")
    phone.box.fill("Still typing")
    release_a_new_version(network)
    phone.set_visible(True)
    phone.until(
        lambda: phone.page.evaluate("navigator.serviceWorker.ready.then((it) => Boolean(it.waiting))")
    )
    expect(phone.page).to_have_title("Pippa")

    phone.leave_for_the_update()

    expect(phone.page).to_have_title("Next")
    expect(phone.box).to_have_value("Still typing")
    expect(phone.questions).to_have_text(["Before the update", "Also before"])
    phone.until(lambda: len(phone.page.evaluate("caches.keys()")) == 1)
    # Healing the whole network would bring the old version back, as one more update.
    gateway.release()
    phone.set_visible(True)
    phone.wait_for_answers()
    assert phone.engine_has() == ["Before the update", "Also before"]


def test_a_portal_met_during_an_update_does_not_replace_the_app(installed_phone, network):
    phone = installed_phone
    release_a_new_version(network)
    network.spoil("GET /static/go/app.js", (200, "<h1>Sign in</h1>"))

    ended = phone.page.evaluate(
        """async () => {
          const { installing } = await (await navigator.serviceWorker.ready).update();
          if (installing?.state === "installing") {
            await new Promise((done) => (installing.onstatechange = done));
          }
          return installing?.state ?? "redundant";
        }"""
    )

    assert ended == "redundant"
    network.spoil(ANYTHING, (200, "<h1>Sign in</h1>"))
    phone.kill()
    expect(phone.open().box).to_be_visible()
    expect(phone.page).to_have_title("Pippa")


def test_background_sync_sends_while_the_app_is_closed(installed_phone, network, person):
    phone = installed_phone
    phone.page.evaluate("SyncManager.prototype.register = async (tag) => void (window.asked = tag); 0")
    phone.go_offline()
    phone.send("Sent from my pocket")
    conversation_id, tag = phone.conversation_id, phone.until(lambda: phone.page.evaluate("window.asked"))
    devtools, registrations = phone.context.new_cdp_session(phone.page), []
    devtools.on(
        "ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"])
    )
    devtools.send("ServiceWorker.enable")
    phone.until(lambda: phone.page.evaluate("true") and registrations)
    phone.page.goto("about:blank")
    phone.go_online()

    sync = {"registrationId": registrations[0]["registrationId"], "tag": tag, "lastChance": False}

    def sent_after_a_sync():
        # A browser repeats a sync that fails, as this one does while the closing page holds the lock.
        devtools.send("ServiceWorker.dispatchSyncEvent", {"origin": network.url, **sync})
        return any(each.reply_bytes for each in network.seen(SUBMIT))

    phone.until(sent_after_a_sync)
    assert phone.engine_has(conversation_id) == ["Sent from my pocket"]


def test_the_app_can_be_installed_and_asks_for_persistent_storage(new_phone):
    phone = new_phone()
    phone.context.add_init_script(
        "if (navigator.storage) navigator.storage.persist = async () => (window.asked = true)"
    )
    phone.pair()

    phone.until(lambda: phone.page.evaluate("window.asked"))
    manifest = phone.context.new_cdp_session(phone.page).send("Page.getAppManifest")
    described = json.loads(manifest["data"])
    assert (manifest["errors"], described["display"], described["start_url"]) == ([], "standalone", "/go/")
    assert phone.context.request.get(described["icons"][0]["src"]).headers["content-type"] == "image/png"


def test_storage_in_the_first_format_still_opens(new_phone, network):
    """Never change the dump: a new format adds another beside it."""
    phone = new_phone()
    page = phone.context.new_page()
    page.goto("/go/manifest.webmanifest")
    page.evaluate(RESTORE, FIRST_FORMAT.read_text())
    network.spoil(r"\w+ /api/")

    phone.open()

    expect(phone.questions).to_have_text(["Which locker is mine?", "안녕, this one is unsent"])
    expect(phone.answers.first).to_have_text("Number 41.")
    expect(phone.box).to_have_value("A draft")
    phone.tap("note.txt")
    with phone.page.expect_download() as download:
        phone.tap("Download")
    assert download.value.path().read_text() == "4-1-7"
