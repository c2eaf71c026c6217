"""Detect an export's format. File names select the candidates, and their contents decide."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from conversations.archive.sources import claude_extras, decoding, log_format, products, silly_tavern
from conversations.archive.sources.bundle import CHUNK_BYTES, Bundle, Member
from conversations.archive.sources.findings import Finding, Progress
from pippa.errors import Refusal

_USUAL_NAME = re.compile(r"log\.jsonl|conversations(-\d+)?( \d+| ?\(\d+\))?\.json|chat-export.*\.json")
_ZIP_NAME = re.compile(rb"[\w.-]{1,100}\.zip")
_FIELD_NAME = re.compile(rb'"([A-Za-z_]{1,20})":')
_FILE_READERS = (log_format, silly_tavern, claude_extras)
"""The formats that are not an array of conversations. Each has `NAME`, `recognises` and `read`."""
FILES_NAMED = 5
LOOK_AHEAD = 50
"""How many broken conversations may come before the first that shows whose export this is."""


@dataclass(frozen=True)
class Source:
    """A file of conversations, with its product's name and the function that reads it."""

    name: str
    member: Member
    read: Callable[[Progress], Iterator[Finding]]


def find(bundle: Bundle) -> tuple[list[Source], list[Member]]:
    """Return the files of conversations, and all the files."""
    members = bundle.members()
    zips = [each for each in members if each.path.suffix.lower() == ".zip" and each.path.name != bundle.name]
    if _with_usual_names(members):
        zips = _claudes_extras(zips)
    members += [inner for each in zips for inner in bundle.inside(each)]
    candidates = _with_usual_names(members) or [
        each for each in members if len(members) == 1 or each.path.suffix.lower() in (".json", ".jsonl")
    ]
    # Projects come before the conversations that name them.
    extras = [each for each in _claudes_extras(members) if not each.used]
    candidates = list(dict.fromkeys([*extras, *candidates]))
    sources = []
    for member in candidates:
        if source := _source(member, members):
            member.used = True
            sources.append(source)
        elif _with_usual_names([member]) and not _is_empty_array(member):
            raise _unknown_format(member.path.name)
    if sources or any(_is_empty_array(each) for each in candidates):
        return sources, members
    for member in candidates:
        _refuse_if_manifest(member)
    raise _unknown_format(bundle.name, [each for each in members if each.path.name != bundle.name])


def unused(members: Sequence[Member]) -> list[str]:
    """List the files that no importer read. Data comes first, so that pictures cannot crowd it out."""
    paths = [each.path for each in members if not each.used and not _is_empty_array(each)]
    return [str(path) for path in sorted(paths, key=lambda path: (path.suffix != ".json", len(path.parts)))]


def _unknown_format(name: str, inside: Sequence[Member] = ()) -> Refusal:
    message = _(
        "%(name)s is not an export from Pippa, ChatGPT, Claude, Open WebUI, LibreChat or SillyTavern. "
        "Choose the zip or the JSON file as it was downloaded."
    ) % {"name": name}
    if names := unused(inside):
        listed = ", ".join(names[:FILES_NAMED]) + (", …" if len(names) > FILES_NAMED else "")
        message += " " + _("It holds no conversations, only %(names)s.") % {"names": listed}
    return Refusal("unknown_format", message)


def _with_usual_names(members: Sequence[Member]) -> list[Member]:
    return sorted(
        (each for each in members if _USUAL_NAME.fullmatch(each.path.name)), key=lambda each: each.path
    )


def _claudes_extras(members: Sequence[Member]) -> list[Member]:
    return [each for each in members if claude_extras.PATH.fullmatch(str(each.path))]


def _source(member: Member, beside: Sequence[Member]) -> Source | None:
    for item in _first_items(member):
        if kind := products.recognise(item):
            return Source(kind.name, member, partial(products.read, kind, member, beside))
        if reader := next((each for each in _FILE_READERS if each.recognises(item)), None):
            return Source(reader.NAME, member, partial(reader.read, member, beside))
    return None


def _first_items(member: Member) -> Iterator[dict[str, Any]]:
    try:
        for piece in decoding.first_objects(member, LOOK_AHEAD):
            yield _outline(piece)
    except Refusal as refusal:
        # For a picture or a PDF, "not an export" is a better error than "save it as UTF-8".
        if refusal.code != "not_text" or member.path.suffix in (".json", ".jsonl"):
            raise


def _outline(piece: decoding.Piece) -> dict[str, Any]:
    """Parse a record. If it is broken or too large, return its field names, which identify the format."""
    try:
        return dict(json.loads(piece.data, strict=False))
    except (ValueError, RecursionError):
        return dict.fromkeys(name.decode() for name in _FIELD_NAME.findall(piece.data[:CHUNK_BYTES]))


def _is_empty_array(member: Member) -> bool:
    try:
        return member.size < 100 and json.loads(b"".join(member.chunks())) == []
    except (ValueError, Refusal):
        return False


def _refuse_if_manifest(member: Member) -> None:
    """Refuse Claude's manifest: it holds only links, and Pippa fetches nothing."""
    start = next(member.chunks(), b"")
    zips = list(dict.fromkeys(name.decode() for name in _ZIP_NAME.findall(start)))
    wanted = [name for name in zips if "conversations" in name]
    wanted += [name for name in zips if wanted and claude_extras.PATH.fullmatch(name)]
    if wanted or member.path.name.startswith("manifest"):
        message = _(
            "%(name)s only lists the parts of a Claude export. "
            "Download %(zips)s from its links, and import that."
        )
        names = ", ".join(wanted or zips) or "conversations-000.zip"
        raise Refusal("manifest", message % {"name": member.path.name, "zips": names})
