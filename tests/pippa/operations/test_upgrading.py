"""A later Pippa is played by today's with one more migration, which changes both a table and its rows."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.environment import ROOT

pytestmark = [pytest.mark.any_database, pytest.mark.xdist_group("installations")]

NEXT_MIGRATION = """
from django.db import migrations, models

def shout(apps, schema_editor):
    {body}

class Migration(migrations.Migration):
    dependencies = [("conversations", {latest!r})]
    operations = [
        migrations.AddField("conversation", "mood", models.TextField(null=True)),
        migrations.RunPython(shout),
    ]
"""
SHOUT = 'apps.get_model("conversations", "Conversation").objects.filter(title="Diary").update(title="DIARY")'

# The commands always use pippa.settings, so the later migrations are slipped in from outside.
SITE = """
from django.conf import global_settings
global_settings.MIGRATION_MODULES = {"conversations": "later_migrations"}
"""


@pytest.fixture
def later(tmp_path):
    """`later()`: the environment in which `pippa` is that later version."""

    def environment(body=SHOUT):
        package = shutil.copytree(ROOT / "conversations" / "migrations", tmp_path / "later_migrations")
        latest = max(package.glob("[0-9]*.py")).stem
        (package / "9999_next.py").write_text(NEXT_MIGRATION.format(latest=latest, body=body))
        (tmp_path / "sitecustomize.py").write_text(SITE)
        return {"PYTHONPATH": str(tmp_path)}

    return environment


@pytest.fixture
def engine(used_engine, empty_engine):
    engine = empty_engine()
    engine.copy_from(used_engine.engine)
    return engine


def diary_in(database):
    with closing(sqlite3.connect(database)) as connection:
        [(title,)] = connection.execute(
            "SELECT title FROM conversations_conversation WHERE title LIKE 'diary'"
        )
        return title


def copies(engine):
    return list(engine.data_dir.glob("before-migration-*"))


ANY_COMMAND = ("token", "owner", "--device", "Script")


def test_a_copy_is_kept_before_a_migration_and_is_the_way_back(engine, later):
    database, version = engine.data_dir / "pippa.sqlite3", later()
    together = [engine.spawn(*ANY_COMMAND, **version) for _ in range(2)]
    assert [process.wait(120) for process in together] == [0, 0]
    [copy] = copies(engine)
    assert str(copy) in engine.output
    assert (diary_in(copy), diary_in(database)) == ("Diary", "DIARY")

    refused = engine.pippa("serve", "--port", "0", check=False)
    assert (refused.returncode, "newer Pippa" in refused.stderr) == (1, True)

    assert "missing" not in engine.pippa("restore", copy).stderr
    assert diary_in(database) == "Diary"
    [newer] = engine.data_dir.glob("before-restore-*/pippa.sqlite3")
    assert diary_in(newer) == "DIARY"


def test_nothing_is_copied_when_nothing_is_migrated(used_engine, sqlite_template):
    assert copies(used_engine.engine) == copies(sqlite_template) == []


def test_a_migration_that_fails_loses_nothing_and_leaves_no_copy_to_pile_up(engine, later):
    done = engine.pippa(*ANY_COMMAND, check=False, env=later(f"{SHOUT}; raise ValueError"))
    assert done.returncode == 1
    assert (diary_in(engine.data_dir / "pippa.sqlite3"), copies(engine)) == ("Diary", [])


def test_a_later_version_restores_an_older_backup_and_migrates_its_rows(used_engine, empty_engine, later):
    engine = empty_engine(**later())
    engine.pippa("restore", used_engine.backup)
    assert diary_in(engine.data_dir / "pippa.sqlite3") == "DIARY"


@pytest.mark.parametrize("on_postgresql", [False, True], ids=["sqlite", "postgresql"])
def test_a_later_version_backs_up_the_old_database_without_migrating_it(new_engine, later, on_postgresql):
    engine = new_engine(on_postgresql=on_postgresql)
    engine.pippa("backup", "backup.zip", env=later())
    engine.pippa("restore", "backup.zip")
    assert [path.suffix for path in engine.data_dir.glob("before-*")] == [".zip"]
