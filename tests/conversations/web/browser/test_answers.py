"""An answer reaches the page whole, once, and in the right place, whatever happens to its stream."""

import threading

from playwright.sync_api import expect

from tests.support.model_server import STALL, Failure, Script
from tests.support.waiting import until

# An engine remembers the list of models that it was first given, so one test here needs a new engine.
ENGINE_SETTINGS = {}
# A page that has no shared worker opens the streams itself, where a test can get in their way.
NO_SHARED_WORKER = "delete window.SharedWorker"
WATCH_THE_PAGERS_REQUEST = """() => {
    window.ended = new Promise((resolve) => {
      document.querySelector(".pager").addEventListener("htmx:beforeSend", ({ detail }) => {
        detail.xhr.addEventListener("loadend", () => resolve());
      });
    });
}"""
SLOW_CHANGES = """
    const unhurried = fetch, asked = (window.asked = []);
    window.fetch = async (url, options) => {
      if (url.includes("/changes?")) {
        asked.push(Date.now());
        await new Promise((resolve) => setTimeout(resolve, 1000));
      }
      return unhurried(url, options);
    };
"""


def test_a_reload_in_mid_answer_shows_every_word_once(chat, engine, gate):
    engine.model.queue(Script(["One ", "two ", gate, "three."]))
    chat.send("Count")
    expect(chat.answer()).to_have_text("One two")
    chat.page.reload()
    expect(chat.waiting).to_be_visible()
    gate.set()
    expect(chat.answer()).to_have_text("One two three.")
    assert len(engine.model.calls) == 1


def test_the_page_settles_by_itself_when_a_proxy_holds_the_streams_back(chat, engine):
    chat.page.add_init_script(NO_SHARED_WORKER)
    for stream in ("**/api/events", "**/desktop/answers?*"):
        chat.page.route(stream, lambda route: None)
    chat.page.reload()
    engine.model.queue(Script(["All ", 0.3, "of it."]))
    chat.ask("Hello")
    expect(chat.answer()).to_have_text("All of it.")


def test_a_slow_engine_is_asked_after_a_silent_answer_less_often(chat, engine, person, gate):
    engine.model.queue(Script(["So far", gate]))
    conversation = person.new_conversation(title="Slow")
    request_id = person.send(conversation, "Go on")
    until(lambda: person.turn(request_id)["answer"])
    chat.page.add_init_script(SLOW_CHANGES)
    chat.page.goto(f"/c/{conversation}")

    until(lambda: chat.page.evaluate("asked.length") >= 3, 120)
    _on_opening, first, second, *_ = chat.page.evaluate("asked")
    assert second - first > 4000


def test_stop_in_a_second_browser_keeps_the_text_and_retry_answers_again(chat, open_chat, engine):
    engine.model.queue(Script(["So far", STALL]), "The whole thing.")
    chat.send("Go on")
    expect(chat.answer()).to_have_text("So far")

    open_chat(f"/c/{chat.conversation_id}").button("Stop").click()
    expect(chat.log).to_contain_text("Stopped here.")
    expect(chat.answer()).to_have_text("So far")
    assert engine.model.calls[0].closed.wait(30)

    chat.button("Retry").click()
    expect(chat.answer()).to_have_text("The whole thing.")
    expect(chat.turns).to_have_count(1)


def test_escape_stops_the_answer(chat, engine):
    engine.model.queue(Script(["So far", STALL]))
    chat.send("Go on")
    expect(chat.answer()).to_have_text("So far")
    chat.page.keyboard.press("Escape")
    expect(chat.log).to_contain_text("Stopped here.")
    expect(chat.button("Stop")).to_be_hidden()


def test_a_failure_names_its_fix_and_blocks_nothing(chat, engine):
    engine.model.queue(Failure(401))
    chat.ask("Hello")
    expect(chat.log).to_contain_text("refused the key")
    expect(chat.button("Retry")).to_be_visible()

    chat.ask("Hello again")
    expect(chat.answer()).to_have_text("Here is my answer.")
    expect(chat.button("Retry")).to_be_hidden()


def test_a_broken_stream_leaves_none_of_its_words_in_the_next_attempt(chat, engine, gate):
    engine.model.queue(Script(["False start", gate], finish=None), "Second go.")
    chat.send("Hello")
    expect(chat.answer()).to_have_text("False start")
    gate.set()
    expect(chat.answer()).to_have_text("Second go.")


def test_switching_in_mid_answer_puts_no_text_in_the_wrong_conversation(open_chat, engine, person, gate):
    tea, _ = (person.new_conversation(title=title) for title in ("Tea", "Coffee"))
    engine.model.queue(Script(["Oolong ", gate, "and sencha."]), "Mocha.")
    chat = open_chat(f"/c/{tea}")
    chat.send("Which?")
    expect(chat.answer()).to_have_text("Oolong")

    chat.open("Coffee")
    gate.set()
    person.finished(person.turns(tea)[0]["request_id"])
    chat.ask("Which?")
    expect(chat.log.locator(".answer > .prose")).to_have_text(["Mocha."])

    chat.open("Tea")
    expect(chat.answer()).to_have_text("Oolong and sencha.")


