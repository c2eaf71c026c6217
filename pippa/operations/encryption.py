"""Encrypt and decrypt backups in the age format."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pippa.errors import Refusal

_SIGNATURES = (b"age-encryption.org/", b"-----BEGIN AGE ENCRYPTED FILE-----")
_KEY_FILE_BYTES = 1024 * 1024


def is_encrypted(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(64).startswith(_SIGNATURES)


def recipients(public_keys: Sequence[str]) -> list[Any]:
    """Parse age and SSH public keys. A refusal never quotes one, since it may be a secret key by mistake."""
    import pyrage

    try:
        return [
            (pyrage.ssh if key.startswith("ssh-") else pyrage.x25519).Recipient.from_str(key)
            for key in map(str.strip, public_keys)
        ]
    except pyrage.RecipientError:
        raise Refusal(
            "bad_recipient",
            "A recipient is not a public key. It begins with age1, as `age-keygen` prints it, or with ssh-.",
        ) from None


@contextmanager
def encrypting(target: IO[bytes], public_keys: Sequence[str]) -> Iterator[IO[bytes]]:
    """Yield a stream whose bytes reach `target` encrypted, without being stored on the way."""
    import pyrage

    parsed = recipients(public_keys)
    read_end, write_end = os.pipe()

    def encrypt() -> None:
        with os.fdopen(read_end, "rb") as plain:
            pyrage.encrypt_io(plain, target, parsed)

    with ThreadPoolExecutor(1, "encrypt") as thread:
        encrypted = thread.submit(encrypt)
        # A broken pipe means that encrypting failed, and its error says why.
        with suppress(BrokenPipeError), os.fdopen(write_end, "wb") as plain:
            yield plain
        try:
            encrypted.result()
        except pyrage.EncryptError as error:
            raise Refusal("not_encrypted", f"Encrypting failed: {error}.") from None


def decrypt(source: Path, target: Path, key_file: Path) -> None:
    import pyrage

    identities = _identities(key_file)
    try:
        with source.open("rb") as encrypted, target.open("wb") as plain:
            pyrage.decrypt_io(encrypted, plain, identities)
    except pyrage.DecryptError as error:
        if "No matching keys" in str(error):
            raise Refusal(
                "wrong_identity", f"{source} was encrypted for another key than {key_file}."
            ) from None
        raise Refusal(
            "damaged_backup", f"{source} cannot be decrypted: {error}. Try another backup."
        ) from None
    except OSError as error:
        # The library reports a changed or missing byte as an error of input, with no number.
        if error.errno:
            raise
        raise Refusal(
            "damaged_backup", f"{source} cannot be decrypted: {error}. Try another backup."
        ) from None


def _identities(key_file: Path) -> list[Any]:
    import pyrage

    with key_file.open("rb") as file:
        content = file.read(_KEY_FILE_BYTES)
    with suppress(pyrage.IdentityError):
        if b"PRIVATE KEY-----" in content:
            return [pyrage.ssh.Identity.from_buffer(content)]
        lines = map(str.strip, content.decode("utf-8-sig", "replace").splitlines())
        if keys := [line for line in lines if line and not line.startswith("#")]:
            return [pyrage.x25519.Identity.from_str(key) for key in keys]
    raise Refusal(
        "bad_identity",
        f"{key_file} is not a secret key as `age-keygen` or `ssh-keygen` writes it, without a passphrase. "
        "For a key with a passphrase, run `age --decrypt` on the backup first.",
    )
