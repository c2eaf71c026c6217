"""Make recordings as browsers and phones do, from a synthetic voice or from tones."""

import io
import wave
from dataclasses import dataclass
from email import message_from_bytes
from functools import cache

import pytest

RATE = 16_000
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
FORMATS = {
    # As MediaRecorder writes them: to a stream, so with no length in the header.
    "chrome.webm": ("webm", "libopus", {"live": "1"}),
    "firefox.ogg": ("ogg", "libopus", {}),
    "safari.mp4": ("mp4", "aac", {"movflags": "empty_moov+default_base_moof", "frag_duration": "1000000"}),
    "memo.m4a": ("ipod", "aac", {}),
    "memo.mp3": ("mp3", "libmp3lame", {}),
    "memo.wav": ("wav", "pcm_s16le", {}),
}


@dataclass(frozen=True)
class Sound:
    """A request to `/audio/transcriptions`, as the scripted server got it."""

    name: str
    content: bytes
    fields: dict
    key: str

    @classmethod
    def parse(cls, headers, body):
        form = message_from_bytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body)
        parts = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
        file = parts.pop("file")
        fields = {name: part.get_payload() for name, part in parts.items()}
        key = headers.get("Authorization", "").removeprefix("Bearer ")
        return cls(file.get_filename(), file.get_payload(decode=True), fields, key)

    @property
    def seconds(self):
        with wave.open(io.BytesIO(self.content)) as file:
            return file.getnframes() / file.getframerate()


def tone(seconds):
    import numpy as np

    return 0.3 * np.sin(np.arange(round(seconds * RATE)) * 2 * np.pi * 220 / RATE)


def noise(seconds, level=0.0):
    import numpy as np

    return np.random.default_rng(0).normal(0, level, round(seconds * RATE))


@cache
def _voice():
    piper = pytest.importorskip("piper", reason="Run `scripts/setup --dev` to test with speech.")
    hub = pytest.importorskip("huggingface_hub", reason="Run `scripts/setup --local` to test with speech.")
    try:
        model, _ = (hub.hf_hub_download("rhasspy/piper-voices", VOICE + ending) for ending in ("", ".json"))
    except OSError as error:
        pytest.skip(f"Download rhasspy/piper-voices to run this test ({error}).")
    return piper.PiperVoice.load(model)


@cache
def speech(words):
    """English speech, the same each time."""
    voice = _voice()
    import numpy as np
    from piper import SynthesisConfig

    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.5)
    said = np.concatenate([each.audio_float_array for each in voice.synthesize(words, steady)])
    return resampled(said, voice.config.sample_rate)


def resampled(samples, rate):
    import numpy as np

    count = round(len(samples) * RATE / rate)
    return np.fft.irfft(np.fft.rfft(samples)[: count // 2 + 1], count) * count / len(samples)


def encoded(*parts, name="chrome.webm", rate=RATE):
    """A file of these samples, one part after another, in one of `FORMATS`."""
    import av
    import numpy as np

    container, codec, options = FORMATS[name]
    samples = (np.concatenate(parts).clip(-1, 1) * 32767).astype("int16")
    frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
    frame.rate, content = RATE, io.BytesIO()
    with av.open(content, "w", format=container, options=options) as file:
        stream = file.add_stream(codec, rate=rate, layout="mono")
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return content.getvalue()
