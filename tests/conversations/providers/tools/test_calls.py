"""Tool calls in all three formats, against a server that refuses what the strictest real ones do."""

import json
import re
from dataclasses import replace

import pytest

from conversations.providers import (
    Call,
    End,
    Image,
    Message,
    Problem,
    ProviderError,
    Request,
    ToolCall,
    ToolSpec,
    abilities,
)
from conversations.providers.local.provider import ABILITIES
from tests.conversations.providers.calls import text_of
from tests.conversations.providers.tools.rounds import QUESTION, WEATHER, answered, ask, asked_for, calls_in
from tests.support.model_server import Failure, Script, Think, Use, Used

pytestmark = pytest.mark.any_database

SEOUL = ToolCall("step-1", "weather", '{"city": "서울"}')
NOW = ToolCall("step-2", "clock", "{}")
PICTURE = Image("image/png", b"a chart")


def test_parallel_calls_come_whole_after_the_text_and_go_back_with_their_results(model, address):
    model.queue(Script(["Let me look.", Use("weather", {"city": "서울"}), Use("clock")]), "Sunny.")
    pieces = ask(address)
    assert [type(piece) for piece in pieces[-3:]] == [ToolCall, ToolCall, End]
    assert asked_for(pieces) == [("weather", {"city": "서울"}), ("clock", {})]
    assert model.calls[0].tools["weather"] == WEATHER.parameters

    assert text_of(ask(address, *answered(calls_in(pieces), text_of(pieces)))) == "Sunny."
    assert model.calls[1].used == [
        Used("weather", {"city": "서울"}, "Result 1"),
        Used("clock", {}, "Result 2"),
    ]
    assert model.calls[1].prompt.count("Let me look.") == 1


def test_a_request_without_tools_says_nothing_of_them_and_yields_no_call(model, address):
    model.queue(Script(["Hm.", Use("weather")]))
    assert calls_in(ask(address, tools=())) == []
    assert "tool" not in json.dumps(model.calls[0].body)


def test_a_stream_that_breaks_off_yields_none_of_its_calls(model, address):
    model.queue(Script([Use("clock")], finish=None))
    with (
        Call(address, Request(QUESTION, 50, 8192, tools=[WEATHER])) as call,
        pytest.raises(ProviderError) as raised,
    ):
        call.take(60)
    assert raised.value.problem is Problem.BROKEN_STREAM


def test_an_id_that_the_server_repeats_in_every_round_is_sent_back_once(model, address):
    model.respond = lambda call: Script([Use("clock", id="call_0"), Use("weather", id="call_0")])
    first = calls_in(ask(address))
    second = calls_in(ask(address, *answered(first)))
    ask(address, *answered(first), *answered(second))
    assert len({call.id for call in first + second}) == len(model.calls[-1].used) == 4
    assert len(model.calls) == 3


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize("written", ["", '{"city": "Seo'])
def test_arguments_cut_off_by_the_limit_are_not_made_whole(model, address, written):
    model.queue(Script([Use("clock", ""), Use("weather", written)], finish="length"))
    pieces = ask(address)
    assert ([call.arguments for call in calls_in(pieces)], pieces[-1].cut_off) == (["{}", written], True)


@pytest.mark.parametrize("written", ["city=Seoul", '["Seoul"]', '{"city": NaN}', '{"city": "Seo'])
def test_a_malformed_call_can_be_sent_back_with_its_error(model, address, written):
    model.queue(Use("no such tool!", written))
    [call] = calls_in(ask(address))
    assert (call.name, call.arguments) == ("no such tool!", written)

    error = Message("tool", "No such tool.", call_id=call.id, is_error=True)
    ask(address, Message("assistant", "", calls=(call,)), error)
    [used] = model.calls[1].used
    assert used.arguments == {}
    assert (used.is_error, used.result) in [(True, "No such tool."), (False, "Error: No such tool.")]


def test_arguments_hold_nothing_that_a_database_refuses(model, address):
    model.queue(Use("weather", {"city": "a\x00\ud83d 😀 \\u0000"}))
    assert asked_for(ask(address)) == [("weather", {"city": "a\ufffd\ufffd 😀 \\u0000"})]


def test_a_call_without_a_result_is_left_out_and_so_is_the_reverse(model, address):
    stray = Message("tool", "Stray", call_id="step-9")
    ask(address, *answered([SEOUL, NOW])[:2], stray)
    ask(address, Message("assistant", "", calls=(NOW,)), Message("user", "Never mind."))
    assert [call.results for call in model.calls] == [["Result 1"], []]
    assert "Stray" not in model.calls[0].prompt
    assert [message["role"] for message in model.calls[1].messages] == ["system", "user"]


def test_a_user_message_may_follow_a_result(model, address):
    ask(address, *answered([SEOUL]), Message("user", "Never mind."))
    [call] = model.calls
    assert (call.results, call.question) == (["Result 1"], "Never mind.")


def test_a_picture_in_a_result_is_shown_to_the_model(model, address):
    calls, first, second = answered([SEOUL, NOW])
    ask(address, calls, replace(first, images=(PICTURE,)), second, *answered([replace(NOW, id="step-3")]))
    [call] = model.calls
    assert (call.images, call.results) == ([PICTURE.data], ["Result 1", "Result 2", "Result 1"])


