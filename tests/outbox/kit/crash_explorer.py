"""Interrupting a piece of work in every way at every step, then its recovery too, and judging what is left.

A crash is a copy of the world taken between two steps, so no clean-up code runs after it. Worlds that are
alike are followed once, which is what lets the search be exhaustive.
"""

import errno
import hashlib
import json
import random
import uuid
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from unittest import mock

from outbox.kit import Failure, Outcome, Store, drain
from outbox.kit.document import Identity
from outbox.kit.errors import Unavailable
from tests.outbox.kit.simulated_disk import SimulatedDisk

CONVERSATION = str(uuid.UUID(int=100))
MESSAGES = {
    str(uuid.UUID(int=1)): ("a photo", [("photo.jpg", b"pixels"), ("notes.txt", b"words")]),
    str(uuid.UUID(int=2)): ("only text", []),
    str(uuid.UUID(int=3)): ("more text", []),
}
PHOTO, TEXT, MORE_TEXT = MESSAGES


@dataclass
class World:
    """A disk, what the person has been told, and an engine that would take the same turn twice."""

    disk: SimulatedDisk = field(default_factory=SimulatedDisk)
    accepted: frozenset = frozenset()
    withdrawn: frozenset = frozenset()
    """The person was told that these were not stored, or that they were discarded."""
    tried: frozenset = frozenset()
    damaged: frozenset = frozenset()
    """What the store held when a test damaged it."""
    uploads: frozenset = frozenset()
    arrived: tuple = ()

    def launch(self):
        return Store("/outbox", "token", disk=self.disk, clock=lambda: 0)

    def told(self):
        return self.accepted, self.withdrawn, self.tried, self.uploads, self.arrived

    def enqueue(self, request_id):
        text, files = MESSAGES[request_id]
        store = self.launch()
        # After a first try that ended in a crash, the person cannot know, whatever a second says.
        new, self.tried = request_id not in self.tried, self.tried | {request_id}
        self.withdrawn -= {request_id}
        if request_id in self.arrived:
            return
        try:
            store.enqueue(text, conversation_id=CONVERSATION, attachments=files, request_id=request_id)
        except Unavailable:
            self.withdrawn |= {request_id} if new else set()
            raise
        self.accepted |= {request_id}
        self.disk.after_change()

    def drain(self):
        return drain(self.launch(), self)

    # The engine

    def identify(self, patience):
        return Identity("engine", "account", "epoch")

    def report(self, health):
        return None

    def create(self, conversation_id, starts):
        pass

    def upload(self, attachment, content):
        self.uploads |= {(attachment.id, hashlib.sha256(content).hexdigest())}

    def submit(self, item):
        text, files = MESSAGES[item.request_id]
        assert item.text == text
        uploaded = [dict(self.uploads)[each.id] for each in item.attachments]
        assert uploaded == [hashlib.sha256(content).hexdigest() for _, content in files]
        self.arrived += (item.request_id,)
        self.disk.after_change()
        return self.turn(item.request_id)

    def submit_batch(self, items):
        self.arrived += tuple(item.request_id for item in items)
        self.disk.after_change()
        return [self.turn(item.request_id) for item in items]

    def turn(self, request_id):
        if request_id not in self.arrived:
            raise Failure("", status=404, code="turn_not_found")
        text, files = MESSAGES[request_id]
        ids = {sha256: attachment_id for attachment_id, sha256 in self.uploads}
        digests = [hashlib.sha256(content).hexdigest() for _, content in files]
        enclosed = [{"id": ids[digest], "sha256": digest} for digest in digests]
        return {
            "request_id": request_id,
            "conversation_id": CONVERSATION,
            "text": text,
            "attachments": enclosed,
        }


def interruptions(world, work, seed, *, failing=True):
    """Every world that `work` can leave behind: killed, cut off from power, or after an I/O error."""
    moments = {}
    steps = _run(world, work, seed, moments)
    for failing_step in range(steps if failing else 0):
        _run(world, work, seed, moments, failing_step)
    return moments


