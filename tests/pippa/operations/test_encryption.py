"""Encrypted backups are read by the real `age`, and what it encrypts is restored."""

import io
import shutil
import subprocess
from zipfile import ZipFile

import pytest

from pippa.errors import Refusal
from pippa.operations import backup, backup_file, encryption

pytestmark = [
    pytest.mark.any_database,
    pytest.mark.skipif(not shutil.which("age"), reason="Install age to run this."),
]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, check=True, **options).stdout


def new_key(path):
    run("age-keygen", "--output", path)
    return run("age-keygen", "-y", path).decode()


@pytest.fixture
def key(tmp_path):
    return tmp_path / "key.txt", new_key(tmp_path / "key.txt")


@pytest.mark.slow
def test_age_opens_a_backup_with_either_key(transactional_db, settings, key, tmp_path):
    (settings.PIPPA_DATA_DIR / "secret-key").write_text("what signs logins")
    (tmp_path / "out").mkdir()
    encrypted, second = tmp_path / "out" / "pippa.zip.age", tmp_path / "second.txt"
    encrypted.write_bytes(run("age", "--recipient", key[1].strip(), input=b"An older backup"))
    backup.back_up(encrypted, [key[1], new_key(second)])

    assert list(encrypted.parent.iterdir()) == [encrypted]
    assert b"what signs logins" not in encrypted.read_bytes()
    for secret in (key[0], second):
        with ZipFile(io.BytesIO(run("age", "--decrypt", "--identity", secret, encrypted))) as archive:
            assert (archive.testzip(), archive.read(backup_file.SECRET_KEY)) == (None, b"what signs logins")
    with pytest.raises(Refusal, match="of this kind"):
        backup.back_up(encrypted)


@pytest.mark.parametrize("options", [(), ("--armor",)])
@pytest.mark.parametrize("saved", [bytes, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")])
def test_what_age_encrypted_is_decrypted(key, tmp_path, options, saved):
    content, encrypted = bytes(range(256)) * 1000, tmp_path / "encrypted"
    encrypted.write_bytes(run("age", "--recipient", key[1].strip(), *options, input=content))
    key[0].write_bytes(saved(key[0].read_bytes()))
    assert encryption.is_encrypted(encrypted)
    encryption.decrypt(encrypted, tmp_path / "plain", key[0])
    assert (tmp_path / "plain").read_bytes() == content


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (lambda file, key: file.write_bytes(file.read_bytes()[:-40]), "damaged_backup"),
        (lambda file, key: file.write_bytes(file.read_bytes()[:70_000] + bytes(70_000)), "damaged_backup"),
        (lambda file, key: file.write_bytes(file.read_bytes()[:40]), "damaged_backup"),
        (lambda file, key: (key.unlink(), new_key(key)), "wrong_identity"),
        (lambda file, key: key.write_bytes(run("age-keygen", "-y", key)), "bad_identity"),
        (lambda file, key: key.write_text("# nothing"), "bad_identity"),
    ],
)
def test_a_backup_that_cannot_be_decrypted_says_why(key, tmp_path, fault, code):
    encrypted = tmp_path / "encrypted"
    encrypted.write_bytes(run("age", "--recipient", key[1].strip(), input=bytes(200_000)))
    fault(encrypted, key[0])
    with pytest.raises(Refusal) as refused:
        encryption.decrypt(encrypted, tmp_path / "plain", key[0])
    assert refused.value.code == code


def test_a_secret_key_given_as_the_recipient_is_not_repeated(key):
    with pytest.raises(Refusal, match="not a public key") as refused:
        encryption.recipients([key[0].read_text().splitlines()[-1]])
    assert "AGE-SECRET-KEY" not in str(refused.value)


def test_a_full_disk_is_named_and_nothing_hangs(key):
    class Full(io.BytesIO):
        def write(self, content):
            if self.tell() > 100_000:
                raise OSError(28, "No space left on device")
            return super().write(content)

    with (
        pytest.raises((OSError, Refusal), match="No space"),
        encryption.encrypting(Full(), [key[1]]) as stream,
    ):
        stream.write(bytes(2_000_000))
