"""Open the SDK's two transports, with limits on what a server may send."""

import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from conversations.tools.mcp.servers import Server

MOST_MESSAGE_BYTES = 32 * 1024**2
KEPT_ERROR_BYTES = 16 * 1024
LAUNCHER = Path(__file__).with_name("launcher.py")


class ErrorOutput:
    """The end of what a program wrote to stderr. It may hold secrets, so it is kept out of the log."""

    def __init__(self) -> None:
        self._end = b""
        self._reader: threading.Thread | None = None

    def follow(self, descriptor: int) -> None:
        def read() -> None:
            while chunk := os.read(descriptor, KEPT_ERROR_BYTES):
                self._end = (self._end + chunk)[-KEPT_ERROR_BYTES:]
            os.close(descriptor)

        self._reader = threading.Thread(target=read, name="mcp-stderr", daemon=True)
        self._reader.start()

    def text(self) -> str:
        if self._reader:
            self._reader.join(0.5)
        return self._end.decode(errors="replace")


@asynccontextmanager
async def program(server: Server, error_output: ErrorOutput) -> AsyncIterator[Any]:
    """Start the program. The SDK passes it only HOME, PATH and the like from Pippa's environment."""
    launcher = [sys.executable, "-I", "-S", str(LAUNCHER), str(os.getpid()), str(MOST_MESSAGE_BYTES)]
    # On Windows the SDK puts the program in a job object, which ends with the engine.
    command, *args = server.command if sys.platform == "win32" else (*launcher, *server.command)
    parameters = StdioServerParameters(command=command, args=args, env=dict(server.env), cwd=server.folder)
    reading, writing = os.pipe()
    error_output.follow(reading)
    with os.fdopen(writing, "w") as errors:
        async with stdio_client(parameters, errors) as streams:
            errors.close()
            yield streams


class BadStatus(httpx2.RequestError):
    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status


@asynccontextmanager
async def http(server: Server) -> AsyncIterator[Any]:
    # Uncompressed, so that the bytes counted are the bytes held.
    headers = {"Accept-Encoding": "identity", **server.headers}
    timeout = httpx2.Timeout(None, connect=10)
    async with (
        httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks={"response": [_check]}) as client,
        streamable_http_client(
            server.url, http_client=client, max_sse_event_size=None, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams


async def _check(response: httpx2.Response) -> None:
    """Raise for a status that the SDK would report as the server's own error, and limit the body."""
    # An older server may refuse the SDK's first probe in any way. A 400 or 404 is part of the protocol.
    is_probe = response.request.headers.get("Mcp-Method") == "server/discover"
    if response.is_error and response.status_code not in (400, 404) and not is_probe:
        raise BadStatus(response.status_code)
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _LimitedStream(response.stream)


class _LimitedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MOST_MESSAGE_BYTES:
                raise httpx2.ReadError("It sent a message that is too large.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
