"""One `kill -9` catches a conversation at each boundary of a step. Real MCP servers count the calls."""

import os
import signal
import sqlite3
from collections import Counter
from contextlib import closing

import psycopg

from tests.support.mcp_server import McpServer, write_config
from tests.support.model_script import STALL, Failure, Script, Use
from tests.support.waiting import until

ALLOW_ALL_BUT_ASKING = """
from conversations.tools.mcp import listings, policies, servers

for server in (each for each in servers.configured() if each.name != "asking"):
    tools = listings.stored([server])[server.name].tools
    policies.save(server, trusted=True, members=[], consents=[(tool, "always") for tool in tools])
"""
LET_LEASES_EXPIRE = "UPDATE conversations_reply SET leased_until = started_at WHERE leased_until IS NOT NULL"
STARTED = "SELECT 1 FROM conversations_step WHERE tool = 'frozen__send_note' AND started_at IS NOT NULL"


def sql(engine, statement):
    url, path = engine.env["DATABASE_URL"], engine.data_dir / "pippa.sqlite3"
    with closing(psycopg.connect(url) if url else sqlite3.connect(path)) as database, database:
        cursor = database.execute(statement)
        return cursor.description and cursor.fetchall()


def send(server, text, **fields):
    return Use(f"{server}__send_note", {"text": text}, **fields)


FIRST_ROUNDS = {
    "not yet stored": [send("quick", "not yet stored")],
    "awaiting consent": [send("asking", "awaiting consent")],
    "started, not received": [send("frozen", "started, not received")],
    "received": [send("stuck", "received"), send("quick", "stored, not started")],
    "reading": [Use("stuck__read_notes")],
    "result stored": [send("quick", "result stored", signature="sealed-thought")],
    "insisting": [send("stuck", "insisting")],
}


class Model:
    """It answers from results, stalls where the kill is to find it, and once fails after the restart."""

    def __init__(self):
        self.killed, self.stalled, self.last = False, set(), {}
        self.failures = [Failure(503, retry_after=0)]

    def respond(self, call):
        [case] = [
            case for case in FIRST_ROUNDS if f"<{case}>" in call.messages[1]["content"].splitlines()[-1]
        ]
        self.last[case] = call
        if not self.killed and (call.used or case == "not yet stored"):
            self.stalled.add(case)
            return Script(["Half", STALL] if call.used else [*FIRST_ROUNDS[case], STALL])
        if not call.used or (case == "insisting" and len(call.used) == 1):
            return Script(FIRST_ROUNDS[case])
        return self.failures.pop() if case == "result stored" and self.failures else "Finished."


def test_a_change_runs_at_most_once_wherever_the_engine_is_killed(new_engine, tmp_path):
    servers = {name: McpServer(tmp_path / name) for name in ("quick", "asking", "frozen", "stuck")}
    config = write_config(tmp_path / "mcp.json", **{name: each.entry() for name, each in servers.items()})
    engine, model = new_engine(PIPPA_MCP_CONFIG=config, PIPPA_LEASE_SECONDS=600).start(), Model()
    engine.shell(ALLOW_ALL_BUT_ASKING)
    engine.model.respond, person = model.respond, engine.owner
    servers["stuck"].hang()
    frozen = servers["frozen"].starts[-1]["pid"]
    os.kill(frozen, signal.SIGSTOP)
    try:
        ids = {case: person.send(person.new_conversation(), f"<{case}>") for case in FIRST_ROUNDS}

        def steps(case):
            return person.turn(ids[case])["steps"]

        def statuses(case):
            return [step["status"] for step in steps(case)]

        until(lambda: len(servers["stuck"].calls) == 3 and len(model.stalled) == 2, 60)
        until(lambda: statuses("awaiting consent") == ["awaiting_approval"], 60)
        until(lambda: sql(engine, STARTED), 60)
        before = {case: [step["id"] for step in steps(case)] for case in ids}
        engine.kill()
    finally:
        os.kill(frozen, signal.SIGKILL)
    model.killed = True
    servers["stuck"].recover()
    sql(engine, LET_LEASES_EXPIRE)
    engine.start()

    until(lambda: statuses("insisting") == ["unknown", "awaiting_approval"], 60)
    assert (statuses("awaiting consent"), servers["asking"].calls) == (["awaiting_approval"], [])
    for case, approved in (("awaiting consent", True), ("insisting", False)):
        person.call("POST", f"/api/turns/{ids[case]}/steps/{steps(case)[-1]['id']}", {"approved": approved})
    turns = {case: person.finished(request_id) for case, request_id in ids.items()}

    assert {turn["answer"] for turn in turns.values()} == {"Finished."}
    assert {case: statuses(case) for case in ids} == {
        "not yet stored": ["done"],
        "awaiting consent": ["done"],
        "started, not received": ["unknown"],
        "received": ["unknown", "done"],
        "reading": ["done"],
        "result stored": ["done"],
        "insisting": ["unknown", "declined"],
    }
    calls = [call for server in servers.values() for call in server.calls]
    once = [
        "not yet stored",
        "awaiting consent",
        "received",
        "stored, not started",
        "result stored",
        "insisting",
    ]
    assert Counter(call["arguments"].get("text") for call in calls) == {**dict.fromkeys(once, 1), None: 2}
    for case, turn in turns.items():
        assert [step["id"] for step in turn["steps"]][: len(before[case])] == before[case]
        is_unknown = "unknown" in statuses(case)
        assert any("don't know if it went through" in notice for notice in turn["notices"]) == is_unknown
        assert ("is unknown" in model.last[case].results[0]) == is_unknown
    assert not model.failures
    assert "sealed-thought" in str(model.last["result stored"].body)
