"""ASGI middleware that decides whether a request's body is read. Django would store it whole first."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from pippa.errors import DATABASE_TROUBLE, Refusal, TooLarge, TooMany, storage_trouble

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

ANONYMOUS_BYTES = 64 * 1024
"""A larger body, or one of unstated length, is read only for an account."""
SILENT_SECONDS = 120


class Stalled(Refusal):
    status = 408


@dataclass(frozen=True)
class Limit:
    paths: str
    """A pattern for their beginning."""
    most_bytes: int
    message: str
    at_once: int = 32
    """How many large bodies one account may be sending."""


@dataclass(frozen=True)
class BodyLimit:
    application: Callable[..., Awaitable[None]]
    limits: tuple[Limit, ...]
    """The first that matches applies, so the last is for "/"."""
    identify: Callable[[Scope], Awaitable[int | None]]
    """Returns the id of the account that a request's headers stand for."""
    _under_way: Counter[tuple[int, Limit]] = field(default_factory=Counter)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._serve(scope, receive, send)
        except (TooLarge, TooMany, Stalled) as refusal:
            await _refuse(send, refusal)
        except (OSError, *DATABASE_TROUBLE) as error:
            # Django spools a large body to disk before any middleware could catch this.
            if (trouble := storage_trouble(error)) is None:
                raise
            await _refuse(send, trouble)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, headers = scope["path"], dict(scope["headers"])
        limit = next((each for each in self.limits if re.match(each.paths, path)), self.limits[-1])
        size = limit.most_bytes if b"transfer-encoding" in headers else int(headers.get(b"content-length", 0))
        if size > limit.most_bytes:
            raise TooLarge(limit.message)
        if size <= ANONYMOUS_BYTES:
            await self.application(scope, _bounded(receive, limit), send)
        elif (account_id := await self.identify(scope)) is None:
            # Each view refuses a stranger in its own way, which its clients know, and needs no body for it.
            await self.application(scope, _without_body(), send)
        else:
            with self._place(account_id, limit):
                await self.application(scope, _bounded(receive, limit), send)

    @contextmanager
    def _place(self, account_id: int, limit: Limit) -> Iterator[None]:
        if self._under_way[account_id, limit] >= limit.at_once:
            raise TooMany("too_many_uploads", "Too many uploads are under way. Try again when one has ended.")
        self._under_way[account_id, limit] += 1
        try:
            yield
        finally:
            self._under_way[account_id, limit] -= 1


def _bounded(receive: Receive, limit: Limit) -> Receive:
    received, has_more = 0, True

    async def bounded() -> Mapping[str, Any]:
        nonlocal received, has_more
        try:
            async with asyncio.timeout(SILENT_SECONDS if has_more else None):
                message = await receive()
        except TimeoutError:
            raise Stalled("upload_stalled", "The request stopped arriving. Send it again.") from None
        received, has_more = received + len(message.get("body", b"")), message.get("more_body", False)
        if received > limit.most_bytes:
            raise TooLarge(limit.message)
        return message

    return bounded


def _without_body() -> Receive:
    messages: asyncio.Queue[Mapping[str, Any]] = asyncio.Queue()
    messages.put_nowait({"type": "http.request"})
    return messages.get


async def _refuse(send: Send, refusal: Refusal) -> None:
    body = json.dumps(refusal.as_json()).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
