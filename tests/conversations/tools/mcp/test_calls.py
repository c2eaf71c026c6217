"""A call is sent at most once, and its failure says whether it may have taken effect."""

import base64
import io
import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection
from PIL import Image

from conversations.tools.base import OutcomeUnknown, ToolError
from conversations.tools.mcp import client, listings, results, tools, transports
from conversations.tools.mcp.models import AddedServer
from tests.support.mcp_server import CALL, LIST, SEND_NOTE, is_running
from tests.support.waiting import until

pytestmark = pytest.mark.any_database


def failure(mcp, **options):
    with pytest.raises(ToolError) as raised:
        mcp.run(**options)
    return raised.value


def text(words):
    return {"type": "text", "text": words}


def test_calls_reach_the_server_under_its_own_name_through_one_process(mcp, either):
    assert mcp.run().text == 'send_note ran with {"text": "안녕"}'
    mcp.run()
    assert either.calls == [{"tool": "send_note", "arguments": {"text": "안녕"}}] * 2
    assert len(either.starts) == 1


def test_a_crash_during_a_call_leaves_its_outcome_unknown_and_it_is_not_sent_again(mcp, either):
    either.crash()
    assert type(failure(mcp)) is OutcomeUnknown
    assert len(either.calls) == 1


def test_a_call_that_hangs_is_given_up_and_the_server_is_used_again(mcp, either, monkeypatch):
    either.hang()
    with monkeypatch.context() as patch:
        patch.setattr(tools, "CALL_SECONDS", 0.05)
        assert type(failure(mcp)) is OutcomeUnknown
    until(lambda: either.calls)
    either.recover()
    assert "ran with" in mcp.run().text
    assert len(either.calls) == 2


def test_stop_ends_the_wait_for_a_call(mcp, program):
    program.hang()
    stopped = threading.Event()
    threading.Thread(target=lambda: until(lambda: program.calls) and stopped.set()).start()
    assert "cut off" in str(error := failure(mcp, stopped=stopped))
    assert type(error) is OutcomeUnknown


def test_a_call_that_was_stopped_first_is_not_sent(mcp, program):
    stopped = threading.Event()
    stopped.set()
    assert not isinstance(failure(mcp, stopped=stopped), OutcomeUnknown)
    assert program.calls == []


def test_a_busy_database_is_not_mistaken_for_a_call_that_was_sent(mcp, program, monkeypatch):
    monkeypatch.setattr(listings, "record_tools", Mock(side_effect=OperationalError("database is locked")))
    assert (type(failure(mcp)), program.calls) == (ToolError, [])


def test_a_program_that_died_while_idle_is_started_again_before_the_call(mcp, program):
    os.kill(pid := program.starts[0]["pid"], signal.SIGKILL)
    until(lambda: not is_running(pid))
    assert "ran with" in mcp.run().text
    assert (len(program.calls), len(program.starts)) == (1, 2)


@pytest.mark.slow
def test_a_stuck_program_is_replaced_and_ended(mcp, program, monkeypatch):
    program.hang(LIST)
    monkeypatch.setattr(client, "LIST_SECONDS", 0)
    threading.Thread(target=lambda: until(lambda: len(program.starts) == 2) and program.recover()).start()
    assert "ran with" in mcp.run().text
    until(lambda: not is_running(program.starts[0]["pid"]))


def test_a_call_to_a_server_that_is_down_is_known_not_to_be_sent_and_works_once_it_is_back(mcp, notes):
    with notes.over_http() as url:
        AddedServer.objects.create(name="notes", url=url)
        mcp.check()
    error = failure(mcp)
    assert (type(error), mcp.listing().problem) == (ToolError, "no_connection")
    with notes.over_http():
        assert "ran with" in mcp.run().text
    assert (len(notes.calls), mcp.listing().problem) == (1, "")


@pytest.mark.parametrize(("status", "kind"), [(403, ToolError), (502, OutcomeUnknown), (202, OutcomeUnknown)])
def test_only_a_status_that_refuses_the_call_shows_that_it_did_not_run(mcp, notes, status, kind):
    with notes.over_http() as url:
        mcp.configure(notes={"url": url})
        notes.set(statuses={CALL: status})
        assert type(failure(mcp)) is kind
    assert len(notes.calls) == 1


