"""Keep each server's state and tools stored, by checking it in the background."""

import json
import logging
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from conversations.tools.base import ToolError
from conversations.tools.mcp import client, servers
from conversations.tools.mcp.models import ListedTool, Listing
from conversations.tools.mcp.problems import Problem, Unreachable
from conversations.tools.mcp.servers import Server
from conversations.workers.lifecycle import stopping
from pippa.base.database import release_connection, sqlite_write_lock
from pippa.errors import DATABASE_TROUBLE

logger = logging.getLogger(__name__)

CHECK_SECONDS = 60
"""How long a server may take to start and list its tools. `npx` and `uvx` may have to download it first."""
START_SECONDS = 10
SHORT_START_SECONDS = 3
"""For a server that was slow last time, or whose stored tools can stand in."""
INTERVAL = timedelta(minutes=1)
SOONEST_RETRY = timedelta(seconds=2)
UNUSED_FOR = timedelta(days=30)


def stored(wanted: Iterable[Server]) -> dict[str, Listing]:
    """Return each server's listing by its name. One that was never checked gets an unsaved, empty one."""
    names = {server.fingerprint: server.name for server in wanted}
    found = Listing.objects.in_bulk(list(names), field_name="fingerprint")
    return {name: found.get(key) or Listing(fingerprint=key) for key, name in names.items()}


def prepare() -> None:
    """Check every server as a worker starts, and wait briefly for the answers.

    The first question thus has a healthy server's tools, though no turn ever waits for a listing.
    """
    try:
        servers.from_file()
    except servers.BadFile as error:
        logger.warning("PIPPA_MCP_CONFIG: %s", error)
    configured, began = servers.configured(), time.monotonic()
    listings = stored(configured)
    checks = [(_start_check(server), listings[server.name]) for server in configured]
    for check, listing in checks:
        seconds = (
            SHORT_START_SECONDS if listing.offered_tools or listing.problem == Problem.SLOW else START_SECONDS
        )
        check.join(began + seconds - time.monotonic())
    if (unused := Listing.objects.filter(due_at__lt=timezone.now() - UNUSED_FOR)).exists():
        with sqlite_write_lock():
            unused.exclude(fingerprint__in=[server.fingerprint for server in configured]).delete()


def refresh() -> list[threading.Thread]:
    """Start the checks that are due, each on its own thread and in only one of the workers."""
    configured = servers.configured()
    client.keep_only(configured)
    listings, now = stored(configured), timezone.now()
    # A program may be unable to answer during a call, and must not be restarted for it.
    due = [s for s in configured if listings[s.name].pk is None or listings[s.name].due_at <= now]
    return [_start_check(server) for server in due if not client.is_in_use(server) and _claim(server)]


def check(server: Server) -> None:
    try:
        with client.connected(server, CHECK_SECONDS, stopping) as (_session, tools):
            record_tools(server, tools)
    except Unreachable as error:
        record_failure(server, error)


def check_soon(server: Server) -> None:
    with sqlite_write_lock():
        _row(server).update(due_at=timezone.now(), checked_at=None)


def record_tools(server: Server, tools: list[ListedTool]) -> None:
    now = timezone.now()
    with sqlite_write_lock():
        _row(server).update(
            tools_json=json.dumps([asdict(tool) for tool in tools]),
            checked_at=now,
            due_at=now + INTERVAL,
            failing_since=None,
            problem="",
            detail="",
        )


def record_failure(server: Server, error: Unreachable) -> None:
    """Store why. The next check comes after as long as it has been failing, so the pauses double."""
    now = timezone.now()
    with sqlite_write_lock():
        row = _row(server)
        since = row.values_list("failing_since", flat=True).first()
        pause = min(max(now - (since or now), SOONEST_RETRY), INTERVAL)
        row.update(
            checked_at=now,
            due_at=now + pause,
            failing_since=since or now,
            problem=error.problem,
            detail=error.detail,
        )
    if since is None:
        logger.warning("MCP server %r: %s `pippa doctor` says more.", server.name, error.problem.label)


def _row(server: Server) -> QuerySet[Listing]:
    return Listing.objects.filter(pk=Listing.objects.get_or_create(fingerprint=server.fingerprint)[0].pk)


def _claim(server: Server) -> bool:
    with sqlite_write_lock():
        row, now = _row(server), timezone.now()
        return bool(row.filter(due_at__lte=now).update(due_at=now + timedelta(seconds=CHECK_SECONDS)))


def _start_check(server: Server) -> threading.Thread:
    def run() -> None:
        # Either way, the check comes due again.
        with suppress(ToolError, *DATABASE_TROUBLE):
            check(server)
        release_connection()

    thread = threading.Thread(target=run, name="mcp-check", daemon=True)
    thread.start()
    return thread
