"""One streamed request, as a worker's thread sees it."""

import asyncio
import threading
from collections.abc import Sequence
from contextlib import aclosing
from typing import Self

from . import loop
from .addresses import provider_at
from .base import Address, Busy, End, Piece, Problem, Provider, ProviderError, Request
from .cleaning import Cleaner
from .errors import sorted_errors


class Call:
    """Starts on entering the `with`. Leaving it hangs up at once, whether or not the model is speaking."""

    def __init__(self, address: Address, request: Request, stall_seconds: float = 120) -> None:
        self._address = address
        self._request = request
        self._stall_seconds = stall_seconds
        self._cleaner = Cleaner()
        self._arrival = threading.Condition()
        self._pieces: list[Piece] = []
        self._error: ProviderError | None = None

    def __enter__(self) -> Self:
        self._running = loop.start(self._run(provider_at(self._address)))
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.cancel()

    def take(self, timeout: float | None = None) -> list[Piece]:
        """All the pieces that have arrived, waiting up to `timeout` for the first. `End` is the last of all.

        An error is raised only once everything that came before it has been taken.
        """
        with self._arrival:
            self._arrival.wait_for(lambda: self._pieces or self._error, timeout)
            if self._error and not self._pieces:
                raise self._error
            pieces, self._pieces = self._pieces, []
            return pieces

    async def _run(self, provider: Provider) -> None:
        try:
            with sorted_errors(self._address):
                end = await self._relay(provider)
        except ProviderError as error:
            self._deliver(self._cleaner.flush(), error)
        else:
            self._deliver([*self._cleaner.flush(), end])

    async def _relay(self, provider: Provider) -> End:
        async with aclosing(provider.stream(self._request)) as stream:
            while True:
                try:
                    async with asyncio.timeout(self._stall_seconds):
                        piece = await anext(stream, None)
                except TimeoutError:
                    raise ProviderError(Problem.STALLED, f"Silent for {self._stall_seconds:g} s.") from None
                match piece:
                    case None:
                        raise ProviderError(Problem.BROKEN_STREAM, "The stream closed before its end.")
                    case End():
                        return piece
                    case Busy():
                        self._deliver([piece])
                    case _:
                        self._deliver(self._cleaner.feed(piece))

    def _deliver(self, pieces: Sequence[Piece], error: ProviderError | None = None) -> None:
        with self._arrival:
            self._pieces.extend(pieces)
            self._error = error
            self._arrival.notify()
