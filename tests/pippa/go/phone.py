"""A person holding a phone."""

import io
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, urlsplit

import pillow_heif
from PIL import Image
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tests.pippa.go.network import ANYTHING
from tests.support.waiting import until

UPDATE_MS = 20_000
SCREEN: dict[str, Any] = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
MACHINE_WORDS = r"queued|syncing|synced|failedNeeds|pending|answering|error|failed to fetch|\b[45]\d\d\b"

READ_STORE = """([database, name]) => new Promise((resolve) => {
  indexedDB.open(database).onsuccess = ({ target: { result } }) => {
    result.transaction(name).objectStore(name).getAll().onsuccess = ({ target }) => resolve(target.result);
    result.close();
  };
})"""

WATCH = """() => {
  const log = document.querySelector("[role=log]");
  const [bubbles, lines, places, texts] = [new Set(), new Set(), new Set(), new Set()];
  new MutationObserver(() => {
    log.querySelectorAll(".question").forEach((each) => bubbles.add(each));
    log.querySelectorAll("[role=status]").forEach((each) => lines.add(each));
    places.add(JSON.stringify(log.querySelector(".question")?.getBoundingClientRect()));
    texts.add(log.innerText);
  }).observe(log, { subtree: true, childList: true, characterData: true });
  window.watched = () =>
    ({ bubbles: bubbles.size, waitingLines: lines.size, places: [...places], texts: [...texts] });
}"""


def photo(name="photo.jpg"):
    content = io.BytesIO()
    Image.new("RGB", (64, 48), "tomato").save(content, "JPEG")
    return {"name": name, "mimeType": "image/jpeg", "buffer": content.getvalue()}


def heic_photo():
    content = io.BytesIO()
    pillow_heif.from_pillow(Image.new("RGB", (64, 48), "teal")).save(content)
    return {"name": "photo.heic", "mimeType": "image/heic", "buffer": content.getvalue()}


class Phone:
    """One tab of Pippa Go. `open` starts the app again, in the same browser profile."""

    def __init__(self, context, network, person):
        self.context, self.network, self.person = context, network, person

    def open(self, place=""):
        self.page = self.context.new_page()
        self.page.goto(f"/go/{place}")
        self.box = self.page.locator("#message")
        self.log = self.page.get_by_role("log")
        self.turns = self.page.locator("#log > article")
        self.questions = self.turns.locator(".question")
        self.answers = self.turns.locator(".prose")
        self.waiting = self.log.get_by_role("status")
        self.sheet = self.page.get_by_role("dialog").last
        return self

    def pair(self, person=None):
        self.person = person or self.person
        self.open(f"#pair={self.person.pairing_code()}")
        expect(self.box).to_be_visible()
        return self

    def another_tab(self, place=""):
        return Phone(self.context, self.network, self.person).open(place)

    def kill(self):
        self.page.close()

    def go_offline(self):
        self.network.spoil(ANYTHING)
        self.context.set_offline(True)
        self.network.cut()

    def go_online(self):
        self.network.heal()
        self.context.set_offline(False)

    def go_to(self, place):
        self.page.evaluate("(place) => location.hash = place", place)

    def set_visible(self, visible):
        """Headless Chromium never hides a page."""
        self.page.evaluate(
            """(hidden) => {
              Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
              document.dispatchEvent(new Event("visibilitychange"));
            }""",
            not visible,
        )

    def leave_for_the_update(self):
        """Hide the app until it has reloaded as the version that is waiting.

        A new worker takes over only when the old one is idle, and an outbox's retries can keep that busy.
        So after a while this stops the workers, as a phone does to an app in the background.
        """
        with suppress(PlaywrightTimeout), self.page.expect_event("load", timeout=UPDATE_MS):
            self.page.evaluate("window.isOldVersion = true")
            self.set_visible(False)
        if self.page.evaluate("window.isOldVersion"):
            session = self.page.context.new_cdp_session(self.page)
            with self.page.expect_event("load"):
                session.send("ServiceWorker.enable")
                session.send("ServiceWorker.stopAllWorkers")
                self.set_visible(False)

    def wait_until_installed(self):
        self.until(lambda: self.page.evaluate("Boolean(navigator.serviceWorker.controller)"))

    def until(self, condition):
        return until(condition, 60)

    def tap(self, *names):
        for name in names:
            self.page.get_by_role("button", name=name, exact=True).last.tap()

    def tap_link(self, name):
        self.page.get_by_role("link", name=name, exact=True).last.tap()

    def confirm(self, name):
        """Tap a sheet's button, and wait for the sheets to go."""
        self.sheet.get_by_role("button", name=name, exact=True).tap()
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def watch_the_transcript(self):
        self.page.evaluate(WATCH)

    def watched(self):
        """How many bubbles and waiting lines there ever were, where the first bubble was, and every text."""
        return self.page.evaluate("watched()")

    def attach(self, *files, button="Attach"):
        with self.page.expect_file_chooser() as chooser:
            self.tap(button)
        chooser.value.set_files(list(files))
        expect(self.page.locator("#tray li").last).to_be_visible()

    def send(self, text):
        self.box.fill(text)
        self.page.locator("#send").tap()
        expect(self.box).to_have_value("")

    def ask(self, text):
        self.send(text)
        # Until then, the last turn on the screen may be the one before.
        self.until(lambda: all(item["text"] != text for item in self.stored()))
        self.wait_for_answers()

    def wait_for_answers(self):
        expect(self.turns.last.locator(".actions")).to_be_visible()
        expect(self.waiting).to_have_count(0)

    def stored(self, name="turns", database="pippa-outbox"):
        return self.page.evaluate(READ_STORE, [database, name])

    def wait_for_empty_outbox(self):
        self.until(lambda: self.stored() == self.stored("files") == [])

    def wait_for_idle_drain(self):
        self.until(lambda: not self.page.evaluate("navigator.locks.query()")["held"])

    @property
    def conversation_id(self):
        return parse_qs(urlsplit(self.page.evaluate("location.href")).fragment)["c"][0]

    def engine_has(self, conversation_id=None):
        return [turn["text"] for turn in self.person.turns(conversation_id or self.conversation_id)]
