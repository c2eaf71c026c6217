"""Keep one session a server in each process, and replace it when it has died."""

import hashlib
import re
import threading
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from conversations.tools.mcp.models import ListedTool
from conversations.tools.mcp.problems import Problem, Unreachable
from conversations.tools.mcp.servers import Server, fingerprint
from pippa.base.text import storable

if TYPE_CHECKING:
    from conversations.tools.mcp.session import Session

LIST_SECONDS = 10
"""How long a server that is already connected may take to list its tools."""
LONGEST_NAME = 64
LONGEST_DESCRIPTION = 2000

_lock = threading.Lock()
_sessions: dict[str, "Session"] = {}
_users: Counter["Session"] = Counter()


@contextmanager
def connected(
    server: Server, seconds: float, stopped: threading.Event
) -> Iterator[tuple["Session", list[ListedTool]]]:
    """Give a session that has just listed its tools, and those tools, or raise `Unreachable`.

    A connection that died while idle is thus found, and replaced, before any call is sent through it.
    """
    with _borrowed(server) as session:
        tools = None
        if not session.has_listed:
            tools = _list(session, seconds, stopped)
        else:
            with suppress(Unreachable):
                tools = _list(session, LIST_SECONDS, stopped)
        if tools is not None:
            yield session, tools
            return
    with _borrowed(server) as session:
        yield session, _list(session, seconds, stopped)


def probe(server: Server, seconds: float) -> list[ListedTool]:
    """List the tools through a session of its own, which is then closed."""
    with closing(_session_class(server)(server)) as session:
        return _listed(server, session.list_tools(seconds, threading.Event()))


def is_in_use(server: Server) -> bool:
    with _lock:
        return _sessions.get(server.fingerprint) in _users


def keep_only(servers: Collection[Server]) -> None:
    """Close the session of every other server, once its calls have ended."""
    with _lock:
        for key in _sessions.keys() - {server.fingerprint for server in servers}:
            _close_if_unwanted(_sessions.pop(key))


def tool_name(server: str, tool: str) -> str:
    """Return `SERVER__TOOL` in a form that every provider takes.

    A name that had to change ends in a hash, so that it is unique whatever other tools come and go.
    """
    name = f"{server}__{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]|^(?=[0-9-])", "_", name)
    if plain == name and len(name) <= LONGEST_NAME and name.partition("__")[0] == server:
        return name
    ending = "_" + hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:8]
    # A long server's name gives way first: the tool's tells a model more.
    excess = max(len(plain + ending) - LONGEST_NAME, 0)
    boundary = len(plain) - len(f"__{tool}")
    plain = plain[: min(boundary, max(boundary - excess, 16))] + plain[boundary:]
    return plain[: LONGEST_NAME - len(ending)] + ending


def _session_class(server: Server) -> type["Session"]:
    if server.fault:
        raise Unreachable(Problem.INVALID, server.fault)
    from conversations.tools.mcp.session import Session

    return Session


@contextmanager
def _borrowed(server: Server) -> Iterator["Session"]:
    new_session = _session_class(server)
    with _lock:
        session = _sessions[server.fingerprint] = _sessions.get(server.fingerprint) or new_session(server)
        _users[session] += 1
    try:
        yield session
    finally:
        with _lock:
            _users[session] -= 1
            if not _users[session]:
                del _users[session]
            _close_if_unwanted(session)


def _close_if_unwanted(session: "Session") -> None:
    if session not in _users and session not in _sessions.values():
        session.close()


def _list(session: "Session", seconds: float, stopped: threading.Event) -> list[ListedTool]:
    try:
        return _listed(session.server, session.list_tools(seconds, stopped))
    except Unreachable:
        with _lock:
            if _sessions.get(session.server.fingerprint) is session:
                del _sessions[session.server.fingerprint]
        raise


def _listed(server: Server, described: list[dict[str, Any]]) -> list[ListedTool]:
    tools = (
        ListedTool(
            name=tool_name(server.name, tool["name"]),
            own_name=tool["name"],
            description=storable(tool.get("description") or tool.get("title", ""))[:LONGEST_DESCRIPTION],
            parameters=tool["inputSchema"],
            read_only=tool.get("annotations", {}).get("readOnlyHint", False),
            fingerprint=fingerprint(
                [server.fingerprint, *map(tool.get, ("name", "description", "inputSchema", "annotations"))]
            ),
        )
        for tool in described
    )
    return list({tool.name: tool for tool in tools}.values())
