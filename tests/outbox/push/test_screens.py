"""Pushes and marks on a running engine, in Chromium and its real service workers.

Subscribing for real would call Google's push service, so `PushManager` is replaced. What the loopback service
receives is handed to the service worker through the DevTools protocol.
"""

import json
import threading

import pytest
from playwright.sync_api import expect

from tests.conversations.web.browser.chat_page import ChatPage
from tests.pippa.go.phone import SCREEN, Phone
from tests.support.browser import assert_accessible, launch_options, sign_in, watch_for_faults
from tests.support.model_server import Script
from tests.support.person import Person
from tests.support.processes import or_skip
from tests.support.push_service import encoded
from tests.support.waiting import until

ENGINE_SETTINGS = {}
OWN = "/api/devices/self/push"

FAKE_PUSH_MANAGER = """if (window.PushManager) {
  const wrap = (stored) => stored && {
    options: { applicationServerKey: Uint8Array.from(stored.key).buffer },
    toJSON: () => stored.subscription,
    unsubscribe: async () => localStorage.removeItem("subscription"),
  };
  const current = async () => wrap(JSON.parse(localStorage.getItem("subscription")));
  PushManager.prototype.getSubscription = current;
  PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
    const key = [...applicationServerKey];
    localStorage.setItem("subscription", JSON.stringify({ key, subscription: await subscribe(key) }));
    return current();
  };
}"""
# Chromium forgets a notification if the list is read while it is being shown, so wait on a count instead.
COUNT_SHOWS = """() => {
  self.shows = 0;
  registration.showNotification = async (...args) => {
    await ServiceWorkerRegistration.prototype.showNotification.apply(registration, args);
    self.shows += 1;
  };
}"""
SHOWN = "registration.getNotifications().then((all) => all.map(({ title, body }) => [title, body]))"
# No browser lets a script tap a notification, or focus a window without one.
TAP = """async () => {
  const [notification] = await registration.getNotifications();
  const event = new NotificationEvent("notificationclick", { notification });
  event.waitUntil = (work) => work.catch(() => {});
  dispatchEvent(event);
}"""
# What the app does at each change to its list of conversations.
KEEP_CLOSING = """async (ids) => {
  const loaded = performance.getEntriesByType("resource").find(({ name }) => name.includes("shared/unseen"));
  const { closeNotifications } = await import(loaded.name);
  await navigator.serviceWorker.ready;
  window.unseenIds = ids;
  setInterval(() => closeNotifications(unseenIds, location.pathname), 10);
}"""


@pytest.fixture(scope="module", autouse=True)
def _allow_the_service(service):
    ENGINE_SETTINGS["PIPPA_PRIVATE_HOSTS"] = service.host


class Profile:
    """A whole browser, since the headless shell shows no notifications."""

    def __init__(self, context, origin, service):
        self.context, self.origin, self.service, self.mailboxes = context, origin, service, []
        context.grant_permissions(["notifications"])
        context.expose_function("subscribe", self._subscribe)
        context.add_init_script(FAKE_PUSH_MANAGER)

    def _subscribe(self, key):
        self.mailboxes.append(self.service.subscribe(encoded(bytes(key))))
        return self.mailboxes[-1].subscription

    @property
    def worker(self):
        return self.context.service_workers[-1]

    @property
    def shown(self):
        return self.worker.evaluate(SHOWN)

    def until(self, condition):
        # Playwright runs `subscribe` only while it is being waited on.
        return until(lambda: self.context.pages[0].evaluate("true") and condition(), 60)

    def deliver(self, data):
        """Hand a push to the worker, and wait until it has shown something."""
        self.worker.evaluate(COUNT_SHOWS)
        devtools, registrations = self.context.new_cdp_session(self.context.pages[0]), []
        devtools.on(
            "ServiceWorker.workerRegistrationUpdated",
            lambda event: registrations.extend(event["registrations"]),
        )
        devtools.send("ServiceWorker.enable")
        registration = self.until(lambda: registrations)[0]["registrationId"]
        devtools.send(
            "ServiceWorker.deliverPushMessage",
            {"origin": self.origin, "registrationId": registration, "data": data},
        )
        self.until(lambda: self.worker.evaluate("shows"))
        devtools.detach()

    def receive(self):
        """Hand the next push to the worker, and return it once it shows."""
        content = self.until(lambda: self.mailboxes[-1].received).pop(0).content
        self.deliver(json.dumps(content))
        assert [content["title"], content["body"]] in self.shown
        return content


