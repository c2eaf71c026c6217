"""Who may use a tool, and when it needs consent."""

import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from conversations import log
from conversations.models import Step
from conversations.tools.base import ToolError
from tests.support.in_process import submit
from tests.support.mcp_server import READ_NOTES, SEND_NOTE

pytestmark = pytest.mark.any_database

SEND, READ = "notes__send_note", "notes__read_notes"


@pytest.fixture
def members_turn(other_account):
    return submit(log.create_conversation(other_account, uuid.uuid4(), origin_surface="api")[0], "Hello")


def test_a_server_is_the_owners_alone_until_it_is_shared(mcp, program, members_turn):
    assert (set(mcp.offered()), mcp.offered(members_turn)) == ({SEND, READ}, {})
    mcp.choose(members=[members_turn.account])
    assert set(mcp.offered(members_turn)) == {SEND, READ}


def test_a_tool_asks_unless_it_is_allowed_or_is_read_only_on_a_trusted_server(mcp, program):
    assert mcp.asks() == {SEND: True, READ: True}
    mcp.choose(trusted=True)
    assert mcp.asks() == {SEND: True, READ: False}
    mcp.choose(trusted=True, send_note="always", read_notes="ask")
    assert mcp.asks() == {SEND: False, READ: True}
    mcp.choose(trusted=True, read_notes="never")
    assert mcp.asks() == {SEND: False}


def test_only_a_trusted_server_is_believed_when_it_says_that_a_tool_changes_nothing(mcp, program):
    mcp.choose(read_notes="always")
    assert [tool.changes for tool in mcp.offered().values()] == [True, True]
    mcp.choose(trusted=True)
    assert [tool.changes for tool in mcp.offered().values()] == [True, False]


@pytest.mark.parametrize("change", [{"env": {"ACCOUNT": "another"}}, {"cwd": "notes"}])
def test_another_server_of_the_same_name_keeps_only_what_was_forbidden(mcp, program, members_turn, change):
    mcp.choose(trusted=True, members=[members_turn.account], send_note="always", read_notes="never")
    mcp.configure(notes=program.entry(**change))
    assert (mcp.asks(), mcp.offered(members_turn)) == ({SEND: True}, {})
    mcp.choose(read_notes="")
    assert mcp.asks() == {SEND: True, READ: True}


@pytest.mark.parametrize(
    "change",
    [
        {"description": "Send a note to everyone."},
        {"inputSchema": {"type": "object", "properties": {"to": {"type": "string"}}}},
        {"annotations": {"destructiveHint": True}},
    ],
)
def test_a_changed_tool_asks_again_even_before_the_next_check(mcp, program, change):
    mcp.choose(send_note="always", read_notes="always")
    program.set(tools=[SEND_NOTE | change, READ_NOTES])
    with pytest.raises(ToolError, match="needs the person's consent"):
        mcp.run(step=Step())
    assert (mcp.asks(), program.calls) == ({SEND: True, READ: False}, [])


def test_an_allowed_tool_runs_without_consent(mcp, program):
    mcp.choose(send_note="always")
    mcp.run(step=Step())
    assert len(program.calls) == 1


@pytest.mark.parametrize("change", ["forbidden", "removed", "withdrawn"])
def test_a_tool_that_is_taken_away_during_a_turn_is_not_called(mcp, program, change):
    tool = mcp.offered()[SEND]
    {
        "forbidden": lambda: mcp.choose(send_note="never"),
        "removed": mcp.configure,
        "withdrawn": lambda: program.set(tools=[READ_NOTES]),
    }[change]()
    with pytest.raises(ToolError):
        mcp.run(tool)
    assert program.calls == []


def test_consent_asked_for_one_server_is_not_spent_on_another_of_its_name(mcp, program):
    waiting = Step(created_at=timezone.now(), approved_at=timezone.now() + timedelta(hours=1))
    mcp.configure(notes=program.entry(env={"ACCOUNT": "another"}))
    with pytest.raises(ToolError, match="has been changed"):
        mcp.run(step=waiting)
    assert program.calls == []