def _run(world, work, seed, moments, failing_step=None):
    world, steps, chance = replace(world, disk=world.disk.after_kill()), count(), random.Random(seed)

    def remember():
        key = world.disk.fingerprint(), world.told()
        if key not in moments:
            moments[key] = replace(world, disk=world.disk.after_kill())

    def seeded_id():
        return uuid.UUID(int=chance.getrandbits(128))

    def before_step():
        if next(steps) == failing_step:
            world.disk.after_change = remember
            raise OSError(errno.ENOSPC if failing_step % 2 else errno.EIO, "Injected")

    world.disk.before_step = before_step
    if failing_step is None:
        world.disk.after_change = remember
    with mock.patch("uuid.uuid4", seeded_id), suppress(Unavailable):
        work(world)
    remember()
    return next(steps)


def aftermaths(moments, seen):
    """Each moment as a kill leaves it and as every power cut does, but for those in `seen`."""
    for world in moments.values():
        cuts = world.disk.power_cuts()
        for tree, fates in [(world.disk.tree(), cuts), *((cut, {cut}) for cut in sorted(cuts, key=_order))]:
            key = _essence(tree), frozenset(map(_essence, fates)), world.told()
            if key not in seen:
                seen.add(key)
                yield world if fates is cuts else replace(world, disk=SimulatedDisk(tree))


def _order(tree):
    return sorted((parts, content or b"") for parts, content in tree)


def _essence(tree):
    """A draft is only ever overwritten, so what it holds cannot matter."""
    return frozenset((parts, content) for parts, content in tree if not parts[-1].endswith(".draft"))


def explore(world, work, *, failing=True):
    """Judge all that can follow from `work` and from doing it again as recovery. Returns how many worlds."""

    def recovery(world):
        work(world)
        world.drain()

    seen = set()
    first = list(aftermaths(interruptions(world, work, 1, failing=failing), seen))
    for each in first:
        judge(each)
    for each in first:
        for second in aftermaths(interruptions(each, recovery, 2, failing=failing), seen):
            judge(second)
    return len(seen)


def judge(world):
    world = replace(world, disk=world.disk.after_kill())
    if world.damaged:
        _every_damaged_byte_is_kept(world)
    _no_record_lacks_its_file(world)
    drained = world.drain()
    assert drained.outcome is Outcome.DONE, "the store is sealed"
    assert world.accepted <= set(world.arrived), "an accepted message is lost"
    assert len(set(world.arrived)) == len(world.arrived), "a message arrived twice"
    assert list(world.arrived) == sorted(world.arrived), "a message overtook another"
    assert not world.withdrawn & set(world.arrived), "a message went that the person thinks did not"
    assert not _under(world, "outbox", "files"), "an orphan outlived the sweep"


def _no_record_lacks_its_file(world):
    held = _under(world, "outbox")
    if ("turns.json",) in held:
        assert held["turns.json",].endswith(b"]}\n"), "the document is torn"
        for item in json.loads(held["turns.json",])["items"]:
            for attachment in item["attachments"]:
                assert len(held.get(("files", attachment["file"]), b"")) == attachment["size"], (
                    "a file is missing"
                )


def _every_damaged_byte_is_kept(world):
    store = world.launch()
    if seal := store.status().seal:
        store.reset(seal.id)
    copies = {parts[0] for parts in _under(world, "outbox") if parts[0].startswith("damaged-")}
    assert len(copies) == 1, "the damaged store is not in one piece"
    assert world.damaged <= _under(world, "outbox", *copies).items(), "a damaged byte is lost"
    assert store.status().reset_notice, "nobody is told of the reset"


def _under(world, *folder):
    inside = (
        (parts[len(folder) :], each) for parts, each in world.disk.tree() if parts[: len(folder)] == folder
    )
    return {parts: content for parts, content in inside if content is not None}


def damage(world):
    """Cut `turns.json` short. What the store held is no longer promised to anyone, only kept."""
    tree = dict(world.disk.tree())
    tree["outbox", "turns.json"] = tree["outbox", "turns.json"][:-40]
    world = World(SimulatedDisk(tree.items()))
    return replace(world, damaged=frozenset(_under(world, "outbox").items()))
