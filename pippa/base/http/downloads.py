"""Stream downloads, with headers that make a browser save them and never run them."""

import re
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from pippa.base.database import release_connection
from pippa.errors import Refusal

CHUNK_BYTES = 256 * 1024


class BadRange(Refusal):
    status = 416

    def __init__(self) -> None:
        super().__init__("range_not_satisfiable", _("The file has no bytes in that range."))


def download(chunks: Iterator[bytes], *, name: str, content_type: str) -> StreamingHttpResponse:
    # Under ASGI, Django buffers a synchronous iterator whole.
    async def body() -> AsyncIterator[bytes]:
        while (chunk := await sync_to_async(lambda: next(chunks, None))()) is not None:
            yield chunk

    release_connection()
    return StreamingHttpResponse(
        body(),
        content_type=content_type,
        headers={
            "Content-Disposition": content_disposition_header(True, name),
            "Content-Security-Policy": "default-src 'none'; sandbox",
            "Cache-Control": "private, no-cache",
        },
    )


def download_file(path: Path, *, name: str, content_type: str, byte_range: str = "") -> StreamingHttpResponse:
    """Send a file, or the part of it that a `Range` header names. Safari plays no sound without that."""
    size = path.stat().st_size
    part = _requested_part(byte_range, size)
    wanted = part or range(size)

    def chunks() -> Iterator[bytes]:
        with path.open("rb") as file:
            file.seek(wanted.start)
            for offset in wanted[::CHUNK_BYTES]:
                yield file.read(min(CHUNK_BYTES, wanted.stop - offset))

    response = download(chunks(), name=name, content_type=content_type)
    response["Content-Length"] = len(wanted)
    if part:
        response.status_code = 206
        response["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{size}"
    return response


def _requested_part(header: str, size: int) -> range | None:
    """Parse a header that names one range. HTTP lets a server answer any other with the whole file."""
    if not (match := re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", header.strip(), re.ASCII)):
        return None
    first, last = match.groups()
    if first:
        part = range(size)[int(first) : int(last) + 1 if last else None]
    else:
        part = range(max(size - int(last or 0), 0), size)
    if not part:
        raise BadRange
    return part