def test_the_servers_errors_go_to_the_model_without_its_secrets(mcp, notes):
    mcp.configure(notes=notes.entry(env={"TOKEN": "s3cret-token"}))
    notes.answer(text("No ink for s3cret-token"), isError=True)
    assert (type(error := failure(mcp)), str(error)) == (ToolError, "No ink for [hidden]")
    notes.set(reply={"error": {"code": -32603, "message": "No paper for s3cret-token"}})
    assert type(error := failure(mcp)) is ToolError
    assert str(error).endswith("No paper for [hidden]")


def test_an_answer_of_the_wrong_shape_leaves_the_outcome_unknown(mcp, program):
    program.set(reply={"result": {"content": "all done"}})
    assert type(failure(mcp)) is OutcomeUnknown


def test_an_answer_of_five_megabytes_arrives(mcp, either):
    either.answer(text("word " * 1_000_000))
    assert len(mcp.run().text) == 5_000_000


@pytest.fixture
def small_messages(monkeypatch):
    monkeypatch.setattr(transports, "MOST_MESSAGE_BYTES", 10_000)


def test_an_answer_beyond_the_limit_is_not_held_in_memory(small_messages, mcp, either):
    either.answer(text("word " * 4000))
    assert type(failure(mcp)) is OutcomeUnknown


def test_a_picture_is_converted_for_models(mcp, program):
    Image.new("RGB", (2560, 100), "red").save(png := io.BytesIO(), "PNG")
    program.answer(
        {"type": "image", "mimeType": "image/png", "data": base64.b64encode(png.getvalue()).decode()}
    )
    [picture] = mcp.run().pictures
    assert (picture.content_type, Image.open(io.BytesIO(picture.data)).size) == ("image/jpeg", (1280, 50))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"content": []}, "[The tool returned nothing.]"),
        ({"content": [], "structuredContent": {"city": "부산"}}, '{"city": "부산"}'),
        ({"content": [text('{"a":1}')], "structuredContent": {"a": 1}}, '{"a":1}'),
        ({"content": [text("5")], "structuredContent": {"result": 5}}, "5"),
        ({"content": [text("a"), text("b")], "structuredContent": {"result": ["a", "b"]}}, "a\n\nb"),
        ({"content": [text("Found 1")], "structuredContent": {"ids": [7]}}, 'Found 1\n\n{"ids": [7]}'),
        ({"content": [{"type": "resource", "resource": {"uri": "a:b", "text": "Inside"}}]}, "Inside"),
        (
            {"content": [{"type": "resource_link", "name": "Plan", "uri": "a:b"}]},
            "[A link, which was not opened: Plan a:b]",
        ),
        (
            {"content": [{"type": "audio", "mimeType": "audio/wav", "data": "AAAA"}]},
            "[A file of type audio/wav was left out.]",
        ),
        (
            {"content": [{"type": "image", "mimeType": "image/png", "data": "A"}] * 5},
            "[A picture could not be read.]\n\n" * 4 + "[A picture was left out: only the first 4 are read.]",
        ),
    ],
)
def test_every_kind_of_content_is_read_once_or_said_to_be_left_out(answer, expected):
    assert results.read(answer).text == expected


def test_a_tool_with_an_unacceptable_name_is_called_by_its_own(mcp, notes):
    notes.set(tools=[SEND_NOTE | {"name": name} for name in ("a.b", "a_b", "a b", "x" * 80, "x" * 81)])
    mcp.configure(notes=notes.entry())
    for name in mcp.offered():
        mcp.run(name)
    assert [call["tool"] for call in notes.calls] == ["a.b", "a_b", "a b", "x" * 80, "x" * 81]


@pytest.mark.slow
def test_the_reference_time_server_converts_a_time(mcp):
    mcp.configure(time={"command": sys.executable, "args": ["-m", "mcp_server_time"]})
    assert set(mcp.offered()) == {"time__get_current_time", "time__convert_time"}
    arguments = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Seoul"}
    assert (
        "T21:00:00+09:00"
        in json.loads(mcp.run("time__convert_time", arguments=arguments).text)["target"]["datetime"]
    )
    error = failure(mcp, tool="time__get_current_time", arguments={"timezone": "Nowhere/Land"})
    assert (type(error), "Nowhere/Land" in str(error)) == (ToolError, True)


@pytest.mark.django_db(transaction=True)
def test_calls_at_once_share_a_session_and_each_gets_its_own_answer(mcp, either):
    def run(number):
        with closing(connection):
            return mcp.run(arguments={"text": number}).text

    either.hang()
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(run, range(3))
        until(lambda: len(either.calls) == 3)
        either.recover()
    assert list(answers) == [f'send_note ran with {{"text": {number}}}' for number in range(3)]
    assert len(either.starts) == 1
