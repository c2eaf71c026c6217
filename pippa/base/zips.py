"""Open a zip for reading, unless its end is missing."""

from typing import IO
from zipfile import BadZipFile, ZipFile

FIRST_MEMBER = b"PK\x03\x04"
"""How a zip with anything in it begins."""


def open_whole(file: IO[bytes]) -> ZipFile:
    """Raise `BadZipFile` if the zip's directory is not its own.

    `zipfile` takes the last directory that it finds. In a zip that was cut short, that may belong to a zip
    inside it, such as a Word file.
    """
    file.seek(0)
    has_members = file.read(len(FIRST_MEMBER)) == FIRST_MEMBER
    archive = ZipFile(file)
    if has_members and not any(member.header_offset == 0 for member in archive.infolist()):
        raise BadZipFile("its directory does not list its first member")
    return archive
