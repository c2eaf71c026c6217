"""The encodings that attached text files are read in."""

import string

import chardet

# Offered every encoding there is, the detector takes a line of Korean for Chinese.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp949", "cp932", "cp1252"]


def encoding_of(content: bytes) -> str | None:
    """None if it is not text. Plain ASCII and a terminal's colours say nothing, and would only mislead."""
    telling = content.replace(b"\x1b", b" ").lstrip(string.printable.encode())
    return chardet.detect(telling, max_bytes=len(telling) + 1, include_encodings=ENCODINGS)["encoding"]
