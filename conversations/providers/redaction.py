"""Find the keys in a server's settings, and hide them in whatever that server sends back."""

import json
import re
from base64 import b64encode
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

HIDDEN = "[hidden]"
SHORTEST = 4
"""Hiding a value such as `1` would only garble a message."""

_KEY_NAME = re.compile(r"(key|token|secret|pass(word|wd)?|auth(orization)?|cookie|credentials?)\Z", re.I)
_ID_NAME = re.compile(r"id\Z", re.I)
_RANDOM_RUN = re.compile(r"(?<![a-z\d])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12}", re.I)
_ASSIGNMENT = re.compile(r"([\w-]+)(?:=|:(?!//))(.+)")
_SCHEME = re.compile(r"\A(Bearer|Basic|Token)\s+", re.I)


def redact(text: str, keys: Collection[str]) -> str:
    """Hide each key, also as it is spelt in JSON or in an address."""
    spellings = {
        spelling
        for key in keys
        if len(key) >= SHORTEST
        for escaped in [json.dumps(key)[1:-1]]
        for spelling in (key, escaped, escaped.replace("/", r"\/"), quote(key, safe=""), quote_plus(key))
    }
    for spelling in sorted(spellings, key=len, reverse=True):
        text = text.replace(spelling, HIDDEN)
    return text


def redact_json(value: Any, keys: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {name: redact_json(each, keys) for name, each in value.items()}
    if isinstance(value, list):
        return [redact_json(each, keys) for each in value]
    return redact(value, keys) if isinstance(value, str) else value


def keys_in(name: str, value: str) -> Iterator[str]:
    """Yield the keys in a header, a variable or an argument, as told by its name or by looking random.

    A folder, a time zone or an id is none, since a tool's results are useless without those.
    """
    if "://" in value:
        yield from credentials_in(value)
        with suppress(ValueError):
            yield from filter(_RANDOM_RUN.search, urlsplit(value).path.split("/"))
    elif _KEY_NAME.search(name):
        yield _SCHEME.sub("", value)
    elif assignment := _ASSIGNMENT.fullmatch(value):
        yield from keys_in(assignment[1], assignment[2].strip())
    elif _RANDOM_RUN.search(value) and not (_ID_NAME.search(name) or re.search(r"[/\\]", value)):
        yield _SCHEME.sub("", value)


def credentials_in(url: str) -> Iterator[str]:
    """Yield an address's password, as written and as sent, and the keys in its query."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if written := parts.password or parts.username:
            pair = unquote(f"{parts.username}:{parts.password or ''}")
            yield from (written, unquote(written), b64encode(pair.encode()).decode())
        for name, value in parse_qsl(parts.query):
            yield from keys_in(name, value)
