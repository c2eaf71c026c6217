"""Open the zip of XML parts that most document formats are."""

import posixpath
from collections.abc import Iterator
from io import BytesIO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from pippa.base import zips


class Package:
    """A zip whose parts are found whatever the case of their names, as Office finds them."""

    def __init__(self, content: bytes) -> None:
        self._zip = zips.open_whole(BytesIO(content))
        self.names = {name.lower().replace("\\", "/"): name for name in self._zip.namelist()}
        self.has_password = any(part.flag_bits & 1 for part in self._zip.infolist())

    def read(self, part: str, default: bytes | None = None) -> bytes:
        if default is not None and part.lower() not in self.names:
            return default
        return self._zip.read(self.names[part.lower()])

    def xml(self, part: str) -> Element:
        return fromstring(self.read(part))

    def related(self, part: str, *kinds: str) -> Iterator[str]:
        """Yield the parts of these kinds that an Office part refers to, and that the file holds."""
        folder, name = posixpath.split(part)
        listing = self.read(posixpath.join(folder, "_rels", f"{name}.rels"), b"<none/>")
        for relationship in fromstring(listing):
            target = resolve(part, relationship.get("Target", ""))
            if posixpath.basename(relationship.get("Type", "")) in kinds and target.lower() in self.names:
                yield target


def resolve(part: str, link: str) -> str:
    """Return the part that a link in another leads to."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(link)))[1:]
