import json
import threading
from dataclasses import replace

import pytest
from django.utils import timezone

from conversations.models import Step
from conversations.tools.base import Context
from conversations.tools.mcp import client, listings, policies, servers, tools
from tests.support.in_process import submit
from tests.support.mcp_server import McpServer


class Mcp:
    """The operator's file, the workers' checks, the owner's choices and a turn of the owner's."""

    def __init__(self, path, turn):
        self.path = path
        self.context = Context(turn, budget=None)

    def configure(self, **entries):
        self.path.write_text(json.dumps({"mcpServers": entries}))
        self.check()

    def check(self):
        for server in servers.configured():
            listings.check(server)

    def server(self, name="notes"):
        return next(server for server in servers.configured() if server.name == name)

    def listing(self, name="notes"):
        return listings.stored([self.server(name)])[name]

    def choose(self, trusted=False, members=(), **consents):
        chosen = [
            (tool, consents[tool.own_name]) for tool in self.listing().tools if tool.own_name in consents
        ]
        policies.save(self.server(), trusted=trusted, members=members, consents=chosen)

    def offered(self, turn=None):
        return {
            tool.name: tool for tool in tools.tools(replace(self.context, turn=turn or self.context.turn))
        }

    def asks(self):
        return {name: tool.needs_consent(self.context, {}) for name, tool in self.offered().items()}

    def run(self, tool="notes__send_note", step=None, stopped=None, arguments=None):
        """Call a tool, by default in a step that the person has allowed."""
        tool = self.offered()[tool] if isinstance(tool, str) else tool
        step = step or Step(approved_at=timezone.now())
        return tool.run(
            replace(self.context, step=step, stopped=stopped or threading.Event()),
            arguments or {"text": "안녕"},
        )


@pytest.fixture
def mcp(settings, tmp_path, conversation, no_certificates):
    conversation.account.is_superuser = conversation.account.is_staff = True
    conversation.account.save()
    settings.PIPPA_MCP_CONFIG = str(tmp_path / "mcp.json")
    yield Mcp(tmp_path / "mcp.json", submit(conversation, "Send a note"))
    client.keep_only([])


@pytest.fixture
def notes(tmp_path):
    return McpServer(tmp_path / "notes")


@pytest.fixture
def program(mcp, notes):
    """`notes`, configured as a program and checked."""
    mcp.configure(notes=notes.entry())
    return notes


@pytest.fixture(params=["stdio", "http"])
def either(request, mcp, notes):
    """`notes`, configured and checked, over each transport."""
    if request.param == "stdio":
        yield request.getfixturevalue("program")
        return
    with notes.over_http() as url:
        mcp.configure(notes={"url": url})
        yield notes