@pytest.fixture
def new_profile(browser, person, service, tmp_path):
    launched = []

    def launch(**options):
        options |= {**or_skip(launch_options, whole=True), "base_url": person.url, "reduced_motion": "reduce"}
        context = browser.browser_type.launch_persistent_context(tmp_path, **options)
        launched.append((context, watch_for_faults(context)))
        return Profile(context, person.url, service)

    yield launch
    for context, faults in launched:
        context.close()
        assert faults == []


def subscribe(person, service):
    mailbox = service.subscribe(person.call("GET", "/api/push-key")["public_key"])
    person.call("PUT", OWN, mailbox.subscription)
    return mailbox


def set_visible(page, visible):
    phone = Phone(page.context, None, None)
    phone.page = page
    phone.set_visible(visible)


def test_a_phone_is_notified_of_what_it_did_not_watch_and_a_tap_opens_that_turn(new_profile, engine, person):
    engine.model.respond = lambda call: f"Answer {len(engine.model.calls)}"
    profile = new_profile(**SCREEN)
    phone = Phone(profile.context, None, person).pair()
    phone.ask("Watched")
    phone.go_to("#settings")
    phone.sheet.get_by_role("switch", name="Notify me on this phone").tap()
    phone.sheet.get_by_role("button", name="Send a test").tap()
    assert_accessible(phone.page)
    assert profile.receive()["cause"] == "test"
    profile.worker.evaluate(TAP)
    phone.tap("Close")

    phone.ask("Watched too")
    elsewhere = person.new_conversation(title="Trains")
    person.ask(elsewhere, "Not watched")

    assert profile.receive()["body"] == "Answer 3"
    expect(phone.page).to_have_title("(1) Pippa")
    phone.tap("Conversations")
    expect(phone.sheet.get_by_role("link", name="Something new")).to_contain_text("Trains")

    profile.worker.evaluate(TAP)
    expect(phone.page.locator(".found .prose")).to_have_text("Answer 3")
    expect(phone.page).to_have_title("Pippa")
    profile.until(lambda: not person.conversation(elsewhere)["unseen"])

    profile.deliver("not JSON")
    profile.until(lambda: profile.shown == [["Pippa", ""]])

    phone.page.evaluate("localStorage.removeItem('subscription')")
    phone.kill()
    with profile.context.expect_event("response", lambda it: it.request.method == "PUT" and OWN in it.url):
        phone.open()
    phone.go_to("#settings")
    phone.sheet.get_by_role("button", name="Send a test").tap()
    profile.until(lambda: profile.mailboxes[1].received)
    assert profile.mailboxes[0].received == []


def test_a_notification_that_arrives_while_others_are_being_closed_can_still_be_closed(new_profile, person):
    profile = new_profile(**SCREEN)
    phone = Phone(profile.context, None, person).pair()
    phone.page.evaluate(KEEP_CLOSING, ["unseen"])
    for number in range(10):
        profile.deliver(json.dumps({"request_id": str(number), "conversation_id": "unseen"}))
    assert len(profile.shown) == 10

    phone.page.evaluate("unseenIds.pop()")
    profile.until(lambda: profile.shown == [])


