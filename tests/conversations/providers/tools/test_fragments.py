"""The many ways in which servers stream the same calls."""

import json

import pytest

from conversations.providers import Problem
from conversations.providers.errors import refusal
from conversations.providers.tools.functions import CallCollector
from tests.conversations.providers.tools.rounds import answered, ask, asked_for, calls_in
from tests.support.model_server import Raw, Script, Think, Use

pytestmark = pytest.mark.any_database

SEOUL, BUSAN = '{"city": "Seoul"}', '{"city": "Busan"}'


def part(arguments=None, name=None, **head):
    return {**head, "function": {"name": name, "arguments": arguments}}


def in_pieces(arguments, repeated=None, **head):
    opening = part("", "weather", **head)
    return [opening, *(part(piece, repeated, **head) for piece in (arguments[:5], arguments[5:]))]


def event(data):
    return Raw(f"data: {json.dumps(data)}\n\n")


def delta(finish=None, **fields):
    return event({"choices": [{"delta": fields, "finish_reason": finish}]})


def collected(*deltas):
    collector = CallCollector()
    for fragments in deltas:
        collector.feed({"tool_calls": fragments})
    return [(call.name, call.arguments) for call in collector.calls()]


TWO_CITIES = {
    "no id": in_pieces(SEOUL, index=0) + in_pieces(BUSAN, index=1),
    "one id twice": in_pieces(SEOUL, index=0, id="a") + in_pieces(BUSAN, index=1, id="a"),
    "no index": in_pieces(SEOUL, id="a") + in_pieces(BUSAN, id="b"),
    "all index 0": in_pieces(SEOUL, index=0, id="a") + in_pieces(BUSAN, index=0, id="b"),
    "all index 0, one id": in_pieces(SEOUL, index=0, id="a") + in_pieces(BUSAN, index=0, id="a"),
    "neither index nor id": in_pieces(SEOUL) + in_pieces(BUSAN),
    "from index 1": in_pieces(SEOUL, index=1, id="a") + in_pieces(BUSAN, index=2, id="b"),
    "whole": [part(SEOUL, "weather", index=0, id=""), part(BUSAN, "weather", index=0, id="")],
    "objects": [part(json.loads(SEOUL), "weather"), part(json.loads(BUSAN), "weather")],
    "interleaved by index": [
        each
        for pair in zip(in_pieces(SEOUL, index=0), in_pieces(BUSAN, index=1), strict=True)
        for each in pair
    ],
    "interleaved by id": [
        each for pair in zip(in_pieces(SEOUL, id="a"), in_pieces(BUSAN, id="b"), strict=True) for each in pair
    ],
    "a new id on each piece": [
        {**each, "id": str(n)} for n, each in enumerate(in_pieces(SEOUL, index=0) + in_pieces(BUSAN, index=1))
    ],
    "an empty object first": [
        part("{}", "weather", index=0),
        part(SEOUL, index=0),
        part(BUSAN, "weather", index=1),
    ],
}


@pytest.mark.parametrize("fragments", TWO_CITIES.values(), ids=TWO_CITIES)
def test_each_call_is_told_from_the_next(fragments):
    expected = [("weather", SEOUL), ("weather", BUSAN)]
    assert collected(*([each] for each in fragments)) == collected(fragments) == expected


def test_a_name_that_is_repeated_on_every_piece_makes_no_second_call():
    fragments = [*in_pieces(SEOUL, "weather", index=0, id="a"), part("", "weather", index=0, id="a")]
    assert collected(*([each] for each in fragments)) == [("weather", SEOUL)]


def test_a_call_with_empty_or_malformed_arguments_does_not_swallow_the_next():
    assert collected([part("", "clock")], [part(SEOUL, "weather")]) == [("clock", ""), ("weather", SEOUL)]
    assert collected([part("{", "weather"), part(SEOUL, "weather")]) == [("weather", "{"), ("weather", SEOUL)]


