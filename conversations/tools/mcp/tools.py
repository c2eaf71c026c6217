"""Offer a turn the stored tools of the servers that its account may use, and run them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.utils import translation

from conversations.tools.base import (
    Arguments,
    Context,
    OutcomeUnknown,
    Result,
    Tool,
    ToolError,
    always,
    never,
)
from conversations.tools.mcp import client, listings, policies, results, servers
from conversations.tools.mcp.models import Consent, ListedTool
from conversations.tools.mcp.problems import Unreachable
from conversations.tools.mcp.servers import Server
from pippa.base.database import release_connection
from pippa.errors import DATABASE_TROUBLE

CONNECT_SECONDS = 20
CALL_SECONDS = 60


def tools(context: Context) -> Iterator[Tool]:
    """Read only the database and the operator's file, so that no server can delay a turn."""
    configured = servers.configured()
    stored = listings.stored(configured)
    for server in configured:
        choices = policies.choices(server)
        if not choices.admit(context.turn.conversation.account):
            continue
        for tool in stored[server.name].offered_tools:
            if (consent := choices.consent(tool)) != Consent.NEVER:
                yield Tool(
                    tool.name,
                    tool.description,
                    tool.parameters,
                    partial(_run, server, tool),
                    changes=not choices.only_reads(tool),
                    outside=True,
                    needs_consent=always if consent == Consent.ASK else never,
                )


def _run(server: Server, tool: ListedTool, context: Context, arguments: Arguments) -> Result:
    try:
        answer = _call(server, tool, context, arguments)
    except DATABASE_TROUBLE:
        raise ToolError("Pippa's database is busy, so the call was not sent.") from None
    except OutcomeUnknown:
        listings.check_soon(server)
        raise
    result = results.read(answer)
    if answer.get("isError"):
        raise ToolError(server.redact(result.text))
    return result


def _call(server: Server, tool: ListedTool, context: Context, arguments: Arguments) -> dict[str, Any]:
    """Send the call. The database is used only before that, so its failure means that nothing was sent."""
    if server not in servers.configured():
        raise ToolError("The server has been changed or removed, so the call was not sent.")
    release_connection()
    try:
        with client.connected(server, CONNECT_SECONDS, context.stopped) as (session, current):
            listings.record_tools(server, current)
            _check_still_allowed(server, next((t for t in current if t.name == tool.name), None), context)
            release_connection()
            return session.call(tool.own_name, arguments, CALL_SECONDS, context.stopped)
    except Unreachable as error:
        listings.record_failure(server, error)
        with translation.override("en"):
            raise ToolError(f"The server is not available. {error.problem.label} Nothing was sent.") from None


def _check_still_allowed(server: Server, tool: ListedTool | None, context: Context) -> None:
    """Judge the tool as its server describes it now, by the owner's choices as they are now."""
    choices, step = policies.choices(server), context.step
    if tool is None:
        raise ToolError("The server no longer has this tool.")
    if not choices.admit(context.turn.conversation.account) or choices.consent(tool) == Consent.NEVER:
        raise ToolError("The owner no longer allows this tool, so the call was not sent.")
    if step and step.created_at < listings.stored([server])[server.name].created_at:
        raise ToolError("The server has been changed since this call was made, so it was not sent.")
    if choices.consent(tool) == Consent.ASK and not (step and step.approved_at):
        raise ToolError("The tool has changed and now needs the person's consent. The call was not sent.")
    if context.stopped.is_set():
        raise ToolError("The call was stopped before it was sent.")