def test_a_desktop_tab_counts_what_is_unseen_until_any_screen_shows_it(
    new_profile, engine, person, new_context
):
    profile = new_profile()
    sign_in(profile.context, person)
    page = profile.context.pages[0]
    page.goto("/settings/devices/")
    page.get_by_role("switch", name="Notify me in this browser").click()
    with page.expect_response(lambda it: it.request.method == "PUT" and not it.json()["show_text"]):
        page.get_by_role("checkbox", name="Show what she says").click()
    assert_accessible(page)
    trains, buses = (person.new_conversation(title=title) for title in ("Trains", "Buses"))
    page.goto(f"/c/{trains}")
    chat = ChatPage(page)
    chat.ask("Watched")
    profile.until(lambda: not person.conversation(trains)["unseen"])

    set_visible(page, False)
    person.ask(trains, "While the tab is hidden")
    assert profile.receive()["body"] == "My answer is ready."
    expect(page).to_have_title("(1) Trains · Pippa")
    with page.expect_navigation(url=f"**/c/{trains}?turn=2"):
        profile.worker.evaluate(TAP)
    profile.until(lambda: not person.conversation(trains)["unseen"])

    person.ask(buses, "In another conversation")
    profile.receive()
    expect(chat.sidebar.get_by_role("link", name="Something new")).to_contain_text("Buses")
    expect(page).to_have_title("(1) Trains · Pippa")
    phone = Phone(new_context(**SCREEN, base_url=person.url, service_workers="block"), None, person).pair()
    phone.go_to(f"#c={buses}")
    expect(chat.sidebar.get_by_role("img", name="Something new")).to_have_count(0)
    expect(page).to_have_title("Trains · Pippa")
    profile.until(lambda: profile.shown == [])

    page.goto("/settings/devices/")
    with page.expect_response(lambda it: it.request.method == "DELETE"):
        page.get_by_role("switch", name="Notify me in this browser").click()
    assert page.request.get(OWN).json()["subscribed"] is False


def test_where_push_cannot_work_the_switch_says_what_would_make_it(new_context, person):
    context = new_context(**SCREEN, base_url=person.url, service_workers="block", user_agent="iPhone")
    phone = Phone(context, None, person).pair()
    advice = {
        "Object.defineProperty(Notification, 'permission', { value: 'denied' })": "Allow them",
        "delete window.PushManager": "Home Screen",
        "Object.defineProperty(window, 'isSecureContext', { value: false })": "HTTPS",
    }
    for change, words in advice.items():
        phone.page.evaluate(f"void ({change})")
        phone.go_to("#settings")
        expect(phone.sheet.locator(".push-note")).to_contain_text(words)
        expect(phone.sheet.get_by_role("switch")).not_to_be_checked()
        phone.confirm("Close")
        phone.until(lambda: phone.page.evaluate("location.hash") != "#settings")


def test_only_an_answer_whose_stream_was_left_is_pushed_and_a_hanging_service_delays_no_other(
    engine, person, service
):
    hanging, released, gate = subscribe(person, service), threading.Event(), threading.Event()
    hanging.answers = [released]
    pairing = {"code": person.pairing_code(), "name": "Second"}
    second = Person(person.url, person.username, person.call("POST", "/api/devices", pairing)["token"])
    mailbox, conversation = subscribe(second, service), person.new_conversation()

    with person.events(f"/api/turns/{person.send(conversation, 'Watched')}/events") as events:
        assert [event.name for event in events][-1] == "done"
    until(lambda: not person.conversation(conversation)["unseen"])
    engine.model.respond = lambda call: Script(["Begun", gate, " and finished"])
    with person.events(f"/api/turns/{person.send(conversation, 'Left')}/events") as events:
        next(event for event in events if event.name == "delta")
    person.call("GET", "/api/devices/self")
    gate.set()

    assert until(lambda: hanging.tries and mailbox.bodies) == ["Begun and finished"]
    assert (hanging.tries, hanging.received) == (1, [])
    released.set()
