"""Check that each MCP server lists its tools. A program is started for the check, and then ended."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from conversations.tools.mcp import client, servers
from conversations.tools.mcp.problems import FIXES, Unreachable
from pippa.base.text import one_line
from pippa.operations.doctor.findings import Finding, ok, problem

TIMEOUT_SECONDS = 20
LONGEST_MESSAGE = 700


def mcp_servers(*, has_database: bool = True) -> Iterator[Finding]:
    try:
        in_file = servers.from_file()
    except servers.BadFile as error:
        in_file = []
        yield problem(
            f"PIPPA_MCP_CONFIG: {error}", fix="Correct the file. Until then, its servers are not used."
        )
    if configured := servers.configured() if has_database else in_file:
        with ThreadPoolExecutor(len(configured)) as pool:
            yield from pool.map(_examine, configured)


def _examine(server: servers.Server) -> Finding:
    try:
        count = len(client.probe(server, TIMEOUT_SECONDS))
    except Unreachable as error:
        message = f"The MCP server {server.name} cannot be used. {error.problem.label} {error.detail}"
        return problem(one_line(message, LONGEST_MESSAGE), fix=str(FIXES[error.problem]))
    return ok(f"The MCP server {server.name} answers, with {count} tool{'' if count == 1 else 's'}.")