def test_the_last_round_keeps_the_results_and_allows_no_call(model, address):
    ask(address, *answered([SEOUL]), may_call=False)
    [call] = model.calls
    assert (call.may_call, "Result 1" in call.prompt) == (False, True)
    # Calls without their tools would be imitated in the answer.
    assert bool(call.used) is bool(call.tools) is (address.kind != "ollama")


def test_a_model_without_tools_reads_earlier_results_as_text(model, address):
    calls, first, second = answered([SEOUL, NOW])
    ask(address, calls, first, replace(second, images=(PICTURE,)), tools=())
    [call] = model.calls
    assert ([message["role"] for message in call.messages], call.used) == (["system", "user"], [])
    assert re.search("weather\\?.*서울.*Result 1.*clock.*Result 2", call.question, re.S)
    assert call.images == [PICTURE.data]


@pytest.mark.parametrize(
    "refusal",
    [
        Failure(400, "Function call is missing a thought_signature in functionCall parts."),
        Failure(400, "The `reasoning_content` in the thinking mode must be passed back to the API."),
        Failure(400, "messages.1.content.0: Invalid `signature` in `thinking` block"),
        Failure(500, "Conversation roles must alternate user/assistant/user/assistant/..."),
    ],
)
def test_calls_that_a_server_refuses_are_sent_again_as_text(model, address, refusal):
    model.queue(refusal, Use("clock"))
    assert asked_for(ask(address, *answered([SEOUL], "Let me look."))) == [("clock", {})]
    assert (model.calls[1].used, "Result 1" in model.calls[1].question) == ([], True)


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_a_server_that_refuses_to_forbid_calls_is_offered_no_tools_in_the_last_round(model, address):
    model.queue(Failure(404, "No endpoints found that support the provided 'tool_choice' value."), "Sunny.")
    assert text_of(ask(address, *answered([SEOUL]), may_call=False)) == "Sunny."
    assert not model.calls[1].tools


@pytest.mark.parametrize("failure", [Failure(503), Failure(401), Failure(400, "prompt is too long")])
def test_a_failure_with_another_cause_is_not_asked_again(model, address, failure):
    model.queue(failure)
    with pytest.raises(ProviderError):
        ask(address, *answered([SEOUL]))
    assert len(model.calls) == 1


def test_any_names_are_made_acceptable_and_come_back_as_they_were(model, address):
    names = ["files.read", "files_read", "x" * 80, "x" * 81, "3d", "날씨", "시각"]
    schema = {"properties": {"$filter": {"type": "string"}, "도시": {"type": "string"}}, "required": ["도시"]}
    tools = [ToolSpec(name, "", schema) for name in names]
    model.queue(
        lambda call: Script(
            [Use(name, dict.fromkeys(of["properties"], "")) for name, of in call.tools.items()]
        )
    )
    pieces = ask(address, tools=tools)
    assert asked_for(pieces) == [(name, {"$filter": "", "도시": ""}) for name in names]

    ask(address, *answered(calls_in(pieces)), tools=tools)
    call = model.calls[1]
    assert [used.name for used in call.used] == list(call.tools)
    sent = call.tools["files_read"]
    assert list(call.used[0].arguments) == list(sent["properties"])
    assert all(re.fullmatch(r"[\w.-]+", name, re.ASCII) for name in sent["properties"])
    assert sent["properties"][sent["required"][0]]["description"] == "도시"


def test_reasoning_goes_back_unchanged_and_only_to_the_model_that_wrote_it(model, address):
    thought = " <think> 생각\x00 "
    model.queue(Script([Think(thought), Think("more", "c2ln"), Use("clock", id="theirs", signature="c2ln")]))
    [call] = calls_in(ask(address))
    # As it would be read from the database after a restart.
    stored = ToolCall("step-1", call.name, call.arguments, call.state.encode("ascii").decode())
    others = [
        replace(address, name="other"),
        replace(address, url=address.url.replace("127.0.0.1", "localhost")),
    ]
    for asked in [address, *others]:
        ask(asked, *answered([stored]))
    same, *foreign = (json.dumps(call.body) for call in model.calls[1:])
    assert json.dumps(thought + "more") in same
    assert '"theirs"' in same
    assert ('"c2ln"' in same) is (address.kind != "ollama")
    assert [re.findall("<think>|c2ln|theirs", body) for body in foreign] == [[], []]
    assert model.calls[-1].results == ["Result 1"]


@pytest.mark.parametrize("kind", ["openai"])
def test_another_models_call_gets_an_id_that_mistral_takes(model, address):
    ask(address, *answered([SEOUL]))
    assert re.fullmatch("[a-zA-Z0-9]{9}", model.calls[0].body["messages"][-1]["tool_call_id"])


def test_a_model_without_tools_says_so(model, address):
    model.takes_tools = False
    with pytest.raises(ProviderError) as raised:
        ask(address)
    assert raised.value.problem is Problem.NO_TOOLS


@pytest.mark.parametrize("kind", ["openai", "ollama"])
@pytest.mark.parametrize("takes", [True, False])
def test_a_server_that_declares_tools_is_believed(model, address, takes):
    model.takes_tools = takes
    assert abilities(address).takes_tools is takes


def test_the_built_in_model_takes_no_tools():
    assert ABILITIES.takes_tools is False
