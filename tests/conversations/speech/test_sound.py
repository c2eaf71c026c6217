"""Decoding, cutting and serving what browsers and phones record, and what counts as words."""

import uuid
from itertools import pairwise

import pytest
from asgiref.sync import async_to_sync
from hypothesis import example, given, settings
from hypothesis import strategies as st

from conversations import limits
from conversations.attachments.speech import invented_words, pauses
from conversations.log import sound_formats
from conversations.providers import Transcript
from tests.support.in_process import run_jobs
from tests.support.model_script import Failure
from tests.support.sounds import FORMATS, encoded, noise, tone

pytestmark = pytest.mark.any_database


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_known_by_its_bytes_measured_and_transcribed(server, conversation, send, settle, name):
    [file] = settle(send(conversation, content=encoded(tone(3), name=name), voice_note=False)).attachments
    assert sound_formats.SUFFIXES[file.content_type][1:] == name.split(".")[1].replace("mp4", "m4a")
    assert (file.duration, file.transcript) == (pytest.approx(3, abs=0.15), "Here is what I said.")


@pytest.mark.parametrize(
    "start", [b"\0\0\0\x18ftypheic", b"\xff\xfeh\0i\0", b"\xff\xd8\xff\xe0", b"ID3 tags", b""]
)
def test_photos_and_text_are_not_taken_for_sound(tmp_path, start):
    (tmp_path / "a.mp3").write_bytes(start)
    assert sound_formats.content_type(tmp_path / "a.mp3") is None


@pytest.mark.parametrize("name", ["chrome.webm", "safari.mp4"])
def test_a_recording_that_breaks_off_is_heard_up_to_there(
    server, own_process, conversation, send, settle, name
):
    content = encoded(noise(6, 0.1), name=name)
    turn = settle(send(conversation, content=content[: len(content) * 2 // 3]))
    assert (turn.status, 2.5 < turn.attachments[0].duration < 4.5) == ("answered", True)


def test_joined_files_of_different_rates_are_heard_whole(server, conversation, send, settle):
    content = encoded(tone(2), name="memo.mp3") + encoded(tone(3), name="memo.mp3", rate=48_000)
    assert settle(send(conversation, content=content)).attachments[0].duration == pytest.approx(5, abs=0.4)


def test_a_recording_past_the_limit_reaches_no_model(server, conversation, send, settle, monkeypatch):
    monkeypatch.setattr(limits, "RECORDING_SECONDS", 2)
    turn = settle(send(conversation, content=encoded(tone(9), name="memo.wav")))
    assert (turn.reply.error_code, server.sounds) == ("recording_too_long", [])


def test_a_long_recording_is_cut_at_its_pauses_and_its_silences_are_not_sent(
    server, conversation, send, settle
):
    server.transcribe = lambda sound: str(round(sound.seconds))
    parts = noise(40), tone(22), noise(0.5), tone(19), noise(60), tone(3), noise(9)
    assert settle(send(conversation, content=encoded(*parts, name="memo.wav"))).text == "23 20 4"


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 2000), st.integers(50, 2000)), max_size=4))
@example([(0, 1491), (757, 743)])
def test_pieces_are_short_and_in_order_and_hold_every_sound(stretches):
    levels = [level for quiet, loud in stretches for level in [0.0] * quiet + [0.2] * loud]
    found = [
        range(*(round(each * pauses.FRAMES_PER_SECOND) for each in piece)) for piece in pauses.pieces(levels)
    ]
    assert all(0 < len(piece) <= pauses.LONGEST for piece in found)
    assert all(first.stop <= second.start for first, second in pairwise(found))
    assert sum(levels[frame] > 0 for piece in found for frame in piece) == sum(loud for _, loud in stretches)


@pytest.mark.parametrize(
    ("text", "seconds", "kept"),
    [
        (" Thank you. Thank you.", 5, False),
        ("Thank you.", None, False),
        ("Thank you.", 1.5, True),
        ("Thank you for the recipe.", 5, True),
        ("시청해 주셔서 감사합니다.", 2, False),
        ("[BLANK_AUDIO] (music) ♪", 2, False),
        ("(laughs) Yes.", 2, True),
    ],
)
def test_what_whisper_writes_for_silence_is_dropped(text, seconds, kept):
    assert invented_words.without(Transcript(text), seconds) == (text if kept else "")


def test_with_no_decoder_the_file_is_sent_as_recorded(server, no_decoder, conversation, note, send, settle):
    segments = [
        {"text": "Hello.", "no_speech_prob": 0.1},
        {"text": " So.", "no_speech_prob": 0.9, "avg_logprob": -1},
    ]
    server.transcribe = lambda sound: {"text": "Hello. So.", "duration": 1.0, "segments": segments}
    turn = settle(send(conversation))
    assert (turn.text, turn.attachments[0].duration) == ("Hello.", 1.0)
    assert [(sound.name, sound.content, sound.key) for sound in server.sounds] == [("sound.webm", note, "")]

    server.transcribe = lambda sound: "Thank you."
    assert settle(send(conversation)).reply.error_code == "heard_nothing"
    server.transcribe = lambda sound: Failure(413, "Maximum content size limit (26214400) exceeded.")
    assert settle(send(conversation)).reply.error_code == "speech_too_large"


def test_a_model_that_refuses_the_verbose_format_is_asked_plainly(server, conversation, send, settle):
    refusal = Failure(400, "response_format 'verbose_json' is not compatible with this model.")
    server.transcribe = lambda sound: "Hi." if sound.fields["response_format"] == "json" else refusal
    assert [settle(send(conversation)).text for _ in range(2)] == ["Hi.", "Hi."]
    assert len(server.sounds) == 3


@pytest.mark.parametrize(
    ("header", "status", "part"),
    [
        ("bytes=0-1", 206, slice(0, 2)),
        ("bytes=100-", 206, slice(100, None)),
        ("bytes=-10", 206, slice(-10, None)),
        ("bytes=5-999999999", 206, slice(5, None)),
        ("bytes=0-1,4-5", 200, slice(None)),
        ("bytes=999999999-", 416, None),
    ],
)
def test_a_player_can_fetch_any_part(api, note, header, status, part):
    url = f"/api/attachments/{uuid.uuid4()}"
    api.put(f"{url}?name=a.webm", note, content_type="application/octet-stream")
    assert run_jobs("read") == 0
    response = api.get(url, headers={"Range": header})

    async def body():
        return b"".join([chunk async for chunk in response.streaming_content])

    assert response.status_code == status
    if part:
        assert (async_to_sync(body)(), response["Content-Type"]) == (note[part], "audio/webm")
        assert int(response["Content-Length"]) == len(note[part])
    if status == 206:
        sent = range(len(note))[part]
        assert response["Content-Range"] == f"bytes {sent[0]}-{sent[-1]}/{len(note)}"
