"""Have a recording decoded, and read pieces of the result as WAV files. Decoding needs the `speech` extra."""

import io
import json
import signal
import subprocess
import sys
import wave
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

RATE = 16_000
SAMPLE_BYTES = 2


@dataclass(frozen=True)
class Decoded:
    seconds: float
    """0 if the file has no sound that can be decoded."""
    pieces: list[list[float]]
    """The start and end of each, in seconds. A silent recording has none."""


def has_decoder() -> bool:
    return all(map(find_spec, ("av", "numpy")))


def decode(source: Path, target: Path, most_seconds: float) -> Decoded:
    """Write the samples of `source` to `target`. Raise `ChildProcessError` if the machine is at fault."""
    # -P keeps the working directory, which could hold anything, off the import path.
    command = [sys.executable, "-P", "-m", f"{__package__}.decoder", source, target, str(most_seconds)]
    done = subprocess.run(list(map(str, command)), capture_output=True)
    if done.returncode > 0 or done.returncode in (-signal.SIGINT, -signal.SIGTERM):
        raise ChildProcessError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return Decoded(0, []) if done.returncode else Decoded(**json.loads(done.stdout))


def read(path: Path, start: float, end: float) -> bytes:
    with path.open("rb") as file:
        file.seek(round(start * RATE) * SAMPLE_BYTES)
        return as_wav(file.read(round((end - start) * RATE) * SAMPLE_BYTES))


def as_wav(samples: bytes) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, SAMPLE_BYTES, RATE, 0, "NONE", ""))
        file.writeframes(samples)
    return content.getvalue()
