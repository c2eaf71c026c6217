import itertools
import time

import pytest

from conversations import answering, log
from conversations.memory import prompt
from conversations.serializers import TurnSerializer
from tests.support.in_process import ask, do_background_work, fresh, submit
from tests.support.model_server import STALL, Failure, Script, Think


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr("conversations.answering.turn.RETRY_PAUSES", (0.01, 0.01, 0.01))


@pytest.mark.parametrize("kind", ["openai", "anthropic", "ollama"])
def test_each_turn_sees_the_answers_before_it(conversation, scripted, settings, kind):
    settings.PIPPA_MODEL = f"{kind}:test"
    settings.PIPPA_MODEL_URL = scripted.url + ("/v1" if kind == "openai" else "")
    settings.PIPPA_MODEL_KEY = "key"
    scripted.queue("First answer.", "Second answer.")
    submit(conversation, "From tab A")
    log.update_conversation(conversation.account, conversation.public_id, title="Renamed in stale tab B")
    second = ask(conversation, "From tab B")
    assert (second.answer, second.reply.model) == ("Second answer.", f"{kind}:test")
    *earlier, question = scripted.calls[1].messages[1:]
    assert earlier == [
        {"role": "user", "content": "From tab A"},
        {"role": "assistant", "content": "First answer."},
    ]
    assert question["content"].endswith("From tab B")


def test_the_prompt_carries_standing_instructions_and_the_local_time(conversation, scripted):
    conversation.account.instructions, conversation.account.time_zone = "Answer in French.", "Asia/Seoul"
    conversation.account.save()
    ask(conversation, "Hello")
    assert "Answer in French." in scripted.calls[0].messages[0]["content"]
    assert "KST" in scripted.calls[0].question


@pytest.mark.parametrize(
    "reasoning", [["<thi", "nk>plan</think>"], [Think("plan")], ["pl", "an</", "think>"]]
)
def test_reasoning_is_in_no_answer_title_or_later_prompt(conversation, scripted, reasoning):
    scripted.queue(Script([*reasoning, "42"]))
    scripted.respond_summary = lambda call: Script([*reasoning, "The answer"])
    turn = ask(conversation, "What is it?")
    do_background_work()
    ask(conversation, "Sure?")
    assert (turn.answer, turn.reply.reasoning, conversation.title) == ("42", "plan", "The answer")
    assert "plan" not in scripted.calls[-1].prompt


@pytest.mark.parametrize(
    "trouble", [Failure(429), Failure(503), Script(["Half"], finish=None), Script(["Half", Failure(500)])]
)
def test_passing_trouble_is_retried_and_leaves_no_trace(conversation, scripted, trouble):
    scripted.queue(trouble, trouble, "Whole.")
    turn = ask(conversation, "Hello")
    assert (turn.status, turn.answer) == ("answered", "Whole.")


@pytest.mark.slow
def test_retry_after_is_honoured(conversation, scripted):
    times = []
    scripted.respond = lambda call: (
        times.append(time.monotonic()) or (Failure(429, retry_after=1), "Hi")[len(times) - 1]
    )
    assert ask(conversation, "Hello").answer == "Hi"
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("trouble", "calls", "fix"),
    [
        (Failure(401), 1, "PIPPA_MODEL_KEY"),
        (Failure(404, "The model `test` does not exist", "model_not_found"), 1, "PIPPA_MODEL."),
        (Failure(429, retry_after=3600), 1, "Try again"),
        (Failure(503), 4, "Try again"),
        (Script([" \n"]), 1, "Try again"),
    ],
)
def test_a_failure_names_its_fix_and_blocks_nothing(conversation, scripted, trouble, calls, fix):
    conversation.account.is_superuser = True
    conversation.account.save()
    scripted.respond = lambda call: trouble
    failed = ask(conversation, "The lost question")
    assert (failed.status, len(scripted.calls)) == ("failed", calls)
    assert fix in TurnSerializer(failed).data["error"]["message"]
    scripted.queue("Back again.")
    assert ask(conversation, "Hello?").answer == "Back again."
    assert "The lost question" in scripted.calls[-1].prompt


@pytest.mark.slow
def test_a_model_that_stalls_is_retried_and_then_fails_with_its_words_kept(conversation, scripted, settings):
    settings.PIPPA_STALL_SECONDS = 1
    scripted.respond = lambda call: Script(["Ten ", "words ", STALL])
    turn = ask(conversation, "Hello")
    assert (turn.status, turn.reply.error_code, turn.answer) == ("failed", "model_stalled", "Ten words ")
    assert [call.closed.wait(10) for call in scripted.calls] == [True, True]


def test_a_model_that_never_stops_is_stopped(conversation, scripted, settings):
    settings.PIPPA_REPLY_TOKENS = 16
    scripted.queue(Script(itertools.repeat("and on ")))
    turn = ask(conversation, "Hello")
    assert (turn.status, turn.reply.notices) == ("answered", ["cut_off"])


def test_a_fault_in_the_engine_fails_one_turn_only(conversation, scripted, monkeypatch):
    broken = submit(conversation, "Hello")
    with monkeypatch.context() as patch:
        patch.setattr(prompt, "for_turn", None)
        answering.answer_pending(conversation.pk)
    assert fresh(broken).reply.error_code == "engine_fault"
    assert ask(conversation, "Again").status == "answered"


def test_a_conversation_can_switch_models(api, conversation, scripted):
    scripted.models = ["test", "larger"]
    path = f"/api/conversations/{conversation.public_id}"
    assert api.get("/api/models").json()["results"] == ["openai:test", "openai:larger"]
    assert api.patch(path, {"model": "openai:not-on-offer"}).status_code == 400
    api.patch(path, {"model": "openai:larger"})
    assert ask(conversation, "Hello").reply.model == "openai:larger"
    assert scripted.calls[0].model == "larger"
