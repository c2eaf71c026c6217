"""Encode and decode `turns.json`. It has one item a line, so a person can rescue text from a damaged one."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from outbox.kit.errors import Damage, NewerFormat
from outbox.kit.item import Item, canonical

VERSION = 3
"""A store is written in the oldest version that can hold its items, so that older kits open it."""


@dataclass(frozen=True)
class Identity:
    """The engine and the account that a token belongs to, as that engine reports them."""

    engine_id: str
    account_id: str
    log_epoch: str

    @property
    def owner(self) -> str:
        return f"{self.engine_id}/{self.account_id}"


@dataclass(frozen=True)
class Document:
    items: tuple[Item, ...] = ()
    identities: Mapping[str, Identity] = field(default_factory=dict)
    """By the fingerprint of each token that has been in contact."""

    @property
    def files(self) -> set[str]:
        return {attachment.file for item in self.items for attachment in item.attachments}

    def adding(self, item: Item) -> Self:
        return replace(self, items=(*self.items, item))

    def swapping(self, old: Item, new: Item) -> Self:
        return replace(self, items=tuple(new if item is old else item for item in self.items))

    def without(self, *old: Item) -> Self:
        gone = set(map(id, old))
        return replace(self, items=tuple(item for item in self.items if id(item) not in gone))


def encode(document: Document) -> bytes:
    identities = canonical({token: asdict(identity) for token, identity in document.identities.items()})
    records = [item.record for item in document.items]
    layout = b'{"version": %d,\n"checksum": "%s",\n"identities": %s,\n"items": [\n%s\n]}\n'
    version = max((item.version for item in document.items), default=1)
    return layout % (version, _checksum(identities, records).encode(), identities, b",\n".join(records))


def decode(content: bytes) -> Document:
    if not content.strip():
        raise Damage("empty")
    try:
        stored = json.loads(content)
    except (ValueError, RecursionError):
        raise Damage("not_json") from None
    try:
        if stored["version"] > VERSION:
            raise NewerFormat("A newer version of Pippa wrote this outbox. Upgrade, and it will open.")
        checksum = _checksum(canonical(stored["identities"]), map(canonical, stored["items"]))
        if stored["version"] not in range(1, VERSION + 1) or stored["checksum"] != checksum:
            raise Damage("bad_checksum")
        return Document(
            tuple(map(Item.from_record, stored["items"])),
            {token: Identity(**identity) for token, identity in stored["identities"].items()},
        )
    except (KeyError, TypeError, ValueError, AttributeError):
        raise Damage("wrong_shape") from None


def _checksum(identities: bytes, records: Iterable[bytes]) -> str:
    """Hash the values and not their layout, so an editor that only indents the file does no damage."""
    return hashlib.sha256(b"\n".join([identities, *records])).hexdigest()
