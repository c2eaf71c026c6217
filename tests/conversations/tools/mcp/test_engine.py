"""Real engines with real MCP programs: the first question, several workers, and a kill."""

import sys

import pytest

from tests.support.mcp_server import START, McpServer, choose, is_running, write_config
from tests.support.model_script import Script, Use
from tests.support.waiting import until

# The test of several workers brings its own PostgreSQL.
pytestmark = [pytest.mark.any_database, pytest.mark.xdist_group("installations")]

SECRET = "s3cret-token"


def call(engine, tool="notes__send_note"):
    """Have the model call a tool for the owner, and return the turn's request id."""
    engine.model.queue(Script([Use(tool, {"text": "hi"})]), "Done.")
    return engine.owner.send(engine.owner.new_conversation(), "Send a note")


def test_the_first_question_has_the_tools_and_no_program_outlives_a_kill(new_engine, notes, tmp_path):
    notes.delay(0.3, at=START)
    notes.set(stays_after_input_ends=True)
    crashing = McpServer(tmp_path / "crashing")
    crashing.crash(START)
    crashing.set(last_words=SECRET)
    # As under npx, the server is not Pippa's own child. It also ignores SIGTERM.
    wrapped = ["-c", 'trap "" TERM; "$@"; true', "sh", sys.executable, *notes.entry()["args"]]
    entries = {"notes": {"command": "sh", "args": wrapped}, "crashing": crashing.entry(env={"KEY": SECRET})}
    engine = new_engine(PIPPA_MCP_CONFIG=write_config(tmp_path / "mcp.json", **entries)).start()

    request_id = call(engine)
    [step] = until(lambda: engine.owner.turn(request_id)["steps"])
    assert (step["status"], notes.calls) == ("awaiting_approval", [])
    engine.owner.call("POST", f"/api/turns/{request_id}/steps/{step['id']}", {"approved": True})
    [step] = engine.owner.finished(request_id)["steps"]
    assert (step["status"], step["result"]) == ("done", 'send_note ran with {"text": "hi"}')

    engine.kill()
    until(lambda: not any(is_running(start["pid"]) for start in notes.starts), what="the program to end")
    assert "MCP server 'crashing': Its program did not start" in engine.output
    assert SECRET not in engine.output


def test_each_worker_calls_through_its_own_program(new_engine, redis, notes, tmp_path):
    config = write_config(tmp_path / "mcp.json", notes=notes.entry())
    engine = new_engine(on_postgresql=True, PIPPA_MCP_CONFIG=config, REDIS_URL=redis.url).start("--no-worker")
    first, second = engine.spawn("worker"), engine.spawn("worker")
    until(lambda: engine.is_answering(first) and engine.is_answering(second), 90)
    until(lambda: len(notes.starts) == 2)
    choose(engine, "notes", always=["notes__send_note"])
    assert engine.owner.finished(call(engine))["steps"][0]["status"] == "done"
    first.terminate()
    until(lambda: sum(is_running(start["pid"]) for start in notes.starts) == 1)
    assert engine.owner.finished(call(engine))["steps"][0]["status"] == "done"
    assert (len(notes.calls), len(notes.starts)) == (2, 2)


def test_the_sdk_is_not_imported_while_no_server_is_configured(new_engine):
    code = """
import sys, pippa.server.processes, pippa.urls
from conversations.tools.mcp import listings
listings.prepare(), listings.refresh()
print({"conversations.tools.mcp.session", "conversations.tools.mcp.transports"} & sys.modules.keys())
"""
    assert new_engine().shell(code).strip() == "set()"
