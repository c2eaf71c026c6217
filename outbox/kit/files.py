"""Store the outbox's own copies of attachments, in `files/`."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from outbox.kit.disk import Disk
from outbox.kit.errors import Damage, Invalid, TooLarge
from outbox.kit.item import ATTACHMENT_BYTES, MEGABYTE, Attachment, storable

File = Path | str | tuple[str, bytes]
"""A file's path, or its name and its bytes."""


@dataclass(frozen=True)
class VoiceNote:
    """A recording of the person speaking to Pippa. Its transcript counts as their own words."""

    file: File


Source = File | VoiceNote


class Files:
    def __init__(self, path: Path, disk: Disk) -> None:
        self.path = path
        self._disk = disk

    def names(self) -> set[str]:
        """List the kit's files, so a file manager's dotfiles are neither swept nor taken for damage."""
        return {name for name in self._disk.names(self.path) if not name.startswith(".")}

    def copy_in(self, sources: Sequence[Source], request_id: str) -> tuple[Attachment, ...]:
        """Copy and sync. Nothing refers to the copies yet, so a crash leaves only orphans."""
        if not sources:
            return ()
        self._disk.make_folder(self.path)
        # A process killed earlier may have made this folder, or `turns.json`, without syncing.
        self._disk.sync_folder(self.path.parent)
        copies = tuple(self._copy(source, request_id, place) for place, source in enumerate(sources))
        self._disk.sync_folder(self.path)
        return copies

    def read(self, attachment: Attachment) -> bytes:
        try:
            content = self._disk.read(self.path / attachment.file)
        except FileNotFoundError:
            raise Damage("missing_file") from None
        if hashlib.sha256(content).hexdigest() != attachment.sha256:
            raise Damage("bad_file")
        return content

    def remove(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            self._disk.remove(self.path / name)

    def _copy(self, source: Source, request_id: str, place: int) -> Attachment:
        if isinstance(source, VoiceNote):
            return replace(self._copy(source.file, request_id, place), voice_note=True)
        name, chunks = (source[0], [source[1]]) if isinstance(source, tuple) else _opened(Path(source))
        file_name, digest, size = uuid.uuid4().hex, hashlib.sha256(), 0
        with self._disk.create(self.path / file_name) as file:
            for chunk in chunks:
                size += len(chunk)
                if size > ATTACHMENT_BYTES:
                    raise TooLarge(f"An attachment can be 50 MB at most, and {storable(name)} is larger.")
                digest.update(chunk)
                file.write(chunk)
            self._disk.sync(file)
        sha256 = digest.hexdigest()
        return Attachment(attachment_id(request_id, place, sha256), storable(name), size, sha256, file_name)


def attachment_id(request_id: str, place: int, sha256: str) -> str:
    """Derive the id, so that a request enqueued again after its delivery is still the same request."""
    return str(uuid.uuid5(uuid.UUID(request_id), f"{place}:{sha256}"))


def _opened(path: Path) -> tuple[str, Iterable[bytes]]:
    def chunks() -> Iterator[bytes]:
        try:
            with path.open("rb") as file:
                while chunk := file.read(MEGABYTE):
                    yield chunk
        except OSError as error:
            raise Invalid(f"Cannot read {storable(str(path))}: {error.strerror}.") from error

    return path.name, chunks()
