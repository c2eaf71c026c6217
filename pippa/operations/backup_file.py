"""The backup format: a zip of a snapshot, the attachments, the secret key and a manifest of hashes."""

import errno
import hashlib
import json
import re
import shutil
import zlib
from datetime import datetime
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from django.template.defaultfilters import filesizeformat

from pippa.base import zips
from pippa.errors import Refusal

VERSION = 1
MANIFEST = "pippa-backup.json"
DATABASE = "pippa.sqlite3"
SECRET_KEY = "secret-key"
FILES = "files"

_MEMBER = re.compile(rf"{re.escape(DATABASE)}|{SECRET_KEY}|{FILES}/[0-9a-f]{{32}}(\.\w+)?")
_MANIFEST_BYTES = 256 * 1024 * 1024
_CHUNK_BYTES = 1024 * 1024
# What zipfile raises depends on where the damage is.
_CORRUPTION_ERRORS = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


class Writer:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self.hashes: dict[str, str] = {}

    def add(self, name: str, path: Path) -> None:
        # Attachments are mostly photos and PDFs, which are compressed already.
        self._archive.compression = ZIP_DEFLATED if name == DATABASE else ZIP_STORED
        with path.open("rb") as source, self._archive.open(name, "w", force_zip64=True) as member:
            self.hashes[name] = _copy_and_hash(source, member)

    def finish(self, created_at: datetime) -> None:
        manifest = {"version": VERSION, "created_at": created_at.isoformat(), "sha256": self.hashes}
        self._archive.writestr(MANIFEST, json.dumps(manifest, indent=1), ZIP_DEFLATED)


def is_backup(path: Path) -> bool:
    try:
        with path.open("rb") as file, zips.open_whole(file) as archive:
            return MANIFEST in archive.namelist()
    except _CORRUPTION_ERRORS:
        return False


def unpack(path: Path, folder: Path) -> None:
    """Extract a backup as a data folder, or refuse it if any hash is wrong."""
    try:
        with path.open("rb") as file, _opened(file) as archive:
            hashes = _hashes(archive)
            _check_free_space(sum(archive.getinfo(name).file_size for name in hashes), folder)
            (folder / FILES).mkdir()
            for name, expected in hashes.items():
                with archive.open(name) as member, (folder / name).open("wb") as target:
                    if _copy_and_hash(member, target) != expected:
                        raise BadZipFile(f"{name} has changed")
    except _CORRUPTION_ERRORS as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise Refusal("damaged_backup", f"{path} is damaged: {error}. Try another backup.") from None


def _opened(file: IO[bytes]) -> ZipFile:
    try:
        return zips.open_whole(file)
    except _CORRUPTION_ERRORS:
        message = f"{file.name} is not a Pippa backup, or it is corrupt or cut short."
        raise Refusal("not_a_backup", message) from None


def _hashes(archive: ZipFile) -> dict[str, str]:
    if "log.jsonl" in archive.namelist():
        raise Refusal("not_a_backup", "That is an export, not a backup. `pippa import` takes it.")
    if MANIFEST not in archive.namelist():
        raise Refusal("not_a_backup", f"{archive.filename} is not a Pippa backup.")
    with archive.open(MANIFEST) as member:
        manifest = json.loads(member.read(_MANIFEST_BYTES))
    match manifest:
        case {"version": int(version)} if version > VERSION:
            raise Refusal("newer_backup", "A newer Pippa made that backup. Upgrade, then restore.")
        case {"sha256": dict(hashes)} if DATABASE in hashes and all(map(_MEMBER.fullmatch, hashes)):
            return hashes
    raise BadZipFile("its manifest makes no sense")


def _check_free_space(needed: int, folder: Path) -> None:
    if needed > shutil.disk_usage(folder).free:
        size = filesizeformat(needed)
        raise Refusal("disk_full", f"Unpacking that backup takes {size}. Free some space in {folder.parent}.")


def _copy_and_hash(source: IO[bytes], target: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := source.read(_CHUNK_BYTES):
        digest.update(chunk)
        target.write(chunk)
    return digest.hexdigest()
