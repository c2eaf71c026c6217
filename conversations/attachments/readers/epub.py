"""Read an e-book (.epub): its title, then its chapters in their reading order."""

import re
from collections.abc import Iterator

from w3lib.encoding import html_to_unicode

from conversations.attachments.readers import Notes, Problem, Unreadable, leave_out, web_pages
from conversations.attachments.readers.packages import Package, resolve

ENCRYPTION = "META-INF/encryption.xml"

# In XHTML `<title/>` is closed, but an HTML parser would take all that follows for its content.
_SELF_CLOSED = re.compile(r"<(?!br\b)([\w:]+)([^<>]*)/>")


def chapters(content: bytes, notes: Notes) -> Iterator[str]:
    package = Package(content)
    index, *_ = (
        each.attrib["full-path"] for each in package.xml("META-INF/container.xml").findall(".//{*}rootfile")
    )
    book = package.xml(index)
    files = {item.get("id"): resolve(index, item.get("href", "")) for item in book.iterfind(".//{*}item")}
    spine = [files.get(reference.get("idref"), "") for reference in book.iterfind(".//{*}itemref")]
    # A book that is free to read may still have its fonts encrypted.
    if ENCRYPTION.lower() in package.names:
        for encrypted in package.xml(ENCRYPTION).iterfind(".//{*}CipherReference"):
            if resolve("", encrypted.get("URI", "")) in spine:
                raise Unreadable(Problem.PROTECTED)
    yield "\n".join(filter(None, (book.findtext(f".//{{*}}{field}") for field in ("title", "creator"))))
    for chapter in spine:
        if source := html_to_unicode(None, package.read(chapter, b""))[1]:
            yield web_pages.shown_text(_SELF_CLOSED.sub(r"<\1\2></\1>", source), notes)
        else:
            leave_out(notes, "chapters")
