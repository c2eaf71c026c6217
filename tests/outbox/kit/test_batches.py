"""A backlog goes in batches, under the same promises as single messages."""

import json
import uuid
from collections import Counter

import pytest

from conversations import limits, log
from outbox.kit import Engine, Outcome, Store, batches, drain, draining
from outbox.kit.disk import Disk
from outbox.kit.item import State
from pippa.accounts import devices
from tests.outbox.kit.network import Fault, Network

pytestmark = pytest.mark.slow

FIRST, SECOND = CONVERSATIONS = [uuid.UUID(int=1), uuid.UUID(int=2)]


class CountingDisk(Disk):
    writes = 0

    def replace(self, path, content):
        self.writes += 1
        super().replace(path, content)


class Device:
    def __init__(self, account, folder):
        self.account, self.network, self.disk = account, Network(), CountingDisk()
        token = devices.register(account, "Laptop", "cli")[1]
        self.engine = Engine("http://pippa.test", token, transport=self.network)
        self.store = Store(folder, token, disk=self.disk)
        self.store.introduce(self.engine.identify())

    def write(self, count, **special):
        for number in range(count):
            options = {"text": str(number), **special.get(f"m{number}", {})}
            self.store.enqueue(conversation_id=CONVERSATIONS[number % 2], **options)

    def drain(self):
        self.network.tried.clear()
        return drain(self.store, self.engine).outcome

    @property
    def requests(self):
        return Counter(name for name, _ in self.network.tried if name not in ("identify", "report"))

    def arrived(self, conversation):
        turns = self.account.turns.filter(conversation__public_id=conversation).order_by("seq")
        return [int(turn.text) for turn in turns]

    def has_delivered(self, count):
        return [*map(self.arrived, CONVERSATIONS)] == [[*range(0, count, 2)], [*range(1, count, 2)]]


@pytest.fixture
def device(account, tmp_path):
    return Device(account, tmp_path)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(draining, "BACKLOG_ITEMS", 4)
    monkeypatch.setattr(batches, "BATCH_ITEMS", 4)


def test_a_backlog_costs_one_request_and_three_writes_for_ten_messages(device):
    device.write(50)
    device.disk.writes = 0
    assert device.drain() is Outcome.DONE
    assert (device.requests, device.disk.writes) == ({"create": 2, "batch": 5}, 15)
    assert device.has_delivered(50)


def test_the_kit_keeps_to_the_engines_limits():
    assert (batches.BATCH_ITEMS, batches.BATCH_CHARACTERS) == (
        limits.BATCHED_TURNS,
        limits.BATCHED_CHARACTERS,
    )


@pytest.mark.any_database
@pytest.mark.usefixtures("small_batches")
class TestFaults:
    def test_a_batch_is_marked_as_possibly_gone_before_it_leaves(self, device):
        device.write(5)
        marks = []
        device.network.before = lambda name: (
            name == "batch"
            and marks.extend((item.state, item.may_have_gone) for item in device.store.items())
        )
        device.drain()
        assert marks == [(State.SYNCING, True)] * 4 + [(State.QUEUED, False)]

    def test_a_long_message_or_one_with_files_goes_alone_and_is_not_overtaken(self, device):
        device.write(8, m2={"attachments": [("a.txt", b"words")]}, m3={"text": "3".ljust(20_001)})
        assert device.drain() is Outcome.DONE
        assert device.requests == {"create": 2, "batch": 2, "upload": 1, "submit": 2}
        assert device.has_delivered(8)

    def test_a_lost_acknowledgement_does_not_send_twice(self, device):
        device.write(4)
        device.network.faults.append(Fault("batch", "drop_reply"))
        assert device.drain() is Outcome.DONE
        assert device.requests == {"create": 2, "batch": 1, "ask": 4}
        assert device.has_delivered(4)

    @pytest.mark.parametrize(
        "fault",
        [
            Fault("batch", "engine_error", status=404, code="not_found"),
            Fault("batch", "proxy", status=413),
            Fault("batch", "portal"),
            Fault("batch", "proxy_json"),
        ],
        ids=["a released engine", "a proxy", "a portal", "other JSON"],
    )
    def test_messages_go_singly_where_batches_do_not_get_through(self, device, fault):
        device.write(6)
        device.network.faults.append(fault)
        assert device.drain() is Outcome.DONE
        assert device.requests == {"create": 2, "batch": 1, "ask": 4, "submit": 6}
        assert device.has_delivered(6)

    def test_a_receipt_for_other_words_retires_nothing(self, device, monkeypatch):
        device.write(4)
        forged = lambda items: [vars(item) | {"text": "?", "attachments": []} for item in items]  # noqa: E731
        monkeypatch.setattr(device.engine, "submit_batch", forged)
        device.drain()
        assert device.has_delivered(4)

    def test_throttling_ends_the_pass_and_is_waited_out(self, device):
        device.write(6)
        device.network.faults.append(Fault("batch", "throttled", retry_after=600, times=1))
        assert (device.drain(), device.requests) == (Outcome.WAITING, {"create": 2, "batch": 1})
        assert not drain(device.store, device.engine, only_due=True).delivered
        assert (device.drain(), device.has_delivered(6)) == (Outcome.DONE, True)

    def test_a_refused_message_holds_back_its_own_conversation_alone(self, device, account):
        log.create_conversation(account, FIRST, origin_surface="api")
        log.delete_conversation(account, FIRST)
        device.write(10)
        assert device.drain() is Outcome.NEEDS_ATTENTION
        assert [item.state for item in device.store.items()] == [State.FAILED] + [State.QUEUED] * 4
        assert (device.arrived(SECOND), device.requests["batch"]) == ([1, 3, 5, 7, 9], 1)


def question(conversation=FIRST, **fields):
    return {"conversation_id": str(conversation), "request_id": str(uuid.uuid4()), "text": "0", **fields}


def post(device, *questions):
    with device.engine._http.stream("POST", "turns", json={"turns": questions}) as response:
        return response.status_code, json.loads(response.read())


def test_the_same_batch_again_changes_nothing(device):
    device.engine.create(str(FIRST))
    questions = [question(text="0"), question(text="1")]
    receipts = [each | {"seq": seq} for seq, each in enumerate(questions, 1)]
    assert post(device, *questions) == post(device, *questions) == (200, {"results": receipts})
    assert device.arrived(FIRST) == [0, 1]


@pytest.mark.parametrize(
    ("rest", "code"),
    [
        ([question(SECOND)], "conversation_not_found"),
        ([question(text=" ")], "invalid"),
        ([question(attachments=[str(FIRST)])], "invalid"),
        (["words"], "invalid"),
        ([question(history=[])], "transcript_refused"),
        ([question(text="1" * 20_000)], "too_large"),
        ([question() for _ in range(10)], "invalid"),
    ],
)
def test_a_refused_batch_stores_nothing(device, django_user_model, rest, code):
    device.engine.create(str(FIRST))
    log.create_conversation(django_user_model.objects.create(username="other"), SECOND, origin_surface="api")
    assert post(device, question(), *rest)[1]["error"]["code"] == code
    assert device.arrived(FIRST) == []
