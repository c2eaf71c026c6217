"""Rebuild the documents that an assistant wrote: Claude's artifacts and files, ChatGPT's canvas.

An export holds the calls that wrote and edited them. Replaying those gives each answer its version.
"""

from dataclasses import dataclass

from conversations.archive.sources.findings import LeftOut
from conversations.archive.sources.thread import File, text_file

EDITED_CHARACTERS = 64_000_000
"""For one conversation. Each edit copies its document, so a small export could otherwise fill the memory."""


@dataclass
class _Document:
    name: str
    text: str


class Documents:
    """The documents of one conversation. Each `key` names one version, and its file's id derives from it."""

    def __init__(self, left_out: LeftOut) -> None:
        self._left_out = left_out
        self._documents: dict[str, _Document] = {}
        self._changed: dict[str, File] = {}
        self._characters_left = EDITED_CHARACTERS
        self._earlier: list[tuple[str, _Document | None]] = []

    @property
    def edits(self) -> int:
        return len(self._earlier)

    def undo_to(self, edits: int) -> None:
        """Return to how the documents stood after that many writes, so as to read another branch."""
        while self.edits > edits:
            identifier, document = self._earlier.pop()
            if document:
                self._documents[identifier] = document
            else:
                del self._documents[identifier]

    def write(self, key: str, identifier: str, name: str, text: str) -> None:
        self._earlier.append((identifier, self._documents.get(identifier)))
        self._documents[identifier] = _Document(name, text)
        self._changed[identifier] = text_file(key, name, text)

    def name(self, identifier: str) -> str:
        return self._documents[identifier].name if identifier in self._documents else ""

    def replace(self, key: str, identifier: str, old: str | None, new: str, *, every: bool = False) -> None:
        """Apply an edit. If its place is unknown, report that and keep its words as a file of their own."""
        document = self._documents.get(identifier)
        if document and old and old in document.text:
            times = document.text.count(old) if every else 1
            size = len(document.text) + times * len(new)
            if size <= self._characters_left:
                self._characters_left -= size
                self.write(key, identifier, document.name, document.text.replace(old, new, times))
                return
        name = self.name(identifier) or identifier.rpartition("/")[2] or "document"
        self._left_out["edits", name] += 1
        if new.strip():
            self._changed[key] = text_file(key, f"{name} (edit).txt", new)

    def take_changed(self) -> list[File]:
        """Return the latest version of each document that has changed since the last call."""
        changed, self._changed = self._changed, {}
        return list(changed.values())
