"""Cut a recording at its pauses into pieces that Whisper takes whole, and leave out its silences."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

FRAMES_PER_SECOND = 50
LONGEST = 30 * FRAMES_PER_SECOND
PAUSE = 20
"""The frames that are compared to find a pause: more than the gap inside a word."""
MARGIN = 20
"""Frames kept around a sound, because a word begins and ends softly."""
LEAST_SOUND = 5
"""Fewer loud frames than this are a click."""
SILENCE = 0.0015
"""A level of -56 dBFS. A whisper at arm's length is louder."""


def pieces(levels: Sequence[float]) -> Iterator[tuple[float, float]]:
    """Yield each piece's start and end in seconds, given each frame's level as a share of full scale."""
    loud = _loud_frames(levels)
    first, end = 0, 0
    while first < len(loud):
        start = max(loud[first] - MARGIN, end)
        fits = loud[-1] < start + LONGEST
        cut = min(start + LONGEST, len(levels)) if fits else _quietest(levels, start)
        after = bisect_left(loud, cut)
        end = min(loud[after - 1] + 1 + MARGIN, cut)
        # The margins count, because a cut can leave a few frames of a long sound on this side of it.
        if bisect_left(loud, end + MARGIN) - bisect_left(loud, start - MARGIN) >= LEAST_SOUND:
            yield start / FRAMES_PER_SECOND, end / FRAMES_PER_SECOND
        first = after


def _loud_frames(levels: Sequence[float]) -> list[int]:
    """List the frames above the room's own noise. A steady sound is left for the model to judge."""
    if not levels:
        return []
    ranked = sorted(levels)
    noise, loudest = ranked[len(ranked) // 20], ranked[-min(LEAST_SOUND, len(ranked))]
    threshold = max(SILENCE, min(1.5 * noise, loudest / 4))
    return [frame for frame, level in enumerate(levels) if level > threshold]


def _quietest(levels: Sequence[float], start: int) -> int:
    """Find the middle of the quietest pause in the second half of a piece, and the latest of equals."""
    candidates = range(start + LONGEST - PAUSE, start + LONGEST // 2, -1)
    return min(candidates, key=lambda frame: sum(levels[frame : frame + PAUSE])) + PAUSE // 2
