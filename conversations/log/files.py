"""Store attachments' bytes on disk, under random file names."""

import hashlib
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from conversations import limits
from pippa.base import durable
from pippa.errors import TooLarge


@dataclass(frozen=True)
class Received:
    key: uuid.UUID
    size: int
    sha256: str


def folder() -> Path:
    return Path(settings.PIPPA_DATA_DIR) / "files"


def path(key: uuid.UUID) -> Path:
    return folder() / key.hex


def picture_path(key: uuid.UUID) -> Path:
    """Return the path of the upright, downsized JPEG made from a photo."""
    return path(key).with_suffix(".jpg")


def samples_path(key: uuid.UUID) -> Path:
    """Return where a recording's decoded sound is, while it is being transcribed."""
    return path(key).with_suffix(".pcm")


def receive(chunks: Iterable[bytes]) -> Received:
    """Write a new file and sync it. Nothing refers to it yet, so a crash leaves only an orphan."""
    key, digest, size = uuid.uuid4(), hashlib.sha256(), 0
    if not folder().exists():
        folder().mkdir(exist_ok=True)
        durable.sync(folder().parent)
    try:
        with path(key).open("xb") as file:
            for chunk in chunks:
                size += len(chunk)
                if size > limits.ATTACHMENT_BYTES:
                    raise TooLarge(_("An attachment can be 50 MB at most."))
                digest.update(chunk)
                file.write(chunk)
        durable.sync(path(key))
        durable.sync(folder())
    except Exception:
        remove(key)
        raise
    return Received(key, size, digest.hexdigest())


def remove(key: uuid.UUID) -> None:
    picture_path(key).unlink(missing_ok=True)
    samples_path(key).unlink(missing_ok=True)
    path(key).unlink(missing_ok=True)


def keys_written_between(start: datetime, end: datetime) -> set[uuid.UUID]:
    ours = folder().glob("[0-9a-f]" * 32 + "*")
    return {
        uuid.UUID(each.name[:32])
        for each in ours
        if start.timestamp() < each.stat().st_mtime < end.timestamp()
    }
