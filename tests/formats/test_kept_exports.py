"""What each release exported must import whole. The importer's own tests keep 0.1.0's export."""

import json

import pytest

from tests.formats.make import FIXTURES

pytestmark = pytest.mark.any_database


def summary_of(turn):
    files = [(each["sha256"], each["voice_note"], each["transcript"]) for each in turn["attachments"]]
    steps = [(each["tool"], each["status"]) for each in turn["steps"]]
    return turn["request_id"], turn["text"], turn["answer"], turn["status"], files, steps


def pick(items, *names):
    return {item["id"]: [item[name] for name in names] for item in items}


@pytest.mark.parametrize("export", sorted(FIXTURES.glob("*/export.zip")), ids=lambda path: path.parent.name)
def test_what_a_release_exported_imports_whole(export, run_import, api):
    known = json.loads(export.with_name("known.json").read_text())

    run_import(export.read_bytes())

    for kind, names in {
        "conversations": ("title", "starred", "project_id", "version_of"),
        "projects": ("name", "instructions", "kept_apart"),
        "facts": ("text", "status"),
        "reminders": ("text", "cron", "time_zone", "conversation_id"),
    }.items():
        assert pick(api.get(f"/api/{kind}").json()["results"], *names) == pick(known[kind], *names) != {}
    for conversation in known["conversations"]:
        turns = api.get(f"/api/conversations/{conversation['id']}/turns").json()["results"]
        assert list(map(summary_of, turns)) == list(map(summary_of, conversation["turns"]))
