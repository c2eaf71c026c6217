"""Pick a reader for one file, and print what it read as JSON.

Usage: `python -m conversations.attachments.readers FILE PICTURE`. The bytes decide the kind of file, never
its name. A photo's downsized copy is written to PICTURE.
With `--page` in their place, it reads a web page from standard input, after a line with its content type.
With `--scan FILE NUMBER SIDE PICTURE`, it writes that page of a PDF to PICTURE, SIDE pixels long.
"""

import json
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from pkgutil import resolve_name

from conversations.attachments import readers
from conversations.attachments.readers import Found, Notes, PageNotes, Problem, Unreadable, formats


def read(source: Path, picture: Path) -> Found:
    """Read a file with the reader for its format, or else as a photo, or else as plain text."""
    content, notes = source.read_bytes(), Notes()
    return (
        _read_with(formats.binary_reader, content, notes)
        or _read_with(formats.text_reader, content, notes)
        or _read_photo(content, notes, picture)
        or _read_text(content, notes)
    )


def read_page(content_type: str, content: bytes) -> Found:
    """Read a web page with the reader for its format, or else as HTML or plain text."""
    notes = PageNotes()
    if found := _read_with(formats.binary_reader, content, notes):
        return found
    from conversations.attachments.readers import web_pages

    with readers.parsing():
        return _gather(web_pages.text(content, content_type, notes), notes)


def read_scan(source: Path, number: int, longest_side: int, picture: Path) -> Found:
    """Write a PDF's page as a picture."""
    from conversations.attachments.readers import pdf

    content = source.read_bytes()
    with readers.parsing():
        jpeg = pdf.picture(content, number, longest_side)
    picture.write_bytes(jpeg)
    return {"reading": "picture"}


def _read_with(choose: Callable[[bytes], str | None], content: bytes, notes: Notes) -> Found | None:
    with readers.parsing():
        name = choose(content)
    if name is None:
        return None
    # Loading a library takes longer than reading most files, so a reader is imported only when it is used.
    reader = resolve_name(f"{readers.__name__}.{name}")
    with readers.parsing():
        return _gather(reader(content, notes), notes)


def _read_photo(content: bytes, notes: Notes, picture: Path) -> Found | None:
    # Every picture has a NUL in its header, and a note that begins with "BM" or "GIF89a" has none.
    if b"\0" not in content[:1024]:
        return None
    from conversations.attachments.readers import photos

    with readers.parsing():
        jpeg = photos.for_models(content, notes)
    if jpeg is None:
        return None
    with picture.open("wb") as file:
        file.write(jpeg)
        file.flush()
        os.fsync(file.fileno())
    return {"reading": "picture", "notes": notes}


def _read_text(content: bytes, notes: Notes) -> Found:
    from conversations.attachments.readers import charsets

    with readers.parsing():
        return _gather([charsets.text(content, notes)], notes)


def _gather(pieces: Iterable[str], notes: Notes) -> Found:
    # Stops well before the process would be ended, so that the pages read so far are kept.
    deadline = time.monotonic() + readers.MOST_SECONDS * 2 / 3
    kept, length, problem = [], 0, ""
    for piece in pieces:
        if piece.strip():
            kept.append(piece.strip("\n").rstrip())
            length += len(kept[-1]) + 2
        if length > readers.MOST_CHARACTERS + 2 or time.monotonic() > deadline:
            problem = Problem.PARTLY_READ
            break
    if notes.get("has_more"):
        problem = Problem.PARTLY_READ
    if not kept and notes.get("is_cut_short"):
        raise Unreadable(Problem.DAMAGED)
    if not kept:
        raise Unreadable(Problem.TOO_HEAVY if problem else Problem.EMPTY, notes)
    return {
        "reading": "document",
        "text": "\n\n".join(kept)[: readers.MOST_CHARACTERS],
        "problem": problem,
        "notes": notes,
    }


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (readers.MOST_SECONDS,) * 2)
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (readers.MOST_MEMORY_BYTES,) * 2)
    try:
        if sys.argv[1] == "--page":
            found = read_page(sys.stdin.buffer.readline().decode().strip(), sys.stdin.buffer.read())
        elif sys.argv[1] == "--scan":
            found = read_scan(Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]), Path(sys.argv[5]))
        else:
            found = read(*map(Path, sys.argv[1:]))
    except Unreadable as unreadable:
        found = {"reading": "unreadable", "problem": unreadable.problem, "notes": unreadable.notes}
    print(json.dumps(found))


if __name__ == "__main__":
    main()
