"""Freezes today's formats as a fixture: `python -m tests.formats.make NAME`.

Run it for every release that adds a migration. The folders that are already here never change.
"""

import json
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.formats.belongings import add_belongings, belongings_of
from tests.support.engine import OWNER, Engine
from tests.support.installation import use_every_feature
from tests.support.model_server import ModelServer

FIXTURES = Path(__file__).parent / "engines"
ONE_ACCOUNT = (
    f"from pippa.accounts.models import Account; Account.objects.exclude(username={OWNER!r}).delete()"
)


def make(target):
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer() as model,
        closing(Engine(scratch, model, PIPPA_CONTEXT_TOKENS=2048)) as engine,
    ):
        engine.populate().shell(ONE_ACCOUNT)
        owner = engine.start().owner
        deleted = use_every_feature(engine, owner)
        engine.stop()
        engine.start(PIPPA_CONTEXT_TOKENS=32768, PIPPA_SPEECH_MODEL="openai:whisper")
        add_belongings(engine, owner)
        known = {"token": owner.token, "deleted": deleted, **belongings_of(owner)}
        engine.stop()
        # The write-ahead log and the free pages would be most of the fixture.
        engine.shell(
            "from django.db import connection; connection.cursor().execute('VACUUM'); connection.close()"
        )
        target.mkdir(parents=True)
        shutil.make_archive(target / "data-folder", "zip", engine.data_dir)
        engine.pippa("backup", target / "backup.zip")
        engine.pippa("export", OWNER, target / "export.zip")
        for archive in target.glob("*.zip"):
            archive.chmod(0o644)
        (target / "known.json").write_text(json.dumps(known, ensure_ascii=False, indent=1) + "\n")


if __name__ == "__main__":
    make(FIXTURES.resolve() / sys.argv[1])
