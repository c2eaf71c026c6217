import uuid

import pytest

from conversations import answering, log
from conversations.attachments.speech import samples
from tests.support.connections import home, hosted, owner, second_server  # noqa: F401
from tests.support.in_process import fresh, run_jobs, submit
from tests.support.sounds import encoded, tone

REAL_DECODE = samples.decode


@pytest.fixture(autouse=True)
def _decoder_in_this_process(monkeypatch):
    """Spare each recording the start of a process. `own_process` undoes this."""
    from conversations.attachments.speech import decoder

    monkeypatch.setattr(samples, "decode", lambda *given: samples.Decoded(**decoder.decode(*given)))


@pytest.fixture
def own_process(_decoder_in_this_process, monkeypatch):
    monkeypatch.setattr(samples, "decode", REAL_DECODE)


@pytest.fixture
def no_decoder(monkeypatch):
    monkeypatch.setattr(samples, "has_decoder", lambda: False)


@pytest.fixture
def server(scripted, settings):
    """The scripted model's server, which transcribes too."""
    settings.PIPPA_SPEECH_MODEL = "openai:whisper"
    return scripted


@pytest.fixture(scope="session")
def note():
    return encoded(tone(1))


@pytest.fixture
def send(note):
    """`send(conversation, text, content)`: submit a turn with a recording, and run nothing."""

    def send(conversation, text="", content=note, *, voice_note=True):
        stored, _ = log.store_attachment(
            conversation.account, uuid.uuid4(), [content], name="note.webm", voice_note=voice_note
        )
        return submit(conversation, text, attachments=[stored.public_id])

    return send


@pytest.fixture
def settle():
    """`settle(turn)`: run the transcription and the answer, and return the turn as it then is."""

    def settle(turn):
        run_jobs("transcribe")
        answering.answer_pending(turn.conversation_id)
        return fresh(turn)

    return settle
