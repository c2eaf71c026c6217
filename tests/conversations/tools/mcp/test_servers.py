"""A bad file or a bad server costs only its own tools, and says why without its secrets."""

import json
import re
import sys
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import example, given
from hypothesis import strategies as st

from conversations.tools.base import ToolError
from conversations.tools.mcp import client, listings, servers
from conversations.tools.mcp.models import GRACE, AddedServer, Listing
from pippa.operations.doctor import Level
from pippa.operations.doctor.mcp import mcp_servers
from tests.support.mcp_server import LIST, SEND_NOTE, START, McpServer, is_running
from tests.support.services import free_port
from tests.support.waiting import until

SECRET = "s3cret-token"
NOTES_TOOLS = {"notes__send_note", "notes__read_notes"}


def refresh():
    checks = listings.refresh()
    for check in checks:
        check.join()
    return len(checks)


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "cannot be read: No such file"),
        (b'{"mcpServers": {\n"a": {"url": s3cret-token}}}', "not valid JSON, at line 2, column 14"),
        (b'{"servers": {}}', 'named "mcpServers"'),
        (b'{"mcpServers": []}', 'named "mcpServers"'),
        (b'{"\xff\xff": 1}', 'named "mcpServers"'),
    ],
)
def test_a_bad_file_is_explained_and_the_servers_in_settings_remain(mcp, content, words):
    AddedServer.objects.create(name="added", url="http://127.0.0.1:1/mcp")
    if content:
        mcp.path.write_bytes(content)
    [finding] = mcp_servers(has_database=False)
    assert finding.level == Level.PROBLEM
    assert words in finding.message
    assert SECRET not in finding.message
    assert [server.name for server in servers.configured()] == ["added"]


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (SECRET, "must be a JSON object"),
        ({}, 'either "command" or "url"'),
        ({"command": "a", "url": "http://localhost"}, 'either "command" or "url"'),
        ({"command": "a", "args": SECRET}, "args: "),
        ({"command": "a", "env": {"KEY": [SECRET]}}, "env: "),
        ({"url": f"ftp://{SECRET}"}, "url: it must be an http"),
        ({"url": f"http://localhost:{SECRET}"}, "url: it must be an http"),
        ({"url": "http://localhost", "headers": {"Key": f"{SECRET}\nX: y"}}, "headers: "),
        ({"url": "http://localhost", "headers": {f"Key: {SECRET}": ""}}, "headers: "),
        ({"url": "http://localhost", "type": "sse"}, "type: "),
    ],
)
def test_a_bad_entry_is_explained_without_its_values(mcp, entry, words):
    mcp.configure(bad=entry)
    [finding] = mcp_servers()
    assert words in finding.message
    assert words in mcp.listing("bad").detail
    assert SECRET not in finding.message + mcp.listing("bad").detail


@pytest.mark.any_database
def test_a_file_written_for_another_program_is_read(mcp):
    entries = {
        "a": {"command": "a", "args": [80], "autoApprove": []},
        "b": {"command": "b", "disabled": True},
    }
    mcp.path.write_text(json.dumps({"mcpServers": entries, "theme": "dark"}), encoding="utf-8-sig")
    assert [server.command for server in servers.configured()] == [("a", "80")]


@pytest.mark.any_database
def test_each_failing_server_costs_only_its_own_tools_and_doctor_says_why(mcp, notes, tmp_path, caplog):
    crashing, locked = McpServer(tmp_path / "crashing"), McpServer(tmp_path / "locked")
    crashing.crash(START)
    crashing.set(last_words=f"The key {SECRET} is wrong")
    locked.set(required_headers={"Authorization": "Bearer another"})
    with locked.over_http() as url:
        mcp.configure(
            notes=notes.entry(),
            invalid={},
            missing={"command": str(tmp_path / "no-such-program")},
            crashing=crashing.entry(env={"KEY": f"Bearer {SECRET}"}),
            down={"url": f"http://127.0.0.1:{free_port()}/{SECRET}"},
            locked={"url": url, "headers": {"Authorization": f"Bearer {SECRET}"}},
        )
        findings = dict(zip((server.name for server in servers.configured()), mcp_servers(), strict=True))
    assert set(mcp.offered()) == NOTES_TOOLS
    assert findings.pop("notes").message == "The MCP server notes answers, with 2 tools."
    assert all(finding.level == Level.PROBLEM and finding.fix for finding in findings.values())
    assert "no-such-program: No such file" in findings["missing"].message
    assert "The key [hidden] is wrong" in findings["crashing"].message
    assert "could not connect" in findings["down"].message
    assert "refused Pippa's credentials. HTTP 401" in findings["locked"].message
    assert SECRET not in f"{findings} {list(Listing.objects.values())} {caplog.text}"
    until(lambda: not is_running(notes.starts[1]["pid"]), what="the doctor's program to end")


@pytest.mark.any_database
@pytest.mark.slow
def test_a_server_that_never_answers_is_called_slow_and_ended(mcp, notes, monkeypatch):
    notes.hang(START)
    monkeypatch.setattr(listings, "CHECK_SECONDS", 0.05)
    mcp.configure(notes=notes.entry())
    assert mcp.listing().problem == "slow"
    until(lambda: notes.starts and not is_running(notes.starts[0]["pid"]))


