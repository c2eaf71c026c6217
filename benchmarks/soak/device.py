"""A device: a real outbox on disk, a drain, and a person who reads, consents, sets reminders and erases."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from queue import Queue
from typing import Any

import httpx

from benchmarks.soak.plan import REMINDERS, TOOLS, Erasure, Kind, Message
from outbox import kit
from tests.support.person import Person

RETRY_SECONDS = 0.5
FOLLOWED_ONE_IN = 8
REMINDER_DELAY = timedelta(seconds=2)


class Device:
    def __init__(self, folder: Path, person: Person, last_written: Callable[[], int]) -> None:
        self.person = person
        self.seen: dict[str, str] = {}
        """By request id, the text that the events added up to."""
        self.erased: dict[int, int] = {}
        """For each erased message, the last one that anybody had written by then."""
        self.refusals: list[str] = []
        self._last_written = last_written
        self._store = kit.Store(folder, person.token)
        self._messages: dict[str, Message] = {}
        self._to_erase: list[Message] = []
        self._written, self._closed = threading.Event(), threading.Event()
        self._actions = Queue[Callable[[], object] | None]()
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._drain, self._act)]
        for thread in self._threads:
            thread.start()

    def write(self, message: Message) -> None:
        self._messages[str(message.request_id)] = message
        files: list[Any] = []
        if content := message.attachment:
            is_spoken = message.kind == Kind.VOICE
            files.append(kit.VoiceNote(("note.wav", content)) if is_spoken else ("note.txt", content))
        self._store.enqueue(
            message.typed,
            conversation_id=message.conversation_id,
            request_id=message.request_id,
            attachments=files,
        )
        self._written.set()

    def later(self, action: Callable[[], object]) -> None:
        self._actions.put(action)

    def erase_answered(self) -> None:
        """Erase the messages that were to be erased later, and have had their answers."""
        while self._to_erase:
            self.later(partial(self._erase, self._to_erase.pop()))

    @property
    def unfinished(self) -> int:
        """Count the messages that are unsent, or that the person has yet to act on."""
        return len(self._messages) + self._actions.unfinished_tasks

    def close(self) -> None:
        self._closed.set()
        self._written.set()
        self._actions.put(None)
        for thread in self._threads:
            # A reader of a turn that is left waiting would never end.
            thread.join(1)

    def _drain(self) -> None:
        with kit.Engine(self.person.url, self.person.token) as engine:
            while not self._closed.is_set():
                self._written.clear()
                drained = kit.drain(self._store, engine)
                for item in drained.delivered:
                    self.later(partial(self._attend_to, self._messages[item.request_id]))
                    del self._messages[item.request_id]
                self._written.wait(RETRY_SECONDS if drained.status.items or self._closed.is_set() else None)

    def _act(self) -> None:
        for action in iter(self._actions.get, None):
            action()
            self._actions.task_done()

    def _attend_to(self, message: Message) -> None:
        if message.kind in REMINDERS:
            self.request("POST", "/api/reminders", partial(_reminder, message))
        if message.erasure == Erasure.AT_ONCE:
            self._erase(message)
        elif (
            message.kind in TOOLS or message.erasure == Erasure.LATER or message.number % FOLLOWED_ONE_IN == 0
        ):
            self._follow(message)
        if message.erasure == Erasure.LATER:
            self._to_erase.append(message)

    def _erase(self, message: Message) -> None:
        is_alone = message.kind == Kind.APPROVED
        path = f"conversations/{message.conversation_id}" if is_alone else f"turns/{message.request_id}"
        self.request("DELETE", f"/api/{path}")
        self.erased[message.number] = self._last_written()

    def _follow(self, message: Message) -> None:
        turn, text, position = f"/api/turns/{message.request_id}", "", ""
        may_approve = message.kind == Kind.APPROVED
        decided: set[str] = set()
        while not self._closed.is_set():
            with suppress(httpx.HTTPError), self.person.events(f"{turn}/events?after={position}") as events:
                for event in events:
                    position = event.id or position
                    if event.name == "restart":
                        text = ""
                    elif event.name == "delta":
                        text += event.data["text"]
                    elif event.name == "step" and event.data["status"] == "awaiting_approval":
                        if (step := event.data["id"]) not in decided:
                            decision = partial(dict[str, bool], approved=may_approve and not decided)
                            self.request("POST", f"{turn}/steps/{step}", decision)
                            decided.add(step)
                    elif event.name == "done":
                        self.seen[str(message.request_id)] = text
                        return
            self._closed.wait(RETRY_SECONDS)

    def request(self, method: str, path: str, body: Callable[[], object] = lambda: None) -> None:
        """Repeat a request until the engine answers it."""
        while not self._closed.is_set():
            with suppress(httpx.HTTPError):
                response = self.person.http.request(method, path, json=body())
                if response.is_client_error:
                    self.refusals.append(f"{method} {path}: {response.text}")
                if not response.is_server_error:
                    return
            self._closed.wait(RETRY_SECONDS)


def _reminder(message: Message) -> dict[str, str]:
    return {
        "id": str(message.request_id),
        "conversation_id": str(message.conversation_id),
        "text": message.reminder,
        "kind": REMINDERS[message.kind],
        "at": (datetime.now(UTC) + REMINDER_DELAY).isoformat(),
    }
