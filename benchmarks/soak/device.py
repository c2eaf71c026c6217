"""A device: a real outbox on disk, a drain, and a reader that follows some of the answers."""

import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import httpx

from benchmarks.soak.plan import Message
from outbox import kit
from tests.support.person import Person

RETRY_SECONDS = 0.3
FOLLOWED_ONE_IN = 8


class Device:
    def __init__(self, folder: Path, person: Person) -> None:
        self.person = person
        self.seen: dict[str, str] = {}
        """By request id, the text that the events added up to."""
        self._folder = folder
        self._store = kit.Store(folder, person.token)
        self._written, self._closed = threading.Event(), threading.Event()
        self._to_follow = SimpleQueue[str | None]()
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._drain, self._read)]
        for thread in self._threads:
            thread.start()

    def write(self, message: Message) -> None:
        files = []
        if message.attachment:
            files.append(self._folder.with_name(f"note-{message.number}.txt"))
            files[0].write_bytes(message.attachment)
        self._store.enqueue(
            message.text,
            conversation_id=message.conversation_id,
            request_id=message.request_id,
            attachments=files,
        )
        self._written.set()

    @property
    def unsent(self) -> int:
        return len(self._store.status().items)

    def close(self) -> None:
        self._closed.set()
        self._written.set()
        self._to_follow.put(None)
        for thread in self._threads:
            # A reader of a turn that is left waiting would never end.
            thread.join(1)

    def _drain(self) -> None:
        delivered = 0
        with kit.Engine(self.person.url, self.person.token) as engine:
            while not self._closed.is_set():
                self._written.clear()
                drained = kit.drain(self._store, engine)
                for item in drained.delivered:
                    if delivered % FOLLOWED_ONE_IN == 0:
                        self._to_follow.put(item.request_id)
                    delivered += 1
                self._written.wait(RETRY_SECONDS if drained.status.items or self._closed.is_set() else None)

    def _read(self) -> None:
        for request_id in iter(self._to_follow.get, None):
            self._follow(request_id)

    def _follow(self, request_id: str) -> None:
        text = position = ""
        while not self._closed.is_set():
            path = f"/api/turns/{request_id}/events?after={position}"
            with suppress(httpx.HTTPError), self.person.events(path) as events:
                for event in events:
                    position = event.id or position
                    if event.name == "restart":
                        text = ""
                    elif event.name == "delta":
                        text += event.data["text"]
                    elif event.name == "done":
                        self.seen[request_id] = text
                        return
            self._closed.wait(RETRY_SECONDS)
