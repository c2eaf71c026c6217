"""Stream one request to a worker's thread, with time-outs for a stalled model."""

import asyncio
import threading
import time
from collections.abc import Sequence
from contextlib import aclosing
from typing import Self

from . import loop
from .addresses import provider_at
from .base import (
    Address,
    Busy,
    End,
    Piece,
    Ping,
    Problem,
    Provider,
    ProviderError,
    Reasoning,
    Request,
    Text,
    ToolCall,
)
from .cleaning import Cleaner
from .errors import classified_errors
from .tools.adapter import ToolAdapter

PINGING_FACTOR = 5
"""A server that sends only pings, as during hidden reasoning, gets this many times the stall time-out."""


class Call:
    """A streamed request. Entering the `with` starts it, and leaving disconnects at once.

    The server may be silent for `stall_seconds`; after its first word, for `pause_seconds` if that is given.
    """

    def __init__(
        self, address: Address, request: Request, stall_seconds: float = 120, pause_seconds: float = 0
    ) -> None:
        self._address = address
        self._tools = ToolAdapter(address, request)
        self._may_call = request.may_call
        self._calls: list[ToolCall] = []
        self._stall_seconds = stall_seconds
        self._pause_seconds = pause_seconds or stall_seconds
        self._has_output = False
        self._cleaner = Cleaner()
        self._received = threading.Condition()
        self._ended = threading.Event()
        self._pieces: list[Piece] = []
        self._error: ProviderError | None = None

    def __enter__(self) -> Self:
        provider = provider_at(self._address)
        # Shown its earlier calls but no tools, a model writes the next call into its answer.
        self._in_words = not (self._may_call or provider.can_forbid_calls)
        self._request = self._tools.request_in_words() if self._in_words else self._tools.request()
        self._running = loop.start(self._run(provider))
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.cancel()

    def gather(self, seconds: float) -> None:
        """Let pieces collect for this long, or until the stream ends. The thread is not woken for each."""
        self._ended.wait(seconds)

    def take(self, timeout: float | None = None) -> list[Piece]:
        """Return the pieces received so far, waiting up to `timeout` for the first. `End` comes last.

        An error is raised only once everything that came before it has been taken.
        """
        with self._received:
            self._received.wait_for(lambda: self._pieces or self._error, timeout)
            if self._error and not self._pieces:
                raise self._error
            pieces, self._pieces = self._pieces, []
            return pieces

    async def _run(self, provider: Provider) -> None:
        try:
            with classified_errors(self._address):
                end = await self._ask(provider)
                calls = self._tools.received(self._calls, end.cut_off)
        except ProviderError as error:
            # A server that has begun to answer took the request, so a plainer one would not help.
            error.unknown_wording &= not self._has_output
            self._deliver(self._cleaner.flush(), error)
        else:
            self._deliver([*self._cleaner.flush(), *calls, end])
        self._ended.set()

    async def _ask(self, provider: Provider) -> End:
        """Send the request, and once more with its earlier calls as text if they may be why it is refused.

        Servers refuse a call that another model made, or whose signature no longer fits the prompt.
        """
        try:
            with classified_errors(self._address):
                return await self._relay(provider, self._request)
        except ProviderError as error:
            is_unexplained = error.unknown_wording and error.status in (400, 404, 422)
            is_about_form = is_unexplained or error.problem is Problem.NO_SYSTEM_ROLE
            if self._has_output or self._in_words or not (is_about_form and self._tools.has_calls):
                raise
        return await self._relay(provider, self._tools.request_in_words())

    async def _relay(self, provider: Provider, request: Request) -> End:
        longest_pinging = PINGING_FACTOR * self._stall_seconds
        heard_at = time.monotonic()
        async with aclosing(provider.stream(request)) as stream:
            while True:
                timeout = self._pause_seconds if self._has_output else self._stall_seconds
                try:
                    async with asyncio.timeout(timeout):
                        piece = await anext(stream, None)
                except TimeoutError:
                    raise ProviderError(Problem.STALLED, f"Silent for {timeout:g} s.") from None
                match piece:
                    case None:
                        raise ProviderError(Problem.BROKEN_STREAM, "The stream closed before its end.")
                    case End():
                        return piece
                    case Ping():
                        if time.monotonic() - heard_at > longest_pinging:
                            raise ProviderError(Problem.STALLED, f"Only pings for {longest_pinging:g} s.")
                        continue
                    case Busy():
                        self._deliver([piece])
                    case ToolCall():
                        self._calls.append(piece)
                    case Text() | Reasoning():
                        self._has_output = True
                        self._deliver(self._cleaner.feed(piece))
                heard_at = time.monotonic()

    def _deliver(self, pieces: Sequence[Piece], error: ProviderError | None = None) -> None:
        with self._received:
            self._pieces.extend(pieces)
            self._error = error
            self._received.notify()