@pytest.mark.any_database
def test_the_headers_are_sent(mcp, notes):
    notes.set(required_headers={"Authorization": f"Bearer {SECRET}"})
    with notes.over_http() as url:
        AddedServer.objects.create(name="notes", url=url, headers={"Authorization": f"Bearer {SECRET}"})
        mcp.check()
    assert set(mcp.offered()) == NOTES_TOOLS


@pytest.mark.any_database
def test_a_program_gets_its_own_variables_and_none_of_pippas(mcp, notes, monkeypatch):
    monkeypatch.setenv("PIPPA_MODEL_KEY", SECRET)
    monkeypatch.setenv("DATABASE_URL", SECRET)
    mcp.configure(notes=notes.entry(env={"OWN": "yes"}))
    environment = notes.starts[0]["environment"]
    assert (environment["OWN"], "PATH" in environment, SECRET in environment.values()) == ("yes", True, False)


@pytest.mark.any_database
def test_a_program_starts_beside_the_file_and_may_print_a_banner(mcp, notes):
    (mcp.path.parent / "start.sh").write_text('echo Welcome\nexec "$@"\n')
    mcp.configure(notes={"command": "sh", "args": ["start.sh", sys.executable, *notes.entry()["args"]]})
    assert set(mcp.offered()) == NOTES_TOOLS


@pytest.mark.any_database
def test_what_a_program_printed_after_a_call_is_not_stored(mcp, program):
    mcp.run()
    program.set(last_words="While sending 안녕")
    program.crash(LIST)
    [session] = client._sessions.values()
    with pytest.raises(listings.Unreachable) as raised:
        session.list_tools(30, mcp.context.stopped)
    assert (raised.value.problem, raised.value.detail) == ("exited", "")


def test_tools_are_listed_from_the_database_in_the_servers_order_whatever_it_is_doing(mcp, notes):
    schema = {"type": "object", "properties": {"zebra": {"description": "\0"}, "a": {}}}
    notes.set(tools=[{"name": f"tool{n}", "inputSchema": schema} for n in range(5)])
    mcp.configure(notes=notes.entry())
    notes.hang(LIST)
    assert list(mcp.offered()) == [f"notes__tool{n}" for n in range(5)]
    assert list(mcp.offered()["notes__tool0"].parameters["properties"]) == ["zebra", "a"]


@pytest.mark.any_database
def test_the_tools_of_a_server_that_stays_down_are_withdrawn_until_it_is_back(mcp, program):
    program.crash(LIST)
    with pytest.raises(ToolError, match="Nothing was sent"):
        mcp.run()
    assert set(mcp.offered()) == NOTES_TOOLS
    Listing.objects.update(failing_since=timezone.now() - GRACE - timedelta(seconds=1))
    assert mcp.offered() == {}
    program.recover()
    mcp.check()
    assert set(mcp.offered()) == NOTES_TOOLS


@pytest.mark.django_db(transaction=True)
def test_the_background_pass_follows_the_file_and_the_server(mcp, notes):
    mcp.path.write_text(json.dumps({"mcpServers": {"notes": notes.entry()}}))
    assert (refresh(), refresh()) == (1, 0)
    notes.set(tools=[SEND_NOTE])
    listings.check_soon(server := mcp.server())
    with client.connected(server, 30, mcp.context.stopped):
        assert refresh() == 0
    assert (refresh(), set(mcp.offered())) == (1, {"notes__send_note"})
    mcp.configure()
    assert (refresh(), mcp.offered()) == (0, {})
    until(lambda: not is_running(notes.starts[0]["pid"]))


names = st.text("a1_-. 한", max_size=4) | st.text("a_", min_size=55, max_size=80)


@given(st.sets(st.tuples(names, names), max_size=8))
@example({("a__b", "c"), ("a", "b__c"), ("a_", "b"), ("a", "_b"), ("a", "b.c"), ("a", "b_c")})
def test_names_are_acceptable_to_every_provider_and_unique(pairs):
    made = {client.tool_name(server, tool) for server, tool in pairs}
    assert len(made) == len(pairs)
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) and "__" in name for name in made)


def test_a_name_that_must_change_keeps_what_it_can():
    assert client.tool_name("my-notes", "send_note") == "my-notes__send_note"
    assert client.tool_name("notes", "files.read").startswith("notes__files_read_")
    assert "__send_note_" in client.tool_name("n" * 80, "send_note")


@pytest.mark.any_database
@pytest.mark.django_db(transaction=True)
def test_a_worker_starts_without_a_server_that_hangs(mcp, notes, monkeypatch):
    notes.hang(START)
    mcp.path.write_text(json.dumps({"mcpServers": {"notes": notes.entry()}}))
    monkeypatch.setattr(listings, "START_SECONDS", 0.05)
    listings.prepare()
    assert mcp.offered() == {}
    notes.recover()
    until(lambda: set(mcp.offered()) == NOTES_TOOLS and not client.is_in_use(mcp.server()))
