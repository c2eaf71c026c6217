"""The table of importers for other products, and the loop that reads their arrays of conversations."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from django.utils.module_loading import import_string
from pydantic import ValidationError

from conversations.archive.sources import decoding
from conversations.archive.sources.arrivals import as_finding
from conversations.archive.sources.bundle import Member
from conversations.archive.sources.findings import Finding, Progress, Skipped, complaint
from conversations.archive.sources.thread import Thread

IMPORTERS = (
    "conversations.archive.sources.chatgpt.ChatGPT",
    "conversations.archive.sources.claude.Claude",
    "conversations.archive.sources.libre_chat.LibreChat",
    "conversations.archive.sources.open_webui.OpenWebUI",
)
"""One `Product` class a line. The first that recognises a conversation reads the file."""


class Product(Protocol):
    """An importer for one product. `beside` lists all the files of the export."""

    name: str

    def __init__(self, beside: Sequence[Member]) -> None: ...

    @staticmethod
    def recognises(item: dict[str, Any]) -> bool: ...

    def thread(self, item: dict[str, Any]) -> Thread:
        """Convert one conversation. Raise ValueError if it is broken."""


def recognise(item: dict[str, Any]) -> type[Product] | None:
    """Return the importer for an export that holds this conversation, if there is one."""
    return next((kind for kind in map(import_string, IMPORTERS) if kind.recognises(item)), None)


def read(
    kind: type[Product], member: Member, beside: Sequence[Member], progress: Progress
) -> Iterator[Finding]:
    product = kind(beside)
    for number, piece in enumerate(decoding.records(member, progress), start=1):
        yield _finding(product, piece, number)


def _finding(product: Product, piece: decoding.Piece, number: int) -> Finding:
    if not piece.whole:
        return Skipped(decoding.name_of(piece, number), "too_long")
    try:
        return as_finding(product.name, product.thread(decoding.parse(piece.data)))
    except (ValueError, RecursionError) as error:
        why = complaint(error) if isinstance(error, ValidationError) else str(error)
        return Skipped(f"{decoding.name_of(piece, number)} ({why})", "broken")
