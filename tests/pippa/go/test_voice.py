"""Voice notes, dictation and reading aloud on the phone."""

import threading

import pytest
from playwright.sync_api import expect

from tests.pippa.go.network import SUBMIT
from tests.pippa.go.test_chat import assert_fit_for_a_thumb
from tests.support.browser_voice import DEVICES, Voice, length_of
from tests.support.environment import ROOT
from tests.support.model_script import Script

pytestmark = pytest.mark.any_database

HEARD = "Plant the <b>pairs</b> in March."
ANSWER = """## Pears 🍐
Plant **two** trees[^1], as https://www.example.org/pears?a=1 says of the 배 in spring.

```python
print("never said")
```

| Kind | Month |
|---|---|
| Nashi | March |

- Python으로 물 주는 날을 계산해요. $x^2$

[^1]: Never said either.
"""
SPOKEN = [
    ["English", "Pears"],
    ["English", "Plant two trees, as example.org says of the 배 in spring."],
    ["English", "Kind, Month"],
    ["English", "Nashi, March"],
    ["Korean", "Python으로 물 주는 날을 계산해요."],
]


@pytest.fixture
def speaking_phone(new_phone, engine):
    engine.model.transcribe = lambda sound: HEARD

    def make(**options):
        phone = new_phone(viewport={"width": 320, "height": 640}, **options)
        phone.context.add_init_script(DEVICES)
        return phone.pair()

    return make


def pieces(phone):
    return [each for each in phone.stored("drafts", "pippa-go") if "bytes" in each]


def test_a_note_recorded_offline_is_delivered_once_heard_answered_aloud_and_corrected(
    speaking_phone, engine, network, person
):
    phone = speaking_phone(service_workers="allow")
    voice = Voice(phone.page)
    phone.wait_until_installed()
    gate = threading.Event()
    engine.model.queue(Script([gate, ANSWER]))
    phone.go_offline()

    voice.record()
    phone.until(lambda: voice.get("loudest") > 0.1)
    phone.page.get_by_role("switch", name="Read answers to voice notes aloud").tap()
    assert_fit_for_a_thumb(phone.page)
    voice.finish("Send")
    seconds = length_of(phone.log.locator("audio"))
    phone.until(lambda: phone.stored("drafts", "pippa-go") == [])

    network.heal()
    lost = network.spoil(SUBMIT, at_reply=True)
    phone.context.set_offline(False)
    expect(phone.log.get_by_text(HEARD)).to_be_visible()
    gate.set()
    phone.wait_for_answers()
    phone.wait_for_empty_outbox()
    [turn] = person.turns(phone.conversation_id)
    [note] = turn["attachments"]
    assert (lost.hits, note["voice_note"], note["transcript"]) == (1, True, HEARD)
    assert seconds == pytest.approx(note["duration"], abs=0.2)
    assert phone.until(lambda: voice.get("spoken")) == SPOKEN
    phone.tap("Stop reading aloud")
    assert voice.get("queue") == []

    network.heal()
    phone.page.reload()
    assert length_of(phone.log.locator("audio")) == seconds
    assert voice.get("spoken") == []
    original = phone.conversation_id
    phone.tap("More", "Ask it differently")
    expect(phone.sheet.get_by_role("textbox")).to_have_value(HEARD)
    phone.sheet.get_by_role("textbox").fill("Plant the pears in March.")
    phone.confirm("Ask in a fork")
    phone.until(lambda: phone.conversation_id != original)
    phone.wait_for_empty_outbox()
    [corrected] = person.turns(phone.conversation_id)
    assert (corrected["text"], corrected["attachments"]) == ("Plant the pears in March.", [])


