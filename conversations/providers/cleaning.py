"""Makes a model's words fit to store, wherever the stream happens to cut them."""

import re
from collections.abc import Callable, Iterator

from .base import Reasoning, Text

OPENING, CLOSING = "<think>", "</think>"
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

Words = Text | Reasoning


def storable(text: str) -> str:
    """Join surrogate pairs, and replace what UTF-8 or PostgreSQL would refuse."""
    joined = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    return UNSTORABLE.sub("\ufffd", joined)


class Mender:
    """Holds back the first half of a surrogate pair until the second comes."""

    def __init__(self) -> None:
        self._half = ""

    def feed(self, chunk: str) -> str:
        text, self._half = self._half + chunk, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._half = text[:-1], text[-1]
        return storable(text)

    def flush(self) -> str:
        return storable(self._half)


class ThinkSplitter:
    """Turns a leading `<think>` block into reasoning, holding back whatever may yet prove to be a tag."""

    def __init__(self) -> None:
        self._held = ""
        self._read: Callable[[str], Iterator[Words]] = self._start

    def feed(self, chunk: str) -> Iterator[Words]:
        text, self._held = self._held + chunk, ""
        return self._read(text)

    def flush(self) -> Words:
        return Reasoning(self._held) if self._read == self._thought else Text(self._held)

    def _start(self, text: str) -> Iterator[Words]:
        visible = text.lstrip()
        if visible.startswith(OPENING):
            self._read = self._thought
            yield from self._read(visible.removeprefix(OPENING))
        elif OPENING.startswith(visible):
            self._held = text
        else:
            self._read = self._answer
            yield from self._read(text)

    def _thought(self, text: str) -> Iterator[Words]:
        thought, closed, rest = text.partition(CLOSING)
        if closed:
            yield Reasoning(thought)
            self._read = self._gap
            yield from self._read(rest)
            return
        tag_start = text.rfind("<")
        if tag_start >= 0 and CLOSING.startswith(text[tag_start:]):
            thought, self._held = text[:tag_start], text[tag_start:]
        yield Reasoning(thought)

    def _gap(self, text: str) -> Iterator[Words]:
        if text.strip():
            self._read = self._answer
            yield from self._read(text.lstrip())

    def _answer(self, text: str) -> Iterator[Words]:
        yield Text(text)


class Cleaner:
    """Both of the above for one stream. It gives no empty pieces."""

    def __init__(self) -> None:
        self._text = Mender()
        self._reasoning = Mender()
        self._splitter = ThinkSplitter()

    def feed(self, piece: Words) -> list[Words]:
        if isinstance(piece, Reasoning):
            pieces: list[Words] = [Reasoning(self._reasoning.feed(piece.text))]
        else:
            pieces = list(self._splitter.feed(self._text.feed(piece.text)))
        return [piece for piece in pieces if piece.text]

    def flush(self) -> list[Words]:
        pieces = [
            Reasoning(self._reasoning.flush()),
            *self._splitter.feed(self._text.flush()),
            self._splitter.flush(),
        ]
        return [piece for piece in pieces if piece.text]