def test_turns_and_titles_from_elsewhere_appear_live(open_chat, engine, person, gate):
    conversation = person.new_conversation(origin_surface="phone")
    chat = open_chat(f"/c/{conversation}")
    engine.model.respond_summary = lambda call: "Bus times"
    engine.model.queue(Script(["At ", gate, "nine."]))

    person.send(conversation, "When is the bus?")
    expect(chat.answer()).to_have_text("At")
    gate.set()
    expect(chat.answer()).to_have_text("At nine.")
    expect(chat.page).to_have_title("Bus times · Pippa")
    expect(chat.sidebar.get_by_role("link", name="Bus times")).to_have_accessible_name("Bus times Phone")


def test_a_stale_tab_renames_and_sends_and_both_turns_stay(open_chat, engine, person):
    path = f"/c/{person.new_conversation(title='Plans')}"
    fresh = open_chat(path)
    stale = fresh.another_tab(path)
    held = []
    stale.page.route("**/changes?*", lambda route: held.append(route))
    fresh.ask("From tab A")

    stale.choose("Rename")
    stale.page.get_by_role("textbox", name="Title").fill("Better plans")
    stale.button("Save").click()
    expect(stale.page.get_by_role("dialog")).to_have_count(0)
    stale.send("From tab B")

    expect(fresh.answer(1)).to_have_text("Here is my answer.")
    expect(fresh.log.locator(".bubble")).to_have_text(["From tab A", "From tab B"])
    expect(fresh.page).to_have_title("Better plans · Pippa")
    assert "From tab A" in engine.model.calls[1].prompt


def test_ten_tabs_stream_at_once(chat, engine, person, gate):
    engine.model.respond = lambda call: Script([f"About {call.question[-5:]}", gate, "."])
    tabs = []
    for number in range(10):
        conversation = person.new_conversation()
        person.send(conversation, f"tab {number}")
        tabs.append(chat.another_tab(f"/c/{conversation}"))
        expect(tabs[-1].answer()).to_have_text(f"About tab {number}")
    gate.set()
    for number, tab in enumerate(tabs):
        expect(tab.answer()).to_have_text(f"About tab {number}.")


def test_streaming_steals_neither_the_scroll_nor_a_selection(chat, engine, gate):
    last = threading.Event()
    paragraphs = [f"Paragraph {number}.\n\n" for number in range(60)]
    engine.model.queue(Script([*paragraphs[:30], gate, *paragraphs[30:], last, "The end."]))
    chat.send("Write a lot")
    expect(chat.log.get_by_text("Paragraph 29.")).to_be_in_viewport()

    chat.log.get_by_text("Paragraph 28.").select_text()
    chat.log.get_by_text("Paragraph 28.").hover()
    chat.page.mouse.wheel(0, -5000)
    expect(chat.scroller).to_have_js_property("scrollTop", 0)
    gate.set()
    expect(chat.log.get_by_text("Paragraph 59.")).to_be_attached()
    last.set()
    expect(chat.waiting).to_have_count(0)

    expect(chat.scroller).to_have_js_property("scrollTop", 0)
    assert chat.page.evaluate("getSelection().toString()") == "Paragraph 28."
    chat.button("Go to the latest").click()
    expect(chat.log.get_by_text("The end.")).to_be_in_viewport()


def test_earlier_attempts_can_be_looked_back_at(chat, engine):
    engine.model.queue("First try.", "Second try.")
    chat.ask("Hello")
    chat.button("Regenerate").click()
    expect(chat.log).to_contain_text("2 / 2")
    expect(chat.answer()).to_have_text("Second try.")

    chat.button("Earlier attempt").click()
    expect(chat.answer()).to_have_text("First try.")
    expect(chat.log).to_contain_text("Not the one Pippa remembers")
    chat.button("Later attempt").click()
    expect(chat.answer()).to_have_text("Second try.")


def test_regenerate_while_an_earlier_attempt_is_loading_draws_only_the_new_answer(chat, engine, gate):
    engine.model.queue("First try.", "Second try.", Script(["Third", gate, " try."]))
    chat.ask("Hello")
    chat.button("Regenerate").click()
    expect(chat.log).to_contain_text("2 / 2")

    loading = chat.hold("**/attempt?*")
    chat.page.evaluate(WATCH_THE_PAGERS_REQUEST)
    chat.button("Earlier attempt").click()
    earlier = loading().fetch()
    chat.button("Regenerate").click()
    expect(chat.answer()).to_have_text("Third")
    loading().fulfill(response=earlier)
    chat.page.evaluate("window.ended")
    expect(chat.log.locator(".answer > .prose")).to_have_text(["Third"])
    expect(chat.waiting).to_be_visible()

    gate.set()
    expect(chat.log).to_contain_text("3 / 3")
    expect(chat.log.locator(".answer > .prose")).to_have_text(["Third try."])


def test_a_conversation_switches_model_and_each_answer_names_its_own(chat, engine):
    engine.model.models = ["test", "large"]
    chat.button("Model: test").click()
    chat.page.get_by_role("link", name="large").click()
    expect(chat.button("Model: large")).to_be_visible()
    chat.ask("One")

    chat.button("Model: large").click()
    chat.button("test").click()
    expect(chat.button("Model: test")).to_be_visible()
    chat.ask("Two")

    assert [call.model for call in engine.model.calls] == ["large", "test"]
    expect(chat.log.locator(".byline")).to_have_text(["large", "test"])
