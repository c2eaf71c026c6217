"""Keep unsent messages safely on disk. Through any failure or power cut:

- A message is accepted by one atomic write, made once its files are on disk. `enqueue` returns after it.
- No record refers to a missing file: a file is deleted only after a document without it has been synced.
- What does not decode and verify is sealed, never mended or emptied. A reset moves it aside unchanged.

Any number of threads and processes may share a folder.
"""

import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from outbox.kit import owners
from outbox.kit.disk import Disk
from outbox.kit.document import Document, Identity
from outbox.kit.errors import NotHeld, NotSealed, Sealed, WrongState
from outbox.kit.files import Source, attachment_id
from outbox.kit.folder import Folder
from outbox.kit.item import CONFLICTS, Attachment, Item, State, checked_id, checked_starts, checked_text
from outbox.kit.status import Status

Id = uuid.UUID | str

AFRESH: dict[str, Any] = {"state": State.QUEUED, "problem": None, "tries": 0, "turned_away": 0, "due_at": 0}


class Store:
    """The outbox in `folder`, as the holder of `token` sees it. Opening it recovers an interrupted drain."""

    def __init__(
        self,
        folder: Path | str,
        token: str,
        *,
        disk: Disk | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.folder = Folder(Path(folder).expanduser().absolute(), disk or Disk())
        self.clock = clock
        self._token = owners.fingerprint(token)
        if any(item.state in (State.SYNCING, State.SYNCED) for item in self.status().items):
            with self.folder.drain_lock() as alone, suppress(Sealed):
                if alone:
                    self.recover()

    def status(self) -> Status:
        while True:
            with suppress(Sealed), self.folder.opened() as document:
                items, seals = owners.owned(document, self._token), self.folder.seals
                others = len(document.items) - len(items)
                return Status(items, None, seals.notice(), others, seals.count_copies())
            with self.folder.locked():
                # No seal means that another process has reset the store between the two locks.
                if seal := self.folder.seals.current():
                    return Status(seal=seal, damaged_copies=self.folder.seals.count_copies())

    def items(self) -> list[Item]:
        """List the items. Unlike `status`, raise if the store is sealed."""
        with self.folder.opened() as document:
            return owners.owned(document, self._token)

    def enqueue(
        self,
        text: str,
        *,
        conversation_id: Id | None = None,
        attachments: Sequence[Source] = (),
        request_id: Id | None = None,
        search_web: bool = False,
        starts: Mapping[str, object] | None = None,
    ) -> Item:
        """Commit a message, or return the one held under `request_id`. The originals are not needed again.

        `starts` has the options of a new conversation, such as `model` and `temporary`.
        """
        request_id = checked_id(request_id or uuid.uuid4())
        conversation_id = checked_id(conversation_id or _new_conversation(request_id))
        text, options = checked_text(text, len(attachments)), checked_starts(starts or {})
        with self.folder.opened() as document:
            if held := self._find(document, request_id):
                # Whoever wrote it may have been killed before the sync.
                self.folder.save(document)
                return held
            with self.folder.all_or_nothing(document):
                copies = self.folder.files.copy_in(attachments, request_id)
                owner, now = owners.owner(document, self._token), self._now().isoformat(timespec="seconds")
                item = Item(request_id, conversation_id, owner, text, copies, now, search_web=search_web)
                item = replace(item, starts=options or self._starts_of(document, conversation_id))
                self.folder.save(document.adding(item))
            return item

    # What a person can do about an item or a seal

    def retry(self, request_id: Id) -> Item:
        with self.folder.opened() as document:
            item = self._not_in_flight(document, request_id)
            return self._swap(document, item, **AFRESH)

    def edit(self, request_id: Id, text: str, *, new_id: Id | None = None) -> Item:
        """Reword a refused message. It keeps its place and its files, under a new id."""
        with self.folder.opened() as document:
            item = self._refused(document, request_id)
            return self._reissue(document, item, new_id, text=checked_text(text, len(item.attachments)))

    def send_as_new(
        self, request_id: Id, *, new_id: Id | None = None, conversation_id: Id | None = None
    ) -> Item:
        """Move a refused message to a new conversation, under a new id.

        If its conversation was deleted, the messages that wait behind it move too, in the same write.
        """
        conversation_id = checked_id(conversation_id or uuid.uuid4())
        with self.folder.opened() as document:
            item = self._refused(document, request_id)
            if item.problem and item.problem.code == "conversation_deleted":
                for other in owners.owned(document, self._token):
                    if other is not item and other.conversation_id == item.conversation_id:
                        document = document.swapping(other, replace(other, conversation_id=conversation_id))
            return self._reissue(document, item, new_id, conversation_id=conversation_id)

    def discard(self, request_id: Id) -> Item:
        with self.folder.opened() as document:
            return self._retire(document, [self._not_in_flight(document, request_id)])[0]

    def reset(self, seal_id: str) -> Path:
        """Start a new outbox, if this one has that seal. Return where the damaged one now is."""
        with self.folder.locked():
            seal = self.folder.seals.current()
            if seal is None or seal.id != seal_id:
                raise NotSealed("The outbox does not bear that seal, so it was left alone.")
            copy = self.folder.seals.reset(seal, self._now())
        self.status()
        return copy

    def dismiss_reset_notice(self) -> None:
        with self.folder.locked():
            self.folder.seals.dismiss_notice()

    def verify(self) -> None:
        """Read every attachment back now, as the drain would before its upload. Damage seals the store."""
        with suppress(Sealed), self.folder.opened() as document:
            for item in document.items:
                for attachment in item.attachments:
                    self.folder.files.read(attachment)

    def sweep(self) -> None:
        """Delete the files that no record refers to."""
        with self.folder.opened() as document:
            if orphans := self.folder.files.names() - document.files:
                # The write that dropped their record may not have been synced, or its sync may have failed.
                self.folder.save(document)
                self.folder.files.remove(orphans)

    # Ownership

    def identity(self) -> Identity | None:
        with self.folder.opened() as document:
            return document.identities.get(self._token)

    def introduce(self, identity: Identity) -> None:
        """Record whose the token is, as the engine reported."""
        self._rewrite(lambda document: owners.introduced(document, self._token, identity))

    def disown(self) -> None:
        """Release the items of a token that the engine does not know."""
        self._rewrite(lambda document: owners.disowned(document, self._token))

    # For the holder of the drain lock

    def recover(self) -> None:
        """Clean up after a drain that died. What it left `syncing` is already marked `may_have_gone`."""
        items = self.status().items
        if syncing := [item.request_id for item in items if item.state is State.SYNCING]:
            self.update_all(syncing, state=State.QUEUED)
        if synced := [item.request_id for item in items if item.state is State.SYNCED]:
            self.retire_all(synced)

    def update(self, request_id: str, **changes: Any) -> Item:
        return self.update_all([request_id], **changes)[0]

    def update_all(self, request_ids: Sequence[str], **changes: Any) -> list[Item]:
        """Change the items in one write, or none of them if one is not held."""
        with self.folder.opened() as document:
            held = [self._held(document, request_id) for request_id in request_ids]
            changed = [replace(item, **changes) for item in held]
            for old, new in zip(held, changed, strict=True):
                document = document.swapping(old, new)
            self.folder.save(document)
            return changed

    def retire(self, request_id: str) -> Item:
        return self.retire_all([request_id])[0]

    def retire_all(self, request_ids: Sequence[str]) -> list[Item]:
        with self.folder.opened() as document:
            return self._retire(document, [self._held(document, request_id) for request_id in request_ids])

    def read(self, item: Item, attachment: Attachment) -> bytes:
        with self.folder.opened() as document:
            self._held(document, item.request_id)
            return self.folder.files.read(attachment)

    def _retire(self, document: Document, items: list[Item]) -> list[Item]:
        self.folder.save(document.without(*items))
        # What cannot be deleted now is an orphan, for a later sweep.
        with suppress(OSError):
            self.folder.files.remove(attachment.file for item in items for attachment in item.attachments)
        return items

    def _reissue(self, document: Document, item: Item, new_id: Id | None, **changes: Any) -> Item:
        request_id = checked_id(new_id or uuid.uuid4())
        if self._find(document, request_id):
            raise WrongState(f"The outbox already holds a message {request_id}.")
        if item.problem and item.problem.code in CONFLICTS:
            # Its files' ids may belong to the other message too.
            changes["attachments"] = tuple(
                replace(each, id=attachment_id(request_id, place, each.sha256))
                for place, each in enumerate(item.attachments)
            )
        return self._swap(document, item, request_id=request_id, may_have_gone=False, **AFRESH, **changes)

    def _swap(self, document: Document, item: Item, **changes: Any) -> Item:
        changed = replace(item, **changes)
        self.folder.save(document.swapping(item, changed))
        return changed

    def _rewrite(self, change: Callable[[Document], Document]) -> None:
        with self.folder.opened() as document:
            if (changed := change(document)) != document:
                self.folder.save(changed)

    def _find(self, document: Document, request_id: str) -> Item | None:
        return Status(owners.owned(document, self._token)).find(request_id)

    def _starts_of(self, document: Document, conversation_id: str) -> dict[str, str | bool]:
        """Copy an earlier message's options, since it may be discarded before it creates the conversation."""
        held = owners.owned(document, self._token)
        return next((each.starts for each in held if each.conversation_id == conversation_id), {})

    def _held(self, document: Document, request_id: Id) -> Item:
        if item := self._find(document, checked_id(request_id)):
            return item
        raise NotHeld(f"The outbox holds no message {request_id}.")

    def _not_in_flight(self, document: Document, request_id: Id) -> Item:
        item = self._held(document, request_id)
        if item.state in (State.SYNCING, State.SYNCED):
            raise WrongState("That message is being sent at this moment.")
        return item

    def _refused(self, document: Document, request_id: Id) -> Item:
        item = self._held(document, request_id)
        if item.state is not State.FAILED:
            raise WrongState("Only a refused message can be changed. This one may have arrived already.")
        return item

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self.clock(), UTC)


def _new_conversation(request_id: str) -> uuid.UUID:
    """Derive the id, so that a request enqueued again after its delivery is still the same request."""
    return uuid.uuid5(uuid.UUID(request_id), "conversation")