def test_an_interrupted_recording_is_kept_and_erasing_or_unpairing_leaves_no_sound(speaking_phone, person):
    phone = speaking_phone()
    voice = Voice(phone.page)
    voice.set(format="audio/mp4")
    voice.record()
    phone.page.evaluate("device.tracks[0].dispatchEvent(new Event('mute'))")
    expect(phone.page.get_by_role("alert")).to_contain_text("The recording was interrupted")
    voice.wait_until_closed()
    phone.until(lambda: not pieces(phone))

    voice.set(format="audio/webm")
    voice.record()
    phone.until(lambda: len(pieces(phone)) >= 2)
    other = phone.another_tab()
    expect(other.page.locator("#tray audio")).to_have_count(1)
    other.kill()
    phone.kill()
    phone.open()
    expect(phone.page.get_by_role("alert")).to_contain_text("The recording was interrupted")
    expect(phone.page.locator("#tray audio")).to_have_count(2)
    phone.tap("Send")
    phone.wait_for_answers()
    notes = person.turns(phone.conversation_id)[0]["attachments"]
    assert [(note["name"], note["transcript"]) for note in notes] == [
        ("Voice note.m4a", HEARD),
        ("Voice note.webm", HEARD),
    ]
    for note, player in zip(notes, phone.log.locator("audio").all(), strict=True):
        assert 0.5 < length_of(player) == pytest.approx(note["duration"], abs=0.2)

    phone.tap("Read aloud")
    expect(phone.page.get_by_role("button", name="Stop reading aloud")).to_be_visible()
    phone.tap("More", "Erase", "Erase")
    expect(phone.log).to_have_text("This turn was erased.")
    expect(phone.page.locator("audio, .stop-reading")).to_have_count(0)
    phone.until(lambda: "pairs" not in str(phone.stored("copies", "pippa-go")))
    assert phone.stored("files") == phone.stored("drafts", "pippa-go") == []

    phone.go_to("#new")
    Voice(phone.page).record()
    phone.until(lambda: pieces(phone))
    phone.go_to("#settings")
    phone.tap("Unpair this phone", "Unpair")
    expect(phone.page.get_by_role("heading", name="Pair this phone")).to_be_visible()
    assert phone.stored("drafts", "pippa-go") == []


def test_dictation_fills_the_box_and_keeps_the_sound_only_if_it_fails(speaking_phone, network):
    phone = speaking_phone()
    voice, alert = Voice(phone.page), phone.page.get_by_role("alert")
    phone.box.fill("Typed")
    voice.record()
    phone.until(lambda: voice.get("loudest") > 0.1)
    voice.finish("Dictate")
    expect(phone.box).to_have_value(f"Typed\n{HEARD}")

    voice.record(0)
    voice.finish("Cancel recording")
    voice.set(silent=True)
    voice.record()
    voice.finish("Dictate")
    expect(alert).to_have_text("I heard nothing.")
    phone.until(lambda: not pieces(phone))
    expect(phone.page.locator("#tray")).to_be_hidden()

    voice.set(silent=False, loudest=0)
    network.spoil("POST /api/dictation")
    voice.record()
    phone.until(lambda: voice.get("loudest") > 0.1)
    voice.finish("Dictate")
    expect(alert).to_contain_text("I kept it as a voice note.")
    expect(phone.page.locator("#tray audio")).to_be_visible()
    expect(phone.box).to_have_value(f"Typed\n{HEARD}")


def test_an_attached_recording_is_a_file_that_can_be_listened_to(phone):
    phone.attach(ROOT / "tests/support/microphone.wav")
    phone.ask("What is this?")
    expect(phone.log.locator("audio")).to_have_count(0)
    phone.tap("microphone.wav", "Listen")
    assert length_of(phone.sheet.locator("audio")) == pytest.approx(1.08, abs=0.01)


def test_the_microphone_says_why_it_cannot_record(speaking_phone, network):
    phone = speaking_phone()
    voice, alert = Voice(phone.page), phone.page.get_by_role("alert")
    phone.page.route(
        "**/api/speech",
        lambda route: route.fulfill(json={"available": False, "message": "Choose a speech model."}),
        times=1,
    )
    voice.press("Record a voice note")
    expect(alert).to_have_text("Choose a speech model.")

    causes = {
        "NotAllowedError": "permission",
        "NotFoundError": "can't find",
        "NotReadableError": "Another app",
    }
    for refusal, cause in causes.items():
        voice.set(refusal=refusal)
        voice.press("Record a voice note")
        expect(alert).to_contain_text(cause)
