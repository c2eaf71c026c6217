"""Tell a file's format from its bytes, and name its reader.

A reader is a function `(content, notes)` in this package that yields the text, or raises `Unreadable`.
"""

import re
from io import BytesIO

from conversations.attachments.readers import Problem, Unreadable
from conversations.attachments.readers.packages import Package
from pippa.base import zips

BY_OPENING = {
    rb"[\xef\xbb\xbf \t\r\n]*+%PDF-": "pdf:pages",
    rb"[\xef\xbb\xbf \t\r\n]*+\{\\rtf": "rich_text:text",
}
BY_MIMETYPE = {
    b"application/vnd.oasis.opendocument.text": "opendocument:text",
    b"application/vnd.oasis.opendocument.spreadsheet": "opendocument:sheets",
    b"application/hwp+zip": "hangul:sections",
    b"application/epub+zip": "epub:chapters",
}
"""For a zip, by how its `mimetype` file begins."""
BY_FOLDER = {"word/": "word:parts", "xl/": "excel:sheets", "ppt/": "slides:slides"}
"""For any other zip."""
BY_STREAM = {"Workbook": "excel_97:sheets", "Book": "excel_97:sheets", "FileHeader": "hangul:sections"}
"""For a compound file, the container of Office 97 and of Hangul 5."""

COMPOUND_FILE, HANGUL_3 = b"\xd0\xcf\x11\xe0", b"HWP Document File V"
OPENING_BYTES = 256 * 1024

_HTML = re.compile(
    rb"(?:\s|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body|meta|style|table(?=.*<t[dh]))[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_HEADERS = re.compile(rb"\s*+(?:From .*\n)?(?:[!-9;-~]++:.*\n(?:[ \t].*\n)*+)++")
_SENDER = re.compile(rb"^From:", re.IGNORECASE | re.MULTILINE)
# A note that quotes a message has a sender too, but nothing that only a mail program writes.
_BY_MAILER = re.compile(
    rb"^(?:MIME-Version|Content-Type|Message-ID|Received):|=\?[\w-]+\?[bq]\?", re.IGNORECASE | re.MULTILINE
)


def binary_reader(content: bytes) -> str | None:
    """Name the reader of a format that makes no sense as plain text. Raise `Unreadable` if it has none."""
    if content.startswith(zips.FIRST_MEMBER):
        return _zip_reader(Package(content))
    if content.startswith(COMPOUND_FILE):
        return _compound_file_reader(content)
    if content.startswith(HANGUL_3):
        raise Unreadable(Problem.OLD_FORMAT)
    return next((reader for pattern, reader in BY_OPENING.items() if re.match(pattern, content)), None)


def text_reader(content: bytes) -> str | None:
    """Name the reader of a text file that is a web page or an email."""
    opening = content[:OPENING_BYTES].lstrip(b"\xef\xbb\xbf\xff\xfe")
    # Without its NULs, the markup of a page in UTF-16 is ASCII.
    if _HTML.match(opening.replace(b"\0", b"")):
        return "web_pages:saved_page"
    headers = _HEADERS.match(b"\n".join([*opening.splitlines(), b""]))
    if headers and _SENDER.search(headers[0]) and _BY_MAILER.search(headers[0]):
        return "mail:message"
    return None


def _zip_reader(package: Package) -> str:
    # OpenDocument and Hangul encrypt each part, and say so in their manifest.
    if package.has_password or b"encryption-data" in package.read("META-INF/manifest.xml", b""):
        raise Unreadable(Problem.LOCKED)
    if "xl/workbook.bin" in package.names:
        raise Unreadable(Problem.OLD_FORMAT)
    for mimetype, reader in BY_MIMETYPE.items():
        if package.read("mimetype", b"").strip().startswith(mimetype):
            return reader
    for folder, reader in BY_FOLDER.items():
        if any(name.startswith(folder) for name in package.names):
            return reader
    raise Unreadable(Problem.UNKNOWN_KIND)


def _compound_file_reader(content: bytes) -> str:
    import olefile

    container = olefile.OleFileIO(BytesIO(content))
    if container.exists("EncryptedPackage"):
        raise Unreadable(Problem.LOCKED if container.exists("EncryptionInfo") else Problem.PROTECTED)
    for stream, reader in BY_STREAM.items():
        if container.exists(stream):
            return reader
    raise Unreadable(Problem.OLD_FORMAT)
