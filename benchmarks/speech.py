"""Measure a local speech model's error rate, and its processor time against the length of the sound.

    python -m benchmarks.speech [REPO]

The speech is synthetic: English from a piper voice and, if `espeak-ng` is on PATH, Korean from that, which
sounds little like a person. Each recording is a WebM file, decoded and cut as a voice note is.
"""

import io
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import wave
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.rig import print_table
from conversations import limits, providers
from conversations.attachments.speech import samples
from conversations.providers import Address, Sound
from tests.support import sounds

DEFAULT = "openai/whisper-small"
ROOM_NOISE = 0.003
PATIENCE_SECONDS = 1800
NOTES = (
    "Remind me to call the dentist on Thursday morning, before the school run.",
    "My sister moved to Lisbon last spring, and she still cannot find decent kimchi there.",
    "What can I cook tonight with leeks, chickpeas and half a lemon? I am allergic to walnuts.",
    "The boiler makes a knocking noise whenever the upstairs radiators come on.",
)
MEETING = (
    "Let us start with the warehouse. The roof was repaired in autumn, but the loading bay still floods "
    "after heavy rain. Margaret has asked the landlord for a survey, and expects an answer within a "
    "fortnight. The next item is hiring. We interviewed several engineers and made an offer to the best, "
    "who would like to work from home on Fridays. Nobody objected. Finally, the budget for the exhibition "
    "was approved, provided that we share a stand with our supplier and travel by train. Daniel will "
    "book the hotel, print the brochures and circulate the minutes before we meet again."
)
KOREAN = ("내일 아침에 엄마한테 전화하라고 알려 줘.", "오늘 저녁에는 무엇을 먹으면 좋을까요?")


def main(repository: str = DEFAULT) -> None:
    model = Address("local", repository)
    groups: dict[str, Sequence[str]] = {"English notes": NOTES, "English meeting": (MEETING,)}
    groups |= {"Korean notes": KOREAN} if shutil.which("espeak-ng") else {}
    # Loading is left out of the times.
    providers.transcribe(model, Sound("", "", samples.as_wav(bytes(samples.RATE))), PATIENCE_SECONDS)
    rows = [_measure(model, name, texts) for name, texts in groups.items()]
    print_table(["speech", "sound", "errors", "error rate", "CPU", "CPU / sound"], rows)


def _measure(model: Address, name: str, texts: Sequence[str]) -> list[str]:
    is_korean = texts is KOREAN
    seconds = spent = errors = total = 0.0
    for text in texts:
        voice = _korean(text) if is_korean else sounds.speech(text)
        recording = sounds.encoded(voice + sounds.noise(len(voice) / sounds.RATE, ROOM_NOISE))
        began = _cpu_seconds()
        heard = _transcribe(model, recording)
        spent += _cpu_seconds() - began
        print(heard, file=sys.stderr)
        said, written = (re.findall(r"\w" if is_korean else r"\w+", each.lower()) for each in (text, heard))
        seconds += len(voice) / sounds.RATE
        errors += _edits(said, written)
        total += len(said)
    counted = f"{errors:.0f} in {total:.0f} {'syllables' if is_korean else 'words'}"
    return [
        name,
        f"{seconds:.0f} s",
        counted,
        f"{errors / total:.1%}",
        f"{spent:.0f} s",
        f"{spent / seconds:.2f}",
    ]


def _transcribe(model: Address, recording: bytes) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source, decoded = Path(folder, "recorded"), Path(folder, "decoded")
        source.write_bytes(recording)
        pieces = samples.decode(source, decoded, limits.RECORDING_SECONDS).pieces
        wavs = (Sound("", "", samples.read(decoded, *piece)) for piece in pieces)
        return " ".join(providers.transcribe(model, wav, PATIENCE_SECONDS).text for wav in wavs)


def _korean(text: str) -> Any:
    spoken = subprocess.run(["espeak-ng", "-v", "ko", "-s", "140", "--stdout", text], capture_output=True)
    with wave.open(io.BytesIO(spoken.stdout)) as file:
        voice = np.frombuffer(file.readframes(file.getnframes()), "int16") / 2**16
        return sounds.resampled(voice, file.getframerate())


def _cpu_seconds() -> float:
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


def _edits(said: Sequence[str], written: Sequence[str]) -> int:
    """Count the fewest substitutions, insertions and deletions that turn one into the other."""
    row = list(range(len(written) + 1))
    for count, word in enumerate(said, start=1):
        above, row = row, [count]
        for place, other in enumerate(written):
            row.append(min(above[place] + (word != other), above[place + 1] + 1, row[-1] + 1))
    return row[-1]


if __name__ == "__main__":
    main(*sys.argv[1:])
