"""An event, and the interface of what produces them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from django.core.serializers.json import DjangoJSONEncoder

from conversations.streams.batch import Batch


@dataclass(frozen=True)
class Event:
    name: str
    data: Any
    id: str | None = None

    def encode(self) -> bytes:
        data = json.dumps(self.data, cls=DjangoJSONEncoder, ensure_ascii=False)
        # Some clients split lines at these too.
        for separator in "\x85\u2028\u2029":
            data = data.replace(separator, f"\\u{ord(separator):04x}")
        id_line = f"id: {self.id}\n" if self.id else ""
        return f"{id_line}event: {self.name}\ndata: {data}\n\n".encode()


class Follower(Protocol):
    """A source of events that tracks one client's position."""

    @property
    def finished(self) -> bool: ...

    @property
    def topics(self) -> Iterable[str]: ...

    def join(self, batch: Batch) -> None:
        """Name the rows that `poll` will ask `batch` for."""

    def poll(self, batch: Batch | None = None) -> list[Event]:
        """Return the events that the client has not been sent yet."""
