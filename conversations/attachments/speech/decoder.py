"""Decode a recording and find the pieces to transcribe, in a process of its own, without Django.

Usage: `python -m conversations.attachments.speech.decoder FILE SAMPLES MOST_SECONDS`. It writes 16-bit mono
samples to SAMPLES, and prints the length and the pieces as JSON. It stops just past MOST_SECONDS.
"""

import json
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np

from conversations.attachments.readers import MOST_MEMORY_BYTES
from conversations.attachments.speech import pauses
from conversations.attachments.speech.samples import RATE, SAMPLE_BYTES

MOST_CPU_SECONDS = 300
FRAME_SAMPLES = RATE // pauses.FRAMES_PER_SECOND
# FFmpeg knows hundreds of formats, and some of them, such as playlists, open other files and addresses.
FORMATS = "matroska,ogg,mov,mp3,wav"


def decode(source: Path, target: Path, most_seconds: float) -> dict[str, object]:
    levels: list[float] = []
    with target.open("wb") as file:
        for second in _seconds(source):
            file.write(second.tobytes())
            whole_frames = second[: len(second) // FRAME_SAMPLES * FRAME_SAMPLES]
            levels += (whole_frames.reshape(-1, FRAME_SAMPLES).std(axis=1) / 2**15).tolist()
            if len(levels) > most_seconds * pauses.FRAMES_PER_SECOND:
                break
        seconds = file.tell() / SAMPLE_BYTES / RATE
    return {"seconds": seconds, "pieces": list(pauses.pieces(levels))}


def _seconds(source: Path) -> Iterator[np.typing.NDArray[np.int16]]:
    """Yield the samples a second at a time. Their rate can change, as in MP3 files that were joined."""
    for _, frames in groupby(_frames(source), lambda each: (each.rate, each.layout.name, each.format.name)):
        resampler = av.AudioResampler("s16", "mono", RATE, frame_size=RATE)
        for frame in chain(frames, [None]):
            yield from (each.to_ndarray()[0] for each in resampler.resample(frame))


def _frames(source: Path) -> Iterator[av.AudioFrame]:
    """Yield all that can be decoded: a killed app leaves a file that breaks off."""
    options = {"format_whitelist": FORMATS}
    with suppress(av.FFmpegError), av.open(source, options=options, metadata_errors="ignore") as container:
        for stream in container.streams.audio[:1]:
            for packet in container.demux(stream):
                with suppress(av.InvalidDataError):
                    yield from stream.decode(packet)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS,) * 2)
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_BYTES,) * 2)
    try:
        print(json.dumps(decode(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))))
    except (ValueError, MemoryError):
        print(json.dumps({"seconds": 0, "pieces": []}))


if __name__ == "__main__":
    main()
