"""Split a JSON file of any size, in any Unicode encoding, into records."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any
from uuid import uuid4

from django.utils.translation import gettext as _

from conversations.archive.sources.bundle import Member
from conversations.archive.sources.findings import Progress
from conversations.limits import MEGABYTE
from pippa.errors import Refusal

RECORD_BYTES = 64 * MEGABYTE
"""The most that is parsed at once: a line of the log format, or another product's conversation."""
MOST_NESTED_BRACKETS = 500_000
"""In a record that is too deep for `json`. Each takes memory, and a file could hold nothing else."""

# The closing quote is optional because before Python 3.11.5, a possessive group that fails halfway
# keeps what it had consumed.
_UP_TO_A_BRACKET = re.compile(rb'(?:[^"{}\[\]]++|"[^"]*+"?)*+(.?)')
_TITLE = re.compile(rb'"(?:title|name)":\s*("(?:[^"\\]|\\.){1,1000}")')
_ENDS_EARLY = ("unexpected end of data", "truncated data")


@dataclass(frozen=True)
class Piece:
    """The unparsed bytes of one record."""

    data: bytes
    """Only its beginning, if it is not `whole`."""
    whole: bool


def as_utf8(member: Member) -> Iterator[bytes]:
    """Yield the file as UTF-8 with plain line ends. JSON is Unicode, so no encoding is ever guessed."""
    chunks = member.chunks()
    first = next(chunks, b"")
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        for text in codecs.iterdecode(chain([first], chunks), json.detect_encoding(first), "surrogatepass"):
            yield line_ends.decode(text).encode(errors="surrogatepass")
    except UnicodeDecodeError as error:
        if error.reason in _ENDS_EARLY:
            raise cut_short(member) from None
        message = _("%(name)s is not Unicode text. Save it as UTF-8, and import it again.")
        raise Refusal("not_text", message % {"name": member.path.name}) from None


def cut_short(member: Member) -> Refusal:
    message = _("%(name)s is cut short. Download it again: a second import adds only the rest.")
    return Refusal("damaged", message % {"name": member.path.name})


class _RecordBuffer:
    """A buffer for one record's chunks. It stops growing at the size limit."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._size = 0

    def add(self, part: bytes) -> None:
        self._size += len(part)
        if self._size <= RECORD_BYTES:
            self._parts.append(part)

    def take(self) -> Piece:
        whole = self._size <= RECORD_BYTES
        piece = Piece(b"".join(self._parts if whole else self._parts[:2]), whole)
        self._parts, self._size = [], 0
        return piece


def lines(chunks: Iterable[bytes]) -> Iterator[Piece]:
    line = _RecordBuffer()
    for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        for end in ended:
            line.add(end)
            yield line.take()
        line.add(rest)
    yield line.take()


def objects(chunks: Iterable[bytes]) -> Iterator[Piece]:
    """Yield the outermost objects unparsed, so that a broken or huge one does not affect the rest.

    Raises EOFError if the text stops short. ijson is no help here: its fast parser corrupts the text after
    half an emoji, or gives up on the whole file.
    """
    record, depth, open_arrays = _RecordBuffer(), 0, 0
    for chunk, brackets in _brackets(chunks):
        start = 0
        for position, bracket in brackets:
            if bracket == b"{":
                start, depth = start if depth else position, depth + 1
            elif bracket == b"}" and depth:
                depth -= 1
                if not depth:
                    record.add(chunk[start : position + 1])
                    yield record.take()
            elif not depth:
                open_arrays += 1 if bracket == b"[" else -1
        if depth:
            record.add(chunk[start:])
    if depth or open_arrays > 0:
        raise EOFError


def _brackets(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, list[tuple[int, bytes]]]]:
    """Yield each chunk, with the brackets in it that are outside strings."""
    unclosed = b""
    for chunk in chunks:
        # What the last chunk left open, a quote and perhaps an escape, is repeated at the start.
        masked = (unclosed + chunk).replace(b"\\\\", b"__").replace(b'\\"', b"__")
        matches = _UP_TO_A_BRACKET.finditer(masked)
        yield chunk, [(match.start(1) - len(unclosed), match[1]) for match in matches if match[1]]
        in_a_string = masked.count(b'"') % 2
        unclosed = (b'"\\' if masked.endswith(b"\\") else b'"') if in_a_string else b""


def records(member: Member, progress: Progress) -> Iterator[Piece]:
    """Yield a file's outermost objects, and report progress after each."""
    done = 0
    try:
        for piece in objects(as_utf8(member)):
            yield piece
            done += len(piece.data)
            progress(min(done / member.size, 1))
    except EOFError:
        raise cut_short(member) from None


def name_of(piece: Piece, number: int) -> str:
    """Return the title of a record that cannot be parsed, or else its position in the file."""
    title = _TITLE.search(piece.data)
    try:
        return str(json.loads(title[1], strict=False))[:200] if title else f"#{number}"
    except ValueError:
        return f"#{number}"


def first_objects(member: Member, count: int) -> Iterator[Piece]:
    with suppress(EOFError):
        yield from islice(objects(as_utf8(member)), count)


def parse(data: bytes) -> Any:
    """Parse one record, even if it nests a message in each message, which is too deep for `json`."""
    try:
        return json.loads(data, strict=False)
    except RecursionError:
        if data.count(b"{") + data.count(b"[") > MOST_NESTED_BRACKETS:
            raise
        return _parse_inside_out(data)


def _parse_inside_out(data: bytes) -> Any:
    """Parse each object by itself, and put a reference in its place in the one around it."""
    parsed: list[Any] = []
    mark = uuid4().hex
    decoder = json.JSONDecoder(
        strict=False, object_hook=lambda item: parsed[item[mark]] if mark in item else item
    )
    unclosed, start = [bytearray()], 0
    for position, bracket in next(_brackets([data]))[1]:
        if bracket == b"{":
            unclosed[-1] += data[start:position]
            unclosed.append(bytearray())
            start = position
        elif bracket == b"}":
            text = (unclosed.pop() + data[start : position + 1]).decode(errors="surrogatepass")
            parsed.append(decoder.decode(text))
            unclosed[-1] += json.dumps({mark: len(parsed) - 1}).encode()
            start = position + 1
    return parsed[-1]
