"""A message reaches the engine once, whatever happens to the phone or the network on its way."""

import re

import pytest
from playwright.sync_api import expect

from tests.pippa.go.network import ANYTHING, ASK, CREATE, SUBMIT, UPLOAD
from tests.pippa.go.phone import MACHINE_WORDS, photo

ENGINE_SETTINGS = {"PIPPA_ALLOWED_HOSTS": "pippa.test"}

WRITE_ONLY_THE_OUTBOX = """() => {
  const { transaction } = IDBDatabase.prototype;
  IDBDatabase.prototype.transaction = function (stores, mode, options) {
    return transaction.call(this, stores, this.name === "pippa-outbox" ? mode : "readonly", options);
  };
}"""

FAIL_NEXT_WRITE = {
    "dropped connection": """() => {
      const { transaction } = IDBDatabase.prototype;
      IDBDatabase.prototype.transaction = function (stores, mode, options) {
        if (this.name === "pippa-outbox" && mode === "readwrite") {
          IDBDatabase.prototype.transaction = transaction;
          this.close();
        }
        return transaction.call(this, stores, mode, options);
      };
    }""",
    "quota": """() => {
      // The second of the record and its file fails, so the first has to be undone.
      const { put } = IDBObjectStore.prototype;
      let puts = 0;
      IDBObjectStore.prototype.put = function (...values) {
        if (!["turns", "files"].includes(this.name) || ++puts < 2) return put.apply(this, values);
        IDBObjectStore.prototype.put = put;
        throw new DOMException("", "QuotaExceededError");
      };
    }""",
}


def test_messages_written_offline_go_before_one_sent_after_a_restart(phone, network):
    phone.go_offline()
    phone.send("m1")
    phone.send("m2")
    expect(phone.waiting).to_contain_text(["I'm holding this until we're connected."] * 2)
    phone.kill()

    phone.go_online()
    slow = network.hold(ASK + "|" + CREATE)
    phone.open().send("m3")
    slow.release()

    phone.wait_for_answers()
    assert phone.engine_has() == ["m1", "m2", "m3"]


@pytest.mark.parametrize(
    ("step", "at_reply"),
    [(CREATE, False), (CREATE, True), (UPLOAD, False), (UPLOAD, True), (SUBMIT, False), (SUBMIT, True)],
    ids=["create", "created", "upload", "uploaded", "submit", "submitted"],
)
def test_an_app_killed_at_any_step_of_a_send_delivers_once(phone, network, person, step, at_reply):
    held = network.hold(step, at_reply)
    phone.attach(photo())
    phone.send("Look at this")
    phone.until(lambda: held.hits)
    assert [item["state"] for item in phone.stored()] == ["syncing"]
    phone.kill()
    network.heal()
    network.requests.clear()

    phone.open().wait_for_answers()

    phone.wait_for_empty_outbox()
    [turn] = person.turns(phone.conversation_id)
    assert person.http.get(f"/api/attachments/{turn['attachments'][0]['id']}").content == photo()["buffer"]
    assert re.match(ASK, network.seen("|".join((ASK, CREATE, UPLOAD, SUBMIT)))[0].line)
    assert len(network.seen(SUBMIT)) == (0 if step == SUBMIT and at_reply else 1)
    expect(phone.questions).to_have_text(["Look at this"])
    expect(phone.box).to_have_value("")


def test_an_app_killed_just_after_send_reopens_at_the_message_and_does_not_offer_it_again(phone):
    phone.go_offline()
    phone.box.fill("Only once")
    phone.until(lambda: phone.stored("drafts", "pippa-go"))
    phone.page.evaluate(WRITE_ONLY_THE_OUTBOX)
    phone.tap("Send")
    expect(phone.questions).to_have_text(["Only once"])
    phone.kill()

    phone.go_online()
    phone.open().wait_for_answers()
    phone.tap_link("New conversation")

    expect(phone.turns).to_have_count(0)
    expect(phone.box).to_have_value("")


def test_an_app_killed_before_a_new_conversations_first_send_reopens_with_its_draft(phone):
    phone.ask("Earlier")
    phone.tap_link("New conversation")
    expect(phone.turns).to_have_count(0)
    phone.box.fill("Half a thou")
    phone.until(lambda: "Half a thou" in str(phone.stored("drafts", "pippa-go")))
    phone.kill()

    expect(phone.open().box).to_have_value("Half a thou")
    expect(phone.page.get_by_text("What's on your mind?")).to_be_visible()


