"""Plays outbox/kit/scenarios.json with the Python kit, a real folder and the real engine."""

import errno
import json
import time
import uuid
from contextlib import suppress
from datetime import timedelta
from unittest import mock

import pytest
from django.utils import timezone

from conversations import log
from conversations.log import files
from conversations.log.attachments import sweep_attachments
from conversations.models import Attachment, Turn
from outbox.health import take_report
from outbox.kit import Engine, OutboxError, Store, drain
from outbox.kit.disk import Disk
from outbox.kit.errors import NewerFormat
from outbox.models import Outbox
from pippa.accounts import devices
from pippa.accounts import models as accounts
from pippa.base.text import storable
from tests.outbox.damage import damage, stored_bytes
from tests.outbox.kit.network import Fault, Network


class Crash(BaseException):
    pass


def id_of(label):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, label))


class FaultyDisk(Disk):
    crash_at = error = None

    def reach(self, point):
        if point == self.crash_at:
            self.crash_at = None
            raise Crash

    def sync(self, file):
        if error := self.error:
            self.error = None
            raise OSError(error, "Injected")
        super().sync(file)

    def rename(self, source, target):
        self.reach("before_commit")
        super().rename(source, target)
        self.reach("after_commit")
        if target.parent.name.startswith("damaged-"):
            self.reach("mid_reset")
        elif b'"state": "synced"' in target.read_bytes():
            self.reach("after_synced")

    def remove(self, path):
        self.reach("after_retire")
        super().remove(path)


