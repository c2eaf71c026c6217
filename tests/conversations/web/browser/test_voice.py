"""Voice notes, dictation and reading aloud on the desktop. The phone's tests cover the shared code."""

import pytest
from playwright.sync_api import expect

from tests.conversations.web.browser.test_drafts import COUNT_FILES
from tests.support.browser import assert_accessible
from tests.support.browser_voice import DEVICES, Voice, length_of
from tests.support.model_script import Script
from tests.support.waiting import until

pytestmark = pytest.mark.any_database

HEARD = "Plant the <b>pairs</b> in March."


@pytest.fixture
def voice(chat, engine):
    engine.model.transcribe = lambda sound: HEARD
    chat.page.context.add_init_script(DEVICES)
    chat.page.reload()
    return Voice(chat.page)


def test_a_voice_note_is_played_transcribed_answered_aloud_and_corrected(chat, voice, engine, person, gate):
    engine.model.queue(Script([gate, "Good. 좋아요.\n\n```\nnever said\n```"]))
    chat.box.fill("Typed")
    voice.record()
    chat.page.get_by_role("switch", name="Read answers to voice notes aloud").press("Space")
    assert_accessible(chat.page)
    voice.finish("Send")

    expect(chat.log.get_by_text(HEARD)).to_be_visible()
    gate.set()
    assert until(lambda: voice.get("spoken")) == [["English", "Good."], ["Korean", "좋아요."]]
    chat.page.evaluate("device.queue.forEach((utterance) => utterance.onend())")
    expect(chat.button("Stop reading aloud")).to_have_count(0)
    voice.press("Read aloud")
    expect(chat.button("Stop reading aloud")).to_be_visible()
    original = chat.conversation_id
    [note] = person.turns(original)[0]["attachments"]
    assert note["voice_note"]
    assert length_of(chat.log.locator("audio")) == pytest.approx(note["duration"], abs=0.2)
    until(lambda: chat.page.evaluate(COUNT_FILES) == 0)

    voice.press("Edit")
    question = chat.page.get_by_role("textbox", name="Question")
    expect(question).to_have_value(f"Typed\n\n{HEARD}")
    question.fill("Plant the pears in March.")
    question.press("Enter")
    chat.page.wait_for_url(lambda url: original not in url)
    [corrected] = person.turns(chat.conversation_id)
    assert (corrected["text"], corrected["attachments"]) == ("Plant the pears in March.", [])


def test_dictation_an_interruption_the_limit_and_signing_out(chat, voice):
    chat.box.fill("Typed.")
    voice.record()
    until(lambda: voice.get("loudest") > 0.1)
    voice.finish("Dictate")
    expect(chat.box).to_have_value(f"Typed. {HEARD}")
    expect(chat.box).to_be_focused()
    until(lambda: chat.page.evaluate(COUNT_FILES) == 0)

    voice.record()
    until(lambda: chat.page.evaluate(COUNT_FILES))
    chat.page.reload()
    expect(chat.alert).to_contain_text("The recording was interrupted")
    assert length_of(chat.tray.locator("audio")) > 0.5

    limit = {"available": True, "message": None, "recording_seconds": 4}
    chat.page.route("**/api/speech", lambda route: route.fulfill(json=limit), times=1)
    voice.press("Record a voice note")
    expect(chat.alert).to_contain_text("as long as a voice note can be")
    expect(chat.tray.locator("audio")).to_have_count(2)
    until(lambda: chat.page.evaluate(COUNT_FILES) == 2)

    chat.page.reload()
    voice.record()
    voice.press("Sign out")
    chat.page.wait_for_url("**/accounts/login/")
    assert chat.page.evaluate(COUNT_FILES) == 0
