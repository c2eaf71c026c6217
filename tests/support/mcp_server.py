"""Steer `mcp_program.py`, a real MCP server that counts its calls in a file, across any number of restarts.

Give an engine `PIPPA_MCP_CONFIG=write_config(path, notes=server.entry())`. It then has `notes__send_note`,
which changes the world, and `notes__read_notes`, which is marked read-only.
"""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

PROGRAM = Path(__file__).with_name("mcp_program.py")
CALL, LIST, START = "tools/call", "tools/list", "start"

SEND_NOTE = {
    "name": "send_note",
    "description": "Send a note.",
    "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
}
READ_NOTES = {
    "name": "read_notes",
    "description": "Read the notes.",
    "inputSchema": {"type": "object", "properties": {}},
    "annotations": {"readOnlyHint": True},
}


def write_config(path, **entries):
    path.write_text(json.dumps({"mcpServers": entries}))
    return str(path)


def choose(engine, name, *, always=(), trusted=False, members=()):
    """Save the owner's choices in a started engine. `always` holds names such as `notes__send_note`."""
    engine.shell(f"""
from conversations.tools.mcp import listings, policies, servers
from pippa.accounts.models import Account

[server] = [server for server in servers.configured() if server.name == {name!r}]
tools = {{tool.name: tool for tool in listings.stored([server])[server.name].tools}}
consents = [(tools[name], "always") for name in {always!r}]
members = Account.objects.filter(username__in={members!r})
policies.save(server, trusted={trusted!r}, members=members, consents=consents)
""")


def is_running(pid):
    """A process that has ended counts as gone even while nothing has reaped it, as in a container."""
    try:
        os.kill(pid, 0)
        return sys.platform != "linux" or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return False


class McpServer:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._arguments = ["-I", "-S", str(PROGRAM), str(folder)]
        self._script = {"port": 0}
        self.reset()

    def entry(self, **more):
        """Its entry in the operator's file, as a stdio program."""
        return {"command": sys.executable, "args": self._arguments, **more}

    @contextmanager
    def over_http(self):
        """Run it as a streamable HTTP server, and give its address, which is the same each time."""
        command = [sys.executable, *self._arguments, "http"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            self.set(port=int(process.stdout.readline()))
            yield f"http://127.0.0.1:{self._script['port']}/mcp"

    def reset(self):
        """Behave well, and count calls from zero."""
        self.set(tools=[SEND_NOTE, READ_NOTES], faults={}, reply=None, last_words="Out of ink")
        self.set(required_headers={}, statuses={}, stays_after_input_ends=False)
        (self.folder / "calls.jsonl").unlink(missing_ok=True)

    def set(self, **changes):
        """Change what `reset` sets. A running server follows at once."""
        self._script |= changes
        draft = self.folder / "script.draft"
        draft.write_text(json.dumps(self._script))
        draft.replace(self.folder / "script.json")

    def hang(self, at=CALL):
        """Give no answer until `recover`. A call is counted first, as it is with every fault."""
        self.set(faults={at: "hang"})

    def crash(self, at=CALL):
        self.set(faults={at: "crash"})

    def delay(self, seconds, at=CALL):
        self.set(faults={at: seconds})

    def recover(self):
        self.set(faults={})

    def answer(self, *content, **more):
        """Answer every call with this result."""
        self.set(reply={"result": {"content": content, **more}})

    @property
    def calls(self):
        """Every call that arrived, as `{"tool", "arguments"}`."""
        return self._entries("calls")

    @property
    def starts(self):
        """Every process that was started, as `{"pid", "environment"}`."""
        return self._entries("starts")

    def _entries(self, name):
        path = self.folder / f"{name}.jsonl"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []
