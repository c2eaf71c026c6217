"""Real speech through real Whisper weights."""

import pytest

from tests.support.ollama import hub_folder
from tests.support.sounds import encoded, noise, speech

pytestmark = [pytest.mark.any_database, pytest.mark.slow, pytest.mark.xdist_group("torch")]

FIRST, SECOND = "Please remind me to water the garden tomorrow.", "My brother lives near the river."


@pytest.fixture(autouse=True)
def _whisper(scripted, settings):
    pytest.importorskip("torch", reason="Run `scripts/setup --speech` to test Whisper.")
    settings.PIPPA_SPEECH_MODEL = f"local:{hub_folder('openai/whisper-tiny')}"


@pytest.mark.parametrize("name", ["chrome.webm", "safari.mp4"])
def test_a_spoken_question_reaches_the_model(scripted, conversation, send, settle, name):
    settle(send(conversation, content=encoded(noise(1, 0.002), speech(FIRST), noise(2, 0.002), name=name)))
    assert "water the garden tomorrow" in scripted.calls[0].prompt


def test_both_ends_of_a_long_recording_are_heard_with_nothing_between(conversation, send, settle):
    content = encoded(speech(FIRST), noise(40, 0.002), speech(SECOND), name="memo.wav")
    assert "garden tomorrow. My brother" in settle(send(conversation, content=content)).text


def test_loud_noise_gives_no_words(conversation, send, settle):
    assert settle(send(conversation, content=encoded(noise(5, 0.05)))).reply.error_code == "heard_nothing"
