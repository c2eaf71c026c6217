"""Whose each item is: one account's on one engine, whatever the address or the token.

A device can be given a token while its engine is out of reach. What it writes then is that token's, until
the engine says whose the token is.
"""

import hashlib
from collections.abc import Callable
from dataclasses import replace

from outbox.kit.document import Document, Identity
from outbox.kit.item import Item

NOBODY = ""


def fingerprint(token: str) -> str:
    return f"token:{hashlib.sha256(token.encode(errors='replace')).hexdigest()[:32]}"


def owner(document: Document, token: str) -> str:
    identity = document.identities.get(token)
    return identity.owner if identity else token


def owned(document: Document, token: str) -> list[Item]:
    if not document.identities:
        return list(document.items)
    mine = owner(document, token), NOBODY
    return [item for item in document.items if item.owner in mine]


def introduced(document: Document, token: str, identity: Identity) -> Document:
    """The first contact that a store ever makes takes all that it holds."""
    first = not document.identities
    document = _handed(document, identity.owner, lambda item: first or item.owner in (token, NOBODY))
    return replace(document, identities={**document.identities, token: identity})


def disowned(document: Document, token: str) -> Document:
    """What was written under a token that never worked goes to the next that does, or it would never go."""
    return _handed(document, NOBODY, lambda item: item.owner == token)


def _handed(document: Document, to: str, chosen: Callable[[Item], bool]) -> Document:
    items = tuple(replace(item, owner=to) if chosen(item) else item for item in document.items)
    return replace(document, items=items)