def test_a_turn_seen_before_its_acknowledgement_is_lost_stays_one_bubble(phone, network, engine):
    phone.watch_the_transcript()
    reply = network.hold(SUBMIT, at_reply=True)
    phone.send("Hello")
    expect(phone.answers).to_have_text(["Here is my answer."])
    assert len(phone.stored()) == 1

    reply.release("drop")

    phone.wait_for_empty_outbox()
    assert phone.watched()["bubbles"] == 1
    assert phone.engine_has() == ["Hello"]
    assert len(network.seen(SUBMIT)) == len(engine.model.calls) == 1


def test_a_captive_portal_is_not_taken_for_the_engine(phone, network):
    portal = network.spoil(ANYTHING, (200, "<h1>Welcome to the airport's Wi-Fi</h1>"))
    phone.send("Boarding soon")
    expect(phone.waiting).to_contain_text("I'm holding this until we're connected.")
    assert portal.hits
    assert [item["text"] for item in phone.stored()] == ["Boarding soon"]
    expect(phone.log).not_to_contain_text(re.compile(MACHINE_WORDS, re.IGNORECASE))

    # Nothing tells the app that the portal has let it through: its timer has to find out.
    network.heal()

    phone.wait_for_answers()
    assert phone.engine_has() == ["Boarding soon"]


@pytest.mark.parametrize("failure", FAIL_NEXT_WRITE)
def test_a_failing_write_leaves_the_message_in_the_composer(phone, network, failure):
    phone.attach(photo())
    phone.box.fill("Keep me")
    phone.page.evaluate(FAIL_NEXT_WRITE[failure])
    phone.tap("Send")

    expect(phone.page.get_by_role("alert")).to_contain_text("wouldn't let me store that")
    expect(phone.box).to_have_value("Keep me")
    expect(phone.turns).to_have_count(0)
    assert phone.stored() == phone.stored("files") == network.seen(CREATE) == []

    phone.tap("Send")
    phone.wait_for_answers()
    assert phone.engine_has() == ["Keep me"]


def test_a_message_past_the_limit_is_refused_at_once_and_kept(phone):
    phone.page.locator("#picker").set_input_files([photo(f"{number}.jpg") for number in range(11)])
    expect(phone.page.get_by_role("alert")).to_contain_text("10 files")
    assert phone.stored() == []


def test_two_tabs_do_not_send_twice(phone, network):
    held = network.hold(SUBMIT)
    phone.send("From the first")
    phone.until(lambda: held.hits)
    second = phone.another_tab(f"#c={phone.conversation_id}")
    second.send("From the second")
    assert sorted(item["state"] for item in second.stored()) == ["queued", "syncing"]

    held.release()

    for tab in (phone, second):
        expect(tab.questions).to_have_text(["From the first", "From the second"])
        tab.wait_for_answers()
    assert len(network.seen(SUBMIT)) == 2


def test_a_short_message_takes_one_small_request(phone, network):
    # A message that joins the drain at launch is sent the thorough way, with its conversation created again.
    phone.until(lambda: network.seen(r"GET /api/conversations\?"))
    phone.wait_for_idle_drain()
    phone.ask("Hello")
    phone.wait_for_idle_drain()
    network.requests.clear()

    phone.ask("And again")

    # Saying that the answer was seen is no part of sending.
    [request] = network.seen("POST (?!.+/seen$)|PUT /api/attachments|PATCH")
    assert len(request.body) < 1000
    assert b"Hello" not in request.body


def test_plain_http_on_another_name_sends_and_says_what_https_would_add(new_phone, network):
    phone = new_phone(
        base_url="http://pippa.test", proxy={"server": network.url}, service_workers="allow"
    ).pair()
    assert (
        phone.page.evaluate("[navigator.serviceWorker, navigator.locks, crypto.subtle, crypto.randomUUID]")
        == [None] * 4
    )
    phone.go_offline()
    phone.attach(photo())
    phone.send("Over the LAN")
    phone.go_online()

    phone.wait_for_answers()
    assert phone.engine_has() == ["Over the LAN"]
    phone.tap("Record a voice note")
    expect(phone.page.get_by_role("alert")).to_contain_text("the microphone only over HTTPS")
    phone.go_to("#settings")
    expect(phone.sheet).to_contain_text("With HTTPS the app would also open with no network")
    # Chromium remarks that this security header does nothing on plain http.
    phone.context.faults[:] = [
        each for each in phone.context.faults if "Cross-Origin-Opener-Policy" not in each
    ]
