"""Drain the outbox: send its queued items to the engine. Whatever the network does:

- An item leaves only on the engine's acknowledgement of that very turn.
- It is marked as possibly gone before the network is touched, and is asked about before it is sent again.
- It never overtakes an item of its own conversation, and never holds up another conversation for good.
- Only the engine's definite refusal, or repeated rejection, needs a person's attention.
"""

from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from outbox.kit.batches import BACKLOG_ITEMS, deliver_batch, next_batch
from outbox.kit.delivery import REFUSALS, deliver, is_due, setback
from outbox.kit.engine import PATIENCE_SECONDS, Engine, Failure, Json
from outbox.kit.errors import NotHeld, NotSealed, Sealed
from outbox.kit.item import Item, State
from outbox.kit.status import Status
from outbox.kit.store import Store


class Outcome(StrEnum):
    SEALED = "sealed"
    UNPAIRED = "unpaired"
    BUSY = "busy"
    NEEDS_ATTENTION = "needs_attention"
    WAITING = "waiting"
    DONE = "done"


@dataclass(frozen=True)
class Drained:
    """The result of one pass."""

    outcome: Outcome
    status: Status
    delivered: tuple[Item, ...] = ()
    failure: Failure | None = None
    """The last thing that went wrong on the network."""
    restored: bool = False
    """The engine has been restored from a backup since the last contact, and may lack later turns."""


def drain(
    store: Store, engine: Engine, *, only_due: bool = False, patience: float = PATIENCE_SECONDS
) -> Drained:
    """Make one pass. Ignore backoff unless `only_due`, and wait `patience` seconds for a first response."""
    with store.folder.drain_lock() as alone:
        if alone:
            return _Pass(store, engine, only_due).run(patience)
    status = store.status()
    return Drained(Outcome.SEALED if status.seal else Outcome.BUSY, status)


class _Pass:
    def __init__(self, store: Store, engine: Engine, only_due: bool) -> None:
        self.store = store
        self.engine = engine
        self.only_due = only_due
        self.delivered: list[Item] = []
        self.failure: Failure | None = None
        self.restored = False
        self.reported: Json | None = None
        self.created: set[str] = set()
        self.batching = False

    def run(self, patience: float) -> Drained:
        with suppress(Sealed):
            self.store.recover()
            self.store.sweep()
        try:
            self.identify(patience)
            self.report()
            with suppress(Sealed):
                self.deliver_all()
            self.report()
        except Failure as failure:
            self.failure = failure
        status = self.store.status()
        return Drained(self.outcome(status), status, tuple(self.delivered), self.failure, self.restored)

    def identify(self, patience: float) -> None:
        try:
            identity = self.engine.identify(patience)
        except Failure as failure:
            if failure.status == 401:
                with suppress(Sealed):
                    self.store.disown()
            raise
        with suppress(Sealed):
            known = self.store.identity() or identity
            if known.owner != identity.owner:
                raise Failure("Another Pippa now answers at this address.", status=401)
            self.restored = known.log_epoch != identity.log_epoch
            self.store.introduce(identity)

    def report(self) -> None:
        """Send the health report if it has changed, and carry out any reset that the engine asks for."""
        health = self.store.status().report()
        if health == self.reported:
            return
        try:
            seal_id = self.engine.report(health)
        except Failure as failure:
            if _ends_the_pass(failure):
                raise
            self.failure = self.failure or failure
            return
        self.reported = health
        if seal_id and seal_id == health["seal_id"]:
            with suppress(NotSealed):
                self.store.reset(seal_id)
            self.report()

    def deliver_all(self) -> None:
        failed_ids: set[str] = set()
        self.batching = len(self.store.items()) >= BACKLOG_ITEMS
        while item := self.next_item(failed_ids):
            # A person may discard it just before it is taken.
            with suppress(NotHeld):
                batch = next_batch(self.store.items()) if self.batching else []
                if item in batch and len(batch) > 1:
                    self.attempt_batch(batch)
                elif not self.attempt(item):
                    failed_ids.add(item.request_id)

    def next_item(self, failed_ids: set[str]) -> Item | None:
        now = self.store.clock()
        ready = (
            item
            for item in self.store.status().heads()
            if item.state is State.QUEUED and item.request_id not in failed_ids
            if not self.only_due or is_due(item, now)
        )
        # Least tried first, so that one which ends every pass starves nobody.
        return min(ready, key=lambda item: item.tries, default=None)

    def attempt(self, item: Item) -> bool:
        # Before any write, so that a damaged store is sealed just as it was found.
        for attachment in item.attachments:
            self.store.read(item, attachment)
        taken = self.store.update(item.request_id, state=State.SYNCING, may_have_gone=True)
        try:
            deliver(taken, self.store, self.engine, self.created, ask_first=item.may_have_gone)
        except Failure as failure:
            self.failure = failure
            changes = setback(item, failure, self.store.clock(), reports_get_through=bool(self.reported))
            self.store.update(item.request_id, **changes)
            if _ends_the_pass(failure):
                raise
            return False
        self.retire([item.request_id])
        return True

    def attempt_batch(self, batch: list[Item]) -> None:
        """Deliver the items together. After a failure each is asked about, and sent by itself."""
        ids = [item.request_id for item in batch]
        self.store.update_all(ids, state=State.SYNCING, may_have_gone=True)
        try:
            deliver_batch(batch, self.engine, self.created)
        except Failure as failure:
            # Anything but the refusal of one message may mean that this engine or proxy takes no batches.
            self.batching = failure.code in REFUSALS
            if _ends_the_pass(failure):
                changes = setback(batch[0], failure, self.store.clock(), reports_get_through=False)
                self.store.update_all(ids, **changes)
                raise
            self.store.update_all(ids, state=State.QUEUED)
        else:
            self.retire(ids)

    def retire(self, request_ids: list[str]) -> None:
        self.store.update_all(request_ids, state=State.SYNCED)
        self.delivered += self.store.retire_all(request_ids)

    def outcome(self, status: Status) -> Outcome:
        if status.seal:
            return Outcome.SEALED
        if self.failure and self.failure.status == 401:
            return Outcome.UNPAIRED
        if any(item.state is State.FAILED for item in status.items):
            return Outcome.NEEDS_ATTENTION
        return Outcome.WAITING if status.items else Outcome.DONE


def _ends_the_pass(failure: Failure) -> bool:
    return failure.silence or failure.status in (401, 429)