@pytest.mark.parametrize("kind", ["openai"])
@pytest.mark.parametrize("none", ["", None, "null", {}])
@pytest.mark.parametrize("end", [delta("stop"), Raw("data: [DONE]\n\n")], ids=["stop", "done"])
def test_a_call_without_arguments_counts_whatever_the_finish_reason(model, address, none, end):
    model.queue(Script([delta(tool_calls=[part(none, "clock")]), end], finish=None))
    assert asked_for(ask(address)) == [("clock", {})]


@pytest.mark.parametrize("kind", ["openai"])
def test_openrouters_reasoning_goes_back_in_whole_blocks_and_a_signature_on_its_own_call(model, address):
    text = {"type": "reasoning.text", "index": 0}
    sealed = [{"type": "reasoning.encrypted", "data": data, "index": 0} for data in ("AA", "BB")]
    pieces = [
        {**text, "text": "Let", "signature": ""},
        {**text, "text": " me"},
        {**text, "signature": "c2ln"},
    ]
    details = [delta(reasoning_details=[each]) for each in pieces + sealed]
    model.queue(Script([*details, Use("clock", signature="Z2VtaW5p"), Use("weather")]))
    ask(address, *answered(calls_in(ask(address))))
    sent = model.calls[1].body["messages"][2]
    assert sent["reasoning_details"] == [{**text, "text": "Let me", "signature": "c2ln"}, *sealed]
    signatures = [call.get("extra_content") for call in sent["tool_calls"]]
    assert signatures == [{"google": {"thought_signature": "Z2VtaW5p"}}, None]


@pytest.mark.parametrize("kind", ["anthropic"])
def test_anthropics_thinking_goes_back_in_the_order_that_it_came(model, address):
    redacted = {"type": "redacted_thinking", "data": "AA"}
    opening = event({"type": "content_block_start", "index": 9, "content_block": redacted})
    steps = [
        opening,
        Think("One", "s1"),
        "Looking.",
        Use("clock", id="a"),
        Think("", "s2"),
        Use("clock", id="b"),
    ]
    model.queue(Script(steps))
    ask(address, *answered(calls_in(ask(address)), "Looking."))
    calls, results = model.calls[1].body["messages"][1:]
    assert calls["content"] == [
        redacted,
        {"type": "thinking", "thinking": "One", "signature": "s1"},
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "id": "a", "name": "clock", "input": {}},
        {"type": "thinking", "thinking": "", "signature": "s2"},
        {"type": "tool_use", "id": "b", "name": "clock", "input": {}, "cache_control": {"type": "ephemeral"}},
    ]
    assert [result["tool_use_id"] for result in results["content"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "registry.ollama.ai/library/llama3.2-vision:latest does not support tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        (500, "tools param requires --jinja flag"),
        (500, "Unsupported param: tools"),
        (500, "Cannot use tools with stream"),
        (404, "No endpoints found that support tool use."),
        (400, "Function calling is not enabled for models/gemma-3-27b-it"),
        (400, "`tool calling` is not supported with this model"),
        (400, "Unsupported parameter: 'tools' is not supported with this model."),
        (400, "Unrecognized request argument supplied: tools"),
        (400, "This model doesn't support tool use in streaming mode."),
        (400, "deepseek-reasoner does not support Function Calling"),
        (400, "Function tools with reasoning_effort are not supported for this model"),
    ],
)
def test_a_refusal_of_tools_is_recognised(status, message):
    assert refusal(status, json.dumps({"error": {"message": message}})).problem is Problem.NO_TOOLS


@pytest.mark.parametrize(
    "error",
    [
        'error parsing tool call: raw=\'{"text": "The prompt is too long\', err=unexpected end of JSON input',
        {"code": "tool_use_failed", "failed_generation": "It does not support tools"},
    ],
)
def test_a_call_that_the_server_could_not_parse_is_worth_another_try(error):
    assert refusal(400, json.dumps({"error": error})).problem is Problem.BROKEN_STREAM
