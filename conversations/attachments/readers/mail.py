"""Read an email (.eml): its main headers and its text. Its attachments are named, and not read."""

import email
import re
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError
from email.header import decode_header
from email.message import Message
from typing import Any

from w3lib.encoding import resolve_encoding

from conversations.attachments.readers import Notes, Problem, Unreadable, charsets, leave_out, web_pages

HEADERS = ("From", "To", "Cc", "Date", "Subject")
ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
LONGEST_NAME = 100


def message(content: bytes, notes: Notes) -> Iterator[str]:
    # Latin-1 keeps each byte for `_decoded`. The parser's own decoding loses what CP949 adds to EUC-KR.
    parsed = email.message_from_string(content.removeprefix(b"\xef\xbb\xbf").lstrip().decode("latin-1"))
    if parsed.get_content_type() in ENCRYPTED:
        raise Unreadable(Problem.PROTECTED)
    yield from _message(parsed, notes)


def _message(parsed: Message, notes: Notes) -> Iterator[str]:
    charset = next(filter(None, parsed.get_charsets()), None)
    yield "\n".join(f"{name}: {_header(parsed[name], charset, notes)}" for name in HEADERS if parsed[name])
    yield from _part(parsed, charset, notes)


def _part(part: Any, charset: str | None, notes: Notes) -> Iterator[str]:
    kind = part.get_content_type()
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in part.defects):
        notes["is_cut_short"] = True
    if kind == "message/rfc822":
        yield from _message(part.get_payload(0), notes)
    elif kind == "multipart/alternative" and part.is_multipart():
        # The last is the fullest. The plain one often says only "open this as HTML".
        versions = ("\n\n".join(_part(each, charset, notes)) for each in reversed(part.get_payload()))
        yield next(filter(str.strip, versions), "")
    elif part.is_multipart():
        for each in part.get_payload():
            yield from _part(each, charset, notes)
    elif name := _file_name(part, charset, notes):
        notes.setdefault("unread_files", []).append(name[:LONGEST_NAME])
    elif kind in ("text/plain", "text/html") or part.get_content_maintype() == "multipart":
        text = _decoded(part.get_payload(decode=True), part.get_content_charset(), notes)
        yield web_pages.shown_text(text, notes) if kind == "text/html" else "\n".join(text.splitlines())
    else:
        leave_out(notes, "pictures" if part.get_content_maintype() == "image" else "files")


def _file_name(part: Message, charset: str | None, notes: Notes) -> str:
    name = part.get_param("filename", header="content-disposition") or part.get_param("name") or ""
    if isinstance(name, tuple):
        return " ".join(_decoded(name[2].encode("latin-1"), name[0], notes).split())
    return _header(name, charset, notes)


def _header(value: str, charset: str | None, notes: Notes) -> str:
    """Decode a header. Bytes that name no encoding are taken to be in that of the message's text."""
    try:
        pieces = decode_header(" ".join(re.split(r"[\r\n]+", value)))
    except HeaderParseError:
        pieces = [(value, None)]
    text = "".join(
        _decoded(piece.encode("latin-1") if isinstance(piece, str) else piece, own or charset, notes)
        for piece, own in pieces
    )
    return " ".join(text.split())


def _decoded(content: bytes, charset: str | None, notes: Notes) -> str:
    # As in a browser, a label means its widest form: mail that says EUC-KR is written in CP949.
    encoding = resolve_encoding(charset) if charset and charset != "us-ascii" else None
    if encoding is None and not content.isascii():
        return charsets.text(content, notes)
    text = content.decode(encoding or "ascii", "replace")
    if lost := text.count("\N{REPLACEMENT CHARACTER}"):
        notes["lost_characters"] = notes.get("lost_characters", 0) + lost
    return text
