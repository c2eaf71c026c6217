"""A damaged or foreign backup is refused, and changes nothing."""

import hashlib
import json
import random
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from zipfile import ZipFile

import pytest

from pippa.errors import Refusal
from pippa.operations import backup_file, restore
from tests.support import exports

pytestmark = [pytest.mark.any_database, pytest.mark.xdist_group("installations")]


def members_of(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, members):
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def resealed(path, members, version=1):
    """With a manifest that vouches for whatever is inside."""
    members.pop("pippa-backup.json", None)
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    zipped(path, {**members, "pippa-backup.json": json.dumps({"version": version, "sha256": hashes})})


def after(statement, database=None):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(database or b"")
        with closing(sqlite3.connect(file.name)) as connection:
            connection.executescript(statement)
        return Path(file.name).read_bytes()


def changing(statement):
    return lambda path, good: resealed(
        path, {**good, "pippa.sqlite3": after(statement, good["pippa.sqlite3"])}
    )


def a_file_of(members):
    return next(name for name in members if name.startswith("files/"))


def cut_after(last_file):
    """A backup that lacks its end, where this attachment is the last that arrived."""

    def make(path, good):
        resealed(path, {**good, f"files/{'0' * 32}": last_file(good)})
        path.write_bytes(path.read_bytes()[:-100])

    return make


FROM_THE_FUTURE = (
    "INSERT INTO django_migrations (app, name, applied) VALUES ('outbox', '9999_x', '2099-01-01')"
)

BAD = {
    "empty": (lambda path, good: path.touch(), "not a Pippa backup"),
    "text": (lambda path, good: path.write_text("Dear diary"), "not a Pippa backup"),
    "another zip": (lambda path, good: zipped(path, {"photo.jpg": "…"}), "not a Pippa backup"),
    "an export": (lambda path, good: zipped(path, {"log.jsonl": "{}"}), "pippa import"),
    "cut after a Word file": (
        cut_after(lambda good: exports.zipped({"word/document.xml": b""})),
        "cut short",
    ),
    "cut after another backup": (cut_after(exports.zipped), "cut short"),
    "cut after bytes like a zip's end": (cut_after(lambda good: b"PK\5\6" + b"\xee" * 18), "cut short"),
    "another database": (lambda path, good: path.write_bytes(after("CREATE TABLE chat (id)")), "not Pippa's"),
    "half a database": (lambda path, good: path.write_bytes(good["pippa.sqlite3"][:50_000]), "damaged"),
    "a changed file": (lambda path, good: zipped(path, {**good, a_file_of(good): "?"}), "damaged"),
    "a missing file": (
        lambda path, good: zipped(path, {name: good[name] for name in good.keys() - {a_file_of(good)}}),
        "damaged",
    ),
    "a manifest that is a list": (
        lambda path, good: zipped(path, {**good, "pippa-backup.json": "[]"}),
        "damaged",
    ),
    "a name that climbs out": (lambda path, good: resealed(path, {**good, "../stray": b"?"}), "damaged"),
    "turns without a conversation": (changing("DELETE FROM conversations_conversation"), "damaged"),
    "a newer format": (lambda path, good: resealed(path, good, version=2), "newer Pippa"),
    "a newer database": (changing(FROM_THE_FUTURE), "newer Pippa"),
}


@pytest.mark.parametrize("kind", BAD)
def test_it_is_refused_before_anything_live_is_touched(
    used_engine, kind, tmp_path, settings, db, django_assert_num_queries
):
    make, reason = BAD[kind]
    make(tmp_path / "backup", members_of(used_engine.backup))
    with django_assert_num_queries(0), pytest.raises(Refusal, match=reason):
        restore.restore(tmp_path / "backup", pytest.fail)
    assert [path.name for path in settings.PIPPA_DATA_DIR.iterdir()] == ["in-use.lock"]


def test_the_command_says_so_in_a_sentence(used_engine, empty_engine):
    engine = empty_engine()
    engine.copy_from(used_engine.engine)
    before = {path: path.read_bytes() for path in engine.data_dir.rglob("*") if path.is_file()}
    (engine.folder / "half.zip").write_bytes(used_engine.backup.read_bytes()[:-100])
    done = engine.pippa("restore", "half.zip", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert (
        done.stderr
        == "half.zip is not a Pippa backup, or it is corrupt or cut short. Nothing was restored.\n"
    )
    assert {path: path.read_bytes() for path in engine.data_dir.rglob("*") if path.is_file()} == before


def test_a_flipped_bit_is_either_noticed_or_harmless(used_engine, tmp_path):
    whole, good, chance = used_engine.backup.read_bytes(), members_of(used_engine.backup), random.Random(1)
    del good["pippa-backup.json"]
    # The zip's directory is at its end, and is where a flip has the most varied effects.
    for place in [*range(-600, 0), *chance.sample(range(len(whole)), 100)]:
        content = bytearray(whole)
        content[place] ^= 1 << chance.randrange(8)
        (tmp_path / "backup.zip").write_bytes(content)
        with tempfile.TemporaryDirectory(dir=tmp_path) as folder, suppress(Refusal):
            backup_file.unpack(tmp_path / "backup.zip", Path(folder))
            assert {name: Path(folder, name).read_bytes() for name in good} == good
