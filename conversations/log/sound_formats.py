"""Recognise a recording by its first bytes. Its name says little: browsers call their sound files video."""

import re
from pathlib import Path

_PATTERNS = {
    "audio/webm": rb"\x1a\x45\xdf\xa3",
    "audio/ogg": rb"OggS\0",
    "audio/wav": rb"RIFF.{4}WAVE",
    # The brand tells sound from HEIC and AVIF pictures, which begin in the same way.
    "audio/mp4": rb"\0.{3}ftyp(M4[AB] |mp4[12]|iso[m2-9]|3gp|dash|MSNV)",
    # A tag, or a frame of layer III.
    "audio/mpeg": rb"ID3[\x02-\x04]\0|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
}
SUFFIXES = dict(zip(_PATTERNS, (".webm", ".ogg", ".wav", ".m4a", ".mp3"), strict=True))


def content_type(path: Path) -> str | None:
    """Return the type of the sound in this file, or None if it is no recording that Pippa knows."""
    with path.open("rb") as file:
        start = file.read(16)
    return next((kind for kind, pattern in _PATTERNS.items() if re.match(pattern, start, re.DOTALL)), None)
