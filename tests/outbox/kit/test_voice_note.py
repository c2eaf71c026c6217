"""Voice notes in `turns.json`, whose version 3 they are."""

import json
import shutil
from pathlib import Path

import pytest

from outbox.kit import State, Store, VoiceNote
from outbox.kit.item import Problem

STORES = Path(__file__).parents[1] / "stores"


def opened(version, tmp_path):
    return Store(shutil.copytree(STORES / f"version-{version}", tmp_path / "outbox"), "fixture-token")


def test_a_store_is_version_3_only_while_it_needs_to_be(tmp_path):
    store, document = opened(2, tmp_path), tmp_path / "outbox/turns.json"
    before = document.read_bytes()
    item = store.enqueue("", attachments=[VoiceNote(("note.ogg", b"OggS"))])
    assert json.loads(document.read_bytes())["version"] == 3
    store.discard(item.request_id)
    assert document.read_bytes() == before


@pytest.mark.parametrize(("remedy", "arguments"), [("retry", []), ("edit", ["Listen."]), ("send_as_new", [])])
def test_the_mark_of_a_store_written_by_version_3_survives_each_remedy(tmp_path, remedy, arguments):
    store = opened(3, tmp_path)
    refused = store.update(store.items()[0].request_id, state=State.FAILED, problem=Problem("invalid", "No."))
    remedied = getattr(store, remedy)(refused.request_id, *arguments)
    assert [each.voice_note for each in remedied.attachments] == [False, True]
