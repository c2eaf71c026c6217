"""What each release stored must open whole in this one. `make.py` adds to these fixtures."""

import json
import shutil
from contextlib import closing

import pytest

from tests.formats.belongings import belongings_of
from tests.formats.make import FIXTURES
from tests.support.engine import OWNER, Engine
from tests.support.installation import conversations_of
from tests.support.model_server import ModelServer

pytestmark = [pytest.mark.any_database, pytest.mark.slow]


def as_known(seen, known):
    """`seen` without the fields that later releases have added."""
    if isinstance(known, dict):
        return {name: as_known(seen[name], value) for name, value in known.items()}
    if isinstance(known, list):
        return [as_known(*pair) for pair in zip(seen, known, strict=True)]
    return seen


@pytest.mark.parametrize("kept_as", ["data-folder.zip", "backup.zip"])
@pytest.mark.parametrize("release", sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
def test_what_a_release_stored_opens_whole_and_goes_on(release, kept_as, tmp_path):
    known = json.loads((release / "known.json").read_text())
    with ModelServer() as model, closing(Engine(tmp_path, model)) as engine:
        if kept_as == "backup.zip":
            engine.pippa("restore", release / kept_as)
        else:
            shutil.unpack_archive(release / kept_as, engine.data_dir)
        engine.tokens[OWNER] = known["token"]
        owner = engine.start().owner

        seen = belongings_of(owner)
        for kind in seen.keys() & known.keys():
            assert as_known(seen[kind], known[kind]) == known[kind]
        assert owner.http.post("/api/conversations", json={"id": known["deleted"]}).status_code == 410
        found = owner.call("GET", "/api/search?q=결제")["results"][0]
        assert owner.ask(found["conversation_id"], "Where is my passport?")["status"] == "answered"
        assert "zither case" in model.calls[-1].prompt

        turns = [turn for each in known["conversations"] for turn in each["turns"]]
        told, _its_copy = (turn for turn in turns if "zither case" in turn["text"])
        owner.http.delete(f"/api/turns/{told['request_id']}").raise_for_status()
        assert "zither case" not in str(conversations_of(owner))
