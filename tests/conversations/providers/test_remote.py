"""What the three remote providers all promise, through their makers' clients."""

import socket
import threading
import traceback
from contextlib import ExitStack
from dataclasses import replace

import pytest

from conversations.providers import (
    Abilities,
    Call,
    End,
    Image,
    Problem,
    ProviderError,
    Reasoning,
    Text,
    abilities,
    embed,
    list_models,
    queries,
)
from tests.conversations.providers.calls import TIMEOUT_SECONDS, ask, refusal, request, take_until, text_of
from tests.support.model_server import STALL, Failure, Script, Think, bag_of_words, count_tokens

pytestmark = pytest.mark.any_database

PHOTO = Image("image/png", b"\x89PNG\x00\xff")


def test_the_conversation_goes_out_and_the_answer_comes_back(model, address):
    model.queue(Script(["안녕", "하세요 ", "\ud83d", "\ude00"]))
    pieces = ask(address, "I live in 서울.", "Noted.", "Where do I live?")
    (call,) = model.calls
    assert call.messages == [
        {"role": "system", "content": "You are Pippa."},
        {"role": "user", "content": "I live in 서울."},
        {"role": "assistant", "content": "Noted."},
        {"role": "user", "content": "Where do I live?"},
    ]
    assert text_of(pieces) == "안녕하세요 😀"
    assert pieces[-1] == End(prompt_tokens=count_tokens(call.prompt), reply_tokens=8)


def test_words_are_handed_over_before_the_answer_is_finished(model, address):
    go_on = threading.Event()
    model.queue(Script(["One", go_on, " two"]))
    with Call(address, request()) as call:
        assert call.take(TIMEOUT_SECONDS) == [Text("One")]
        assert call.take(0) == []
        go_on.set()
        assert text_of(take_until(call)) == " two"


@pytest.mark.parametrize(
    "steps", [[Think("Hm"), Think("m."), "Yes."], ["<thi", "nk>Hmm.</", "think>\n", "Yes."]]
)
def test_reasoning_is_kept_apart(model, address, steps):
    model.queue(Script(steps))
    pieces = ask(address)
    assert (text_of(pieces, Reasoning), text_of(pieces)) == ("Hmm.", "Yes.")


def test_an_answer_that_ran_out_of_room_says_so(model, address):
    model.queue(Script(["Once upon"], finish="length"))
    assert ask(address)[-1].cut_off


@pytest.mark.parametrize("reported", [None, 0])
def test_unreported_usage_is_not_taken_for_a_count(model, address, reported):
    model.queue(Script(["Hi"], prompt_tokens=reported))
    assert ask(address)[-1].prompt_tokens is None


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        (Script(["So far"], finish=None), Problem.BROKEN_STREAM),
        (Script(["So far", Failure(529, "Overloaded", "overloaded_error")]), Problem.BUSY),
    ],
)
def test_a_stream_that_breaks_gives_its_words_and_then_its_error(model, address, script, problem):
    model.queue(script)
    with Call(address, request()) as call:
        assert call.take(TIMEOUT_SECONDS) == [Text("So far")]
        with pytest.raises(ProviderError) as raised:
            call.take(TIMEOUT_SECONDS)
    assert raised.value.problem is problem


def test_a_server_that_dies_in_mid_answer_is_a_passing_problem(model, address):
    model.queue(Script(["So far", STALL]))
    with Call(address, request()) as call:
        take_until(call, Text)
        model.drop_connections()
        with pytest.raises(ProviderError) as raised:
            call.take(TIMEOUT_SECONDS)
    assert raised.value.problem is Problem.BROKEN_STREAM


def test_silence_is_a_stall(model, address):
    model.queue(Script([STALL]))
    with Call(address, request(), stall_seconds=0.1) as call, pytest.raises(ProviderError) as raised:
        call.take(TIMEOUT_SECONDS)
    assert raised.value.problem is Problem.STALLED


@pytest.mark.parametrize("said", [[], ["One"]])
def test_leaving_hangs_up_on_a_silent_model(model, address, said):
    silent = threading.Event()

    def steps():
        yield from said
        silent.set()
        yield STALL

    model.queue(Script(steps()))
    with Call(address, request()):
        assert silent.wait(TIMEOUT_SECONDS)
    assert model.calls[0].closed.wait(TIMEOUT_SECONDS)


