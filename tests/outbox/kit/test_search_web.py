"""“Search the web” in `turns.json`, whose version 2 it is."""

import json
import shutil
from pathlib import Path

import pytest

from outbox.kit import State, Store
from outbox.kit.item import Problem

STORES = Path(__file__).parents[1] / "stores"


def opened(version, tmp_path):
    return Store(shutil.copytree(STORES / f"version-{version}", tmp_path / "outbox"), "fixture-token")


def test_a_store_written_by_version_2_still_opens(tmp_path):
    items = opened(2, tmp_path).items()
    assert [(item.text, item.search_web) for item in items] == [("오늘 날씨 어때?", True), ("Thanks", False)]


def test_a_store_is_version_2_only_while_it_needs_to_be(tmp_path):
    store, document = opened(1, tmp_path), tmp_path / "outbox/turns.json"
    before = document.read_bytes()
    item = store.enqueue("Will it rain?", search_web=True)
    assert json.loads(document.read_bytes())["version"] == 2
    assert [each.search_web for each in store.items()] == [False, False, False, True]
    store.discard(item.request_id)
    assert document.read_bytes() == before


@pytest.mark.parametrize(("remedy", "arguments"), [("retry", []), ("edit", ["Rain?"]), ("send_as_new", [])])
def test_the_switch_survives_each_remedy(tmp_path, remedy, arguments):
    store = opened(2, tmp_path)
    refused = store.update(store.items()[0].request_id, state=State.FAILED, problem=Problem("invalid", "No."))
    assert getattr(store, remedy)(refused.request_id, *arguments).search_web
