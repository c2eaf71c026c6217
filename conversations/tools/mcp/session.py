"""One connection to a server, through the SDK, for threads to use. Importing this takes a second."""

import asyncio
import threading
import time
from collections.abc import Coroutine
from concurrent import futures
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from conversations.providers.redaction import redact_json
from conversations.tools.base import Arguments, OutcomeUnknown, ToolError
from conversations.tools.mcp import transports
from conversations.tools.mcp.problems import Problem, Unreachable
from conversations.tools.mcp.servers import Server
from pippa.base.text import storable

T = TypeVar("T")
Json = dict[str, Any]

MOST_TOOLS = 500
LONGEST_DETAIL = 500
POLL_SECONDS = 0.1
UNREADABLE_ANSWER = (types.PARSE_ERROR, types.INVALID_REQUEST)
"""The codes that the SDK itself gives to an answer that it cannot use."""

# Not the providers' loop, where a busy server would hold up every answer.
_loop = asyncio.new_event_loop()
threading.Thread(target=_loop.run_forever, name="mcp", daemon=True).start()


class Stopped(ToolError):
    """Nobody waits for the answer any more."""


class Session:
    """It starts connecting at once, and stays connected until it is closed."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.has_listed = False
        self._has_called = False
        self._error_output = transports.ErrorOutput()
        self._client: futures.Future[Client] = futures.Future()
        self._closing = asyncio.Event()
        self._holder = asyncio.run_coroutine_threadsafe(self._hold(), _loop)

    def close(self) -> None:
        _loop.call_soon_threadsafe(self._closing.set)

    def list_tools(self, seconds: float, stopped: threading.Event) -> list[Json]:
        try:
            tools = _wait_for(self._list_tools(), seconds, stopped)
        except Stopped:
            raise
        except Exception as error:
            raise self._diagnose(error) from None
        self.has_listed = True
        return tools

    def call(self, name: str, arguments: Arguments, seconds: float, stopped: threading.Event) -> Json:
        """Send one call, once. Raise `OutcomeUnknown` unless it was answered, refused or never sent."""
        self._has_called = True
        # `Client.call_tool` sends a call again after some answers. Its session does not.
        call = self._client.result().session.call_tool(name, dict(arguments))
        try:
            return self._as_json(_wait_for(call, seconds, stopped))
        except TimeoutError:
            raise OutcomeUnknown(f"The server gave no answer in {seconds:g} seconds.") from None
        except Exception as error:
            raise self._failure(error) from None

    async def _hold(self) -> None:
        # The SDK cleans up after anyio's cancellation, but not after asyncio's.
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._connect)
            await self._closing.wait()
            tasks.cancel_scope.cancel()

    async def _connect(self) -> None:
        server = self.server
        transport = transports.http(server) if server.url else transports.program(server, self._error_output)
        try:
            async with Client(transport, cache=None, validate_tool_results=False) as client:
                self._client.set_result(client)
                await anyio.sleep_forever()
        except Exception as error:
            if not self._client.done():
                self._client.set_exception(error)

    async def _list_tools(self) -> list[Json]:
        client = await asyncio.shield(asyncio.wrap_future(self._client))
        if client.server_capabilities.tools is None:
            return []
        page = await client.list_tools()
        tools = list(page.tools)
        while page.next_cursor and page.tools and len(tools) < MOST_TOOLS:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        return [self._as_json(tool) for tool in tools[:MOST_TOOLS]]

    def _as_json(self, model: Any) -> Json:
        sent = model.model_dump(mode="json", by_alias=True, exclude_none=True)
        return dict(redact_json(sent, self.server.keys))

    def _diagnose(self, error: BaseException) -> Unreachable:
        match error := _cause(error):
            case TimeoutError():
                problem, detail = Problem.SLOW, self._last_output()
            case transports.BadStatus(status=401 | 403):
                problem, detail = Problem.UNAUTHORISED, str(error)
            case transports.BadStatus():
                problem, detail = Problem.BAD_ANSWER, str(error)
            case httpx2.RequestError():
                problem, detail = Problem.NO_CONNECTION, str(error) or type(error).__name__
            case ConnectionClosedError() if self.server.command:
                problem, detail = Problem.EXITED, self._last_output()
            case OSError() if self.server.command:
                problem, detail = Problem.EXITED, str(error)
            case MCPError():
                problem, detail = Problem.BAD_ANSWER, error.message
            case _:
                problem, detail = Problem.BAD_ANSWER, type(error).__name__
        return Unreachable(problem, storable(self.server.redact(detail)).strip()[-LONGEST_DETAIL:])

    def _last_output(self) -> str:
        """After a call it may quote someone's conversation, which is not for the owner's page."""
        return "" if self._has_called else self._error_output.text()

    def _failure(self, error: BaseException) -> ToolError:
        match error := _cause(error):
            case httpx2.ConnectError() | httpx2.ConnectTimeout():
                return ToolError("The server could not be reached, so the call was not sent.")
            case transports.BadStatus() if error.status < 500:
                return ToolError(f"The server refused the call, with {error}.")
            case ConnectionClosedError() | httpx2.RequestError() | Stopped():
                return OutcomeUnknown("The call was sent, but it was cut off before the server answered.")
            case MCPError() if error.code not in UNREADABLE_ANSWER:
                return ToolError(f"The server answered with an error: {self.server.redact(error.message)}")
        return OutcomeUnknown("The call was sent, but the server's answer could not be read.")


def _wait_for(work: Coroutine[Any, Any, T], seconds: float, stopped: threading.Event) -> T:
    """Run `work` on the loop. Giving up cancels it, and the SDK then tells the server."""
    future = asyncio.run_coroutine_threadsafe(work, _loop)
    deadline = time.monotonic() + seconds
    while not futures.wait([future], POLL_SECONDS).done:
        if (stopped.is_set() or time.monotonic() > deadline) and future.cancel():
            raise Stopped("The call was stopped before it was sent.") if stopped.is_set() else TimeoutError
    return future.result()


def _cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return (error.__cause__ or error) if isinstance(error, ConnectionClosedError) else error
