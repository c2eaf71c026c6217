"""List and open the files of an export: a zip, the folder that a browser unpacked it to, or one file.

Nothing is extracted, and no name inside a zip is ever used as a path.
"""

import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile

from django.conf import settings
from django.utils.translation import gettext as _

from conversations.limits import MEGABYTE
from pippa.base import zips
from pippa.errors import Refusal, TooLarge

UNPACKED_BYTES = 32 * 1024 * MEGABYTE
EXPANSION = 500
"""Text unpacks to a few times its size. Only filler comes near deflate's limit of a thousand."""
ALWAYS_UNPACKED_BYTES = 100 * MEGABYTE
CHUNK_BYTES = 256 * 1024
_ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


@dataclass(eq=False)
class Member:
    """One file of an export."""

    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    used: bool = False
    """Set by the importer that reads it. The report names every unused member."""

    def chunks(self) -> Iterator[bytes]:
        try:
            with self.open() as file:
                yield from iter(partial(file.read, CHUNK_BYTES), b"")
        except _ZIP_DAMAGE:
            raise _damaged(self.path.name) from None


class Bundle(ExitStack):
    """An opened export. Its zips stay open until it is closed, and share one set of size limits."""

    def __init__(self, path: Path, name: str) -> None:
        super().__init__()
        self._path, self.name = path, name
        self._packed = self._unpacked = 0

    def members(self) -> list[Member]:
        if self._path.is_dir():
            found = [each for each in sorted(self._path.rglob("*")) if each.is_file()]
            self._packed = sum(each.stat().st_size for each in found)
            return _visible([_on_disk(each, each.relative_to(self._path).as_posix()) for each in found])
        whole = _on_disk(self._path, self.name)
        self._packed = whole.size
        if not whole.size:
            raise Refusal("empty", _("%(name)s is empty. Download it again.") % {"name": self.name})
        if next(whole.chunks()).startswith((zips.FIRST_MEMBER, b"PK\x05\x06")):
            return self._unzip(self.enter_context(whole.open()), self.name)
        self._count(whole.size)
        return [whole]

    def inside(self, member: Member) -> list[Member]:
        """List the members of a nested zip. It is copied out, because reading a zip needs to seek."""
        member.used = True
        copy = self.enter_context(scratch_file())
        copy.writelines(member.chunks())
        return self._unzip(copy, member.path.name)

    def _unzip(self, file: IO[bytes], name: str) -> list[Member]:
        try:
            archive = self.enter_context(zips.open_whole(file))
        except _ZIP_DAMAGE:
            raise _damaged(name) from None
        entries = [each for each in archive.infolist() if not each.filename.endswith(("/", "\\"))]
        if any(each.header_offset < 0 for each in entries):
            raise _damaged(name)
        # zipfile bounds its memory only for these two methods.
        if any(
            each.flag_bits & 1 or each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in entries
        ):
            message = _("%(name)s has a password or unusual compression. Unpack it and zip it plainly.")
            raise Refusal("unreadable_zip", message % {"name": name})
        # It never yields more than a member's stated size, so the stated sizes can be trusted.
        self._count(sum(each.file_size for each in entries))
        return _visible(
            [
                Member(
                    PurePosixPath(each.filename.replace("\\", "/")),
                    each.file_size,
                    partial(archive.open, each),
                )
                for each in entries
            ]
        )

    def _count(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > UNPACKED_BYTES:
            raise TooLarge(_("An export can unpack to 32 GB at most."))
        if self._unpacked > max(ALWAYS_UNPACKED_BYTES, EXPANSION * self._packed):
            raise TooLarge(_("A zip can unpack to 500 times its own size at most."))


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    """Open a temporary file in the data folder, since the system's own is often held in memory."""
    with TemporaryFile(dir=settings.PIPPA_DATA_DIR) as file:
        yield file


def _on_disk(path: Path, name: str) -> Member:
    return Member(PurePosixPath(name), path.stat().st_size, lambda: path.open("rb"))


def _visible(members: list[Member]) -> list[Member]:
    """Leave out what file managers add. The Finder's `._` files have the names of the real ones."""
    return [
        each
        for each in members
        if "__MACOSX" not in each.path.parts
        and not each.path.name.startswith("._")
        and each.path.name not in (".DS_Store", "Thumbs.db", "desktop.ini")
    ]


def _damaged(name: str) -> Refusal:
    return Refusal("damaged", _("%(name)s is damaged or cut short. Download it again.") % {"name": name})
