"""Every I/O step fails, is killed and loses power; then every step of the recovery does."""

import inspect
import re
import textwrap
from contextlib import suppress
from dataclasses import replace

import pytest

from outbox.kit import Store, draining
from outbox.kit.disk import Disk
from outbox.kit.errors import NotHeld, Unavailable
from outbox.kit.files import Files
from outbox.kit.folder import Folder
from outbox.kit.seal import Seals
from tests.outbox.kit.crash_explorer import MORE_TEXT, PHOTO, TEXT, World, damage, explore
from tests.outbox.kit.simulated_disk import SimulatedDisk

pytestmark = [pytest.mark.any_database, pytest.mark.slow]


def holding(*request_ids):
    world = World()
    world.drain()
    for request_id in request_ids:
        world.enqueue(request_id)
    return replace(world, disk=SimulatedDisk(world.disk.tree()))


def first_enqueue():
    return World(), lambda world: world.enqueue(PHOTO)


def later_enqueue():
    return holding(PHOTO), lambda world: world.enqueue(TEXT)


def drain_and_retire():
    return holding(PHOTO, TEXT), World.drain


def discard():
    def work(world):
        world.accepted -= {PHOTO}
        with suppress(NotHeld):
            world.launch().discard(PHOTO)
            world.withdrawn |= {PHOTO}

    return holding(PHOTO, TEXT), work


def sweep():
    world = holding(PHOTO)
    orphans = {(("outbox", "files", name), b"left by a crash") for name in ("0", "f" * 32)}
    return replace(
        world, disk=SimulatedDisk(world.disk.tree() | orphans)
    ), lambda world: world.launch().sweep()


def seal_and_reset():
    def work(world):
        store = world.launch()
        if seal := store.status().seal:
            store.reset(seal.id)
        world.enqueue(TEXT)

    return damage(holding(PHOTO)), work


@pytest.mark.parametrize(
    "case", [first_enqueue, later_enqueue, drain_and_retire, discard, sweep, seal_and_reset]
)
def test_no_interruption_loses_a_message_doubles_one_or_seals_the_store(case):
    assert explore(*case()) > 10


def test_nor_does_any_interruption_of_a_batch(monkeypatch):
    monkeypatch.setattr(draining, "BACKLOG_ITEMS", 2)
    assert explore(holding(TEXT, MORE_TEXT), World.drain) > 10


def mutate(monkeypatch, owner, method, pattern, replacement, occurrence=0):
    """Rewrite one place in a method of the kit, for the length of a test."""
    function = getattr(owner, method)
    source = textwrap.dedent(inspect.getsource(function))
    found = list(re.finditer(pattern, source))[occurrence]
    made = {}
    exec(
        source[: found.start()] + found.expand(replacement) + source[found.end() :],
        function.__globals__,
        made,
    )
    monkeypatch.setattr(owner, method, made[method])


@pytest.mark.parametrize("case", [drain_and_retire, discard])
def test_swapping_the_two_deletes_is_caught(monkeypatch, case):
    explore(*case(), failing=False)  # The kit passes as it is, so the failure below is the change's.
    mutate(monkeypatch, Store, "_retire", r"(?s)(    self.folder.save.*?\n)(.*)(    return)", r"\2\1\3")
    with pytest.raises(AssertionError, match="a file is missing"):
        explore(*case(), failing=False)


SYNC = r"[\w.]+\.(sync|sync_folder)\(.*\)"
SAVE_AGAIN = r"self\.folder\.save\(document\)"
SYNCS = [
    (Disk, "replace", SYNC, 0, later_enqueue),
    (Disk, "replace", SYNC, 1, later_enqueue),
    (Folder, "_start", SYNC, 0, first_enqueue),
    (Files, "copy_in", SYNC, 0, first_enqueue),
    (Files, "copy_in", SYNC, 1, first_enqueue),
    (Files, "_copy", SYNC, 0, first_enqueue),
    (Seals, "_finish_reset", SYNC, 0, seal_and_reset),
    (Seals, "_finish_reset", SYNC, 1, seal_and_reset),
    (Seals, "_finish_reset", SYNC, 2, seal_and_reset),
    (Store, "enqueue", SAVE_AGAIN, 0, later_enqueue),
    (Store, "sweep", SAVE_AGAIN, 0, discard),
]


@pytest.mark.parametrize(
    ("owner", "method", "pattern", "occurrence", "case"), SYNCS, ids=[f"{row[1]}-{row[3]}" for row in SYNCS]
)
def test_removing_any_one_sync_is_caught(monkeypatch, owner, method, pattern, occurrence, case):
    world, work = case()
    mutate(monkeypatch, owner, method, pattern, "pass", occurrence)
    with pytest.raises(AssertionError, match=r"is lost|is missing|is torn|is sealed|not in one piece"):
        explore(world, work, failing=False)


def test_not_asking_first_is_caught(monkeypatch):
    explore(*drain_and_retire(), failing=False)  # The kit passes as it is.
    mutate(monkeypatch, Store, "recover", r"state=State.QUEUED", "state=State.QUEUED, may_have_gone=False")
    with pytest.raises(AssertionError, match="arrived twice"):
        explore(*drain_and_retire(), failing=False)


def test_a_disk_that_stays_full_is_a_clear_error_and_changes_nothing():
    world = holding(TEXT)
    before = world.disk.tree()

    def full(file):
        raise OSError(28, "No space left on device")

    world.disk.sync = full
    with pytest.raises(Unavailable, match="The disk is full"):
        world.enqueue(PHOTO)
    assert world.disk.tree() == before
    assert [item.text for item in world.launch().items()] == ["only text"]