def test_no_answer_waits_for_a_free_connection(model, address):
    go_on = threading.Event()
    model.respond = lambda call: Script([call.question, go_on])
    with ExitStack() as stack:
        calls = [stack.enter_context(Call(address, request(str(number)))) for number in range(110)]
        assert [call.take(TIMEOUT_SECONDS) for call in calls] == [
            [Text(str(number))] for number in range(110)
        ]
        go_on.set()
        assert all(take_until(call) for call in calls)


@pytest.mark.parametrize(
    ("status", "problem"),
    [
        (400, Problem.REFUSED),
        (401, Problem.BAD_KEY),
        (402, Problem.NO_CREDIT),
        (404, Problem.UNKNOWN_MODEL),
        (429, Problem.BUSY),
        (500, Problem.BUSY),
    ],
)
def test_an_error_is_sorted_and_never_retried_by_the_client(model, address, status, problem):
    model.queue(Failure(status, "Not today."))
    error = refusal(address)
    assert (error.problem, error.detail) == (problem, f"HTTP {status}: Not today.")
    assert len(model.calls) == 1


def test_a_prompt_past_the_window_is_too_long(model, address):
    model.window = 100
    error = refusal(address, "word " * 200)
    assert error.problem is Problem.TOO_LONG
    figures = (None, None) if address.kind == "ollama" else (100, count_tokens(model.calls[0].prompt))
    assert (error.window, error.prompt_tokens) == figures


def test_a_closed_port_is_unreachable(address):
    with socket.socket() as bound_but_deaf:
        bound_but_deaf.bind(("127.0.0.1", 0))
        nowhere = replace(address, url=f"http://127.0.0.1:{bound_but_deaf.getsockname()[1]}")
        assert refusal(nowhere).problem is Problem.UNREACHABLE
        assert abilities(nowhere) == Abilities()
        with pytest.raises(ProviderError, match=Problem.UNREACHABLE):
            list_models(nowhere)


def test_the_key_is_sent_and_never_quoted(model, address):
    model.key = "sk-right"
    assert text_of(ask(replace(address, key=model.key)))
    wrong = replace(address, key="sk-wrong")
    error = refusal(wrong)
    assert error.problem is Problem.BAD_KEY
    assert wrong.key not in "".join(traceback.format_exception(error))


@pytest.mark.parametrize("key", ["", "sk-mine"])
def test_nothing_is_picked_up_from_the_environment(model, address, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"{address.kind.upper()}_{name}", "ambient")
    for name in ("BASE_URL", "HOST"):
        monkeypatch.setenv(f"{address.kind.upper()}_{name}", f"{model.url}/ambient")
    monkeypatch.setenv(f"{address.kind.upper()}_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: ambient")
    ask(replace(address, name="made-in-this-environment", key=key))
    assert "ambient" not in str(model.calls[0].headers)


def test_a_photo_reaches_the_model(model, address):
    ask(address, "What is this?", images=(PHOTO,))
    assert (model.calls[0].images, model.calls[0].question) == ([PHOTO.data], "What is this?")


def test_a_model_without_vision_says_so(model, address):
    model.sees_images = False
    assert refusal(address, images=(PHOTO,)).problem is Problem.NO_IMAGES


def test_abilities_are_asked_for_once(model, address):
    model.declared_window, model.sees_images = 32_000, True
    assert (abilities(address).window, abilities(address).sees_images) == (32_000, True)
    model.declared_window = 1
    assert abilities(address).window == 32_000


def test_abilities_outlast_a_failure_to_ask_again(model, address, monkeypatch):
    monkeypatch.setattr(queries, "ABILITIES_CACHE_SECONDS", 0)
    model.declared_window = 32_000
    abilities(address)
    model.key = "changed"
    assert abilities(address).window == 32_000


def test_the_models_on_offer_are_listed(model, address):
    model.models = ["small", "large"]
    assert list_models(address) == ["large", "small"]


@pytest.mark.parametrize("kind", ["openai", "ollama"])
def test_each_text_gets_its_vector(model, address):
    assert embed(address, ["a cat", "서울"]) == [bag_of_words("a cat"), bag_of_words("서울")]


@pytest.mark.parametrize("kind", ["openai", "ollama"])
def test_embedding_gives_up_at_its_time_out(model, address):
    go_on = threading.Event()
    model.embed = lambda text: go_on.wait() and [1.0]
    with pytest.raises(ProviderError, match=Problem.STALLED):
        embed(address, ["a cat"], timeout=0.1)
    go_on.set()