class Runner:
    def __init__(self, folder):
        self.folder, self.disk, self.network = folder, FaultyDisk(), Network()
        self.network.after = lambda name: self.disk.reach(f"after_{name}")
        self.labels, self.written, self.seals = {}, {}, {}
        self.skew, self.held, self.damaged, self.stale_reset = 0, None, None, None
        self.network.before = self.before_request
        self.pair("ada")

    def play(self, steps):
        for step in steps:
            arguments = dict(step)
            act, error = getattr(self, arguments.pop("do")), arguments.pop("error", None)
            if crash_at := arguments.pop("crash_at", None):
                self.disk.crash_at = crash_at
                with pytest.raises(Crash):
                    act(**arguments)
                self.restart()
            elif error:
                with pytest.raises(OutboxError) as refusal:
                    act(**arguments) if self.store else self.launch()
                assert refusal.value.code == error
            else:
                act(**arguments)

    def launch(self):
        return Store(self.folder, self.token, disk=self.disk, clock=lambda: time.time() + self.skew)

    def named(self, label):
        self.labels[id_of(label)] = label
        return id_of(label)

    def before_request(self, name):
        self.disk.reach(f"before_{name}")
        if self.held and self.held["request"] == name:
            steps, first, self.held = self.held["steps"], self.store, None
            self.restart()
            self.play(steps)
            self.store = first

    # On the device

    def enqueue(self, id, conversation, text=None, files=(), text_bytes=0, file_bytes=0):
        text = "x" * text_bytes or text or id
        attached = [(name, bytes(file_bytes) or f"The bytes of {name}".encode()) for name in files]
        self.written.setdefault(id, (storable(text), attached))
        item = self.store.enqueue(
            text, request_id=self.named(id), conversation_id=self.named(conversation), attachments=attached
        )
        self.labels |= {attachment.id: id for attachment in item.attachments}

    def drain(self, outcome=None, times=1, only_due=False, meanwhile=None):
        self.held = meanwhile
        for _ in range(times):
            with Engine(self.url, self.token, transport=self.network) as engine, self.operator():
                drained = drain(self.store, engine, only_due=only_due)
            assert outcome in (None, drained.outcome), drained
        assert self.held is None

    def operator(self):
        """The real engine never asks for a stale reset, but the device must not rely on that."""

        def answer(*arguments, **report):
            return take_report(*arguments, **report) or self.stale_reset

        return mock.patch("outbox.health.take_report", answer)

    def retry(self, id):
        self.store.retry(id_of(id))

    def discard(self, id):
        self.store.discard(id_of(id))

    def edit(self, id, new_id, text):
        self.store.edit(id_of(id), text, new_id=self.named(new_id))
        self.written[new_id] = text, self.written[id][1]

    def send_as_new(self, id, new_id, conversation):
        self.store.send_as_new(id_of(id), new_id=self.named(new_id), conversation_id=self.named(conversation))
        self.written[new_id] = self.written[id]

    def reset(self):
        seal = self.store.status().seal
        self.store.reset(seal.id if seal else "")

    def dismiss(self):
        self.store.dismiss_reset_notice()

    def restart(self):
        self.store = None
        with suppress(NewerFormat):
            self.store = self.launch()

    def pair(self, account, engine="first", address="first"):
        self.account = self.account_on(engine, account)
        self.device, self.token = devices.register(self.account, "Laptop", "cli")
        self.url = f"http://{address}.test"
        self.restart()
        with Engine(self.url, self.token, transport=Network()) as paired:
            self.store.introduce(paired.identify())

    def account_on(self, engine, name):
        """One database plays each engine in turn. An account has the same public id on all of them."""
        accounts.Engine.objects.update_or_create(pk=1, defaults={"engine_id": id_of(engine)})
        accounts.Account.objects.filter(public_id=id_of(name)).update(public_id=uuid.uuid4())
        chosen = {"public_id": id_of(name)}
        return accounts.Account.objects.update_or_create(username=f"{name}@{engine}", defaults=chosen)[0]

    def wait(self, seconds):
        self.skew += seconds

    def damage(self, kind):
        damage(self.folder, kind)
        self.damaged = stored_bytes(self.folder)

    def fail_write(self, reason):
        self.disk.error = {"full": errno.ENOSPC, "io": errno.EIO}[reason]

    def newer_format(self):
        document = self.folder / "turns.json"
        document.write_text(json.dumps(json.loads(document.read_bytes()) | {"version": 99}))

    # On the network and the engine

    def fault(self, id=None, **fault):
        self.network.faults.append(Fault(id=id and id_of(id), **fault))

    def heal(self):
        self.network.faults.clear()

    def engine_takes(self, id, conversation, text):
        log.create_conversation(self.account, id_of(conversation), origin_surface="api")
        log.submit_turn(self.account, id_of(conversation), id_of(id), text=text, surface="api")

    def engine_erases(self, id):
        log.erase_turn(self.account, id_of(id))

    def engine_deletes(self, conversation):
        log.delete_conversation(self.account, id_of(conversation))

    def engine_sweeps_uploads(self):
        Attachment.objects.update(uploaded_at=timezone.now() - timedelta(days=30))
        sweep_attachments()
        assert not Attachment.objects.exists()

    def engine_revokes_token(self):
        devices.revoke(self.account.devices.all())

    def engine_replaced(self):
        self.device.account = self.account = self.account_on("replacement", "ada")
        self.device.save()

    def admin_reset(self, seal):
        self.stale_reset = self.seals[seal]

    # Expectations

    def expect(self, **expected):
        for key, value in expected.items():
            assert getattr(self, f"see_{key}")(value) == value, key

    def see_outbox(self, expected):
        shown = {self.labels[item.request_id]: item.state for item in self.store.status().items}
        assert list(shown) == list(expected)
        return shown

    def see_texts(self, labels):
        return {label: self.store.status().find(id_of(label)).text for label in labels}

    def see_problems(self, labels):
        return {label: self.store.status().find(id_of(label)).problem.code for label in labels}

    def see_remedies(self, labels):
        return {label: list(self.store.status().find(id_of(label)).problem.remedies) for label in labels}

    def see_waits_for(self, labels):
        status = self.store.status()
        return {
            label: self.labels[status.waits_for(status.find(id_of(label))).request_id] for label in labels
        }

    def see_files(self, _):
        return len(list(self.folder.glob("files/*")))

    def see_turns(self, _):
        found = {}
        visible = self.account.turns.filter(conversation__state="open").exclude(status=Turn.Status.ERASED)
        for turn in visible.order_by("seq"):
            label = self.labels[str(turn.request_id)]
            stored = [(each.name, files.path(each.file_key).read_bytes()) for each in turn.attachments]
            assert (turn.text, stored) == self.written[label]
            found.setdefault(self.labels[str(turn.conversation.public_id)], []).append(label)
        return found

    def see_requests(self, _):
        tried, self.network.tried = self.network.tried, []
        return [f"{name} {self.labels[subject]}" for name, subject in tried if subject]

    def see_reported(self, expected):
        outbox = Outbox.objects.get(device=self.device)
        counts = {"queued": outbox.queued, "syncing": outbox.syncing, "failedNeedsAttention": outbox.failed}
        report = counts | {"sealed": bool(outbox.seal_id), "damaged_copies": outbox.damaged_copies}
        return {key: report[key] for key in expected}

    def see_sealed(self, _):
        return bool(self.store.status().seal) if self.store else (self.folder / "seal.json").exists()

    def see_reset_notice(self, _):
        return bool(self.store.status().reset_notice)

    def see_seal(self, label):
        self.seals.setdefault(label, self.store.status().seal.id)
        return next(known for known, seal_id in self.seals.items() if seal_id == self.store.status().seal.id)

    def see_damaged_copies(self, _):
        copies = sorted(self.folder.glob("damaged-*"))
        if copies and not self.see_sealed(None):
            assert stored_bytes(copies[-1]) == self.damaged
        return len(copies)
