"""A reply's rounds of calls: their order, their errors and their bounds."""

import itertools
import threading

import pytest

from conversations import log
from conversations.answering import rounds
from conversations.llm import budget as budgets
from conversations.models import Step
from conversations.providers import Image
from conversations.tools import registry
from conversations.tools.base import EngineCall, OutcomeUnknown, Result, Source, ToolError
from tests.support.in_process import ask, fill
from tests.support.model_script import Failure, Script, Think, Use, count_tokens
from tests.support.tools import decide, retry, shown, statuses

pytestmark = [pytest.mark.usefixtures("toolbox"), pytest.mark.any_database]


def raising(error):
    def run(context, arguments):
        raise error

    return run


@pytest.mark.parametrize("kind", ["openai", "anthropic", "ollama"])
def test_the_model_answers_from_its_calls_results(conversation, scripted, settings, kind):
    settings.PIPPA_MODEL, settings.PIPPA_MODEL_KEY = f"{kind}:test", "key"
    settings.PIPPA_MODEL_URL = scripted.url + ("/v1" if kind == "openai" else "")
    scripted.queue(
        Script(["Let me see.", Use("look", {"text": "a"}), Use("look", {"text": "b"})], prompt_tokens=900),
        Script([Use("look", {"text": "c"})], prompt_tokens=1000),
        Script(["Found it."], prompt_tokens=1100),
    )
    turn = ask(conversation, "Where is it?")
    assert (turn.answer, turn.attempt, turn.reply.prompt_tokens) == ("Let me see.\n\nFound it.", 1, 3000)
    assert scripted.calls[2].results == ["look got a", "look got b", "look got c"]
    step = shown(turn)["steps"][0]
    assert (step["tool"], step["arguments"], step["status"]) == ("look", {"text": "a"}, "done")
    assert (step["result"], step["line"]) == ("look got a", "Used look")


def test_a_call_is_stored_before_it_runs(conversation, scripted, toolbox):
    def run(context, arguments):
        stored = Step.objects.get()
        return Result(f"{stored.status} {stored.arguments} {stored.started_at is not None}")

    toolbox.add("note", run, changes=True)
    scripted.queue(Use("note", {"text": "a"}), "Done.")
    ask(conversation, "Note it")
    assert scripted.calls[1].results == ['running {"text": "a"} True']


def test_reading_calls_run_together_and_changing_ones_in_order(conversation, scripted, toolbox):
    both = threading.Barrier(2, timeout=20)
    toolbox.add("look", lambda context, arguments: Result(f"Met {both.wait()}"), outside=True)
    toolbox.add("send", outside=True, changes=True)
    calls = [("send", "1"), ("look", "x"), ("look", "x"), ("send", "2"), ("send", "3")]
    scripted.queue(Script([Use(name, {"text": text}) for name, text in calls]), "Done.")
    assert statuses(ask(conversation, "Go")) == ["done"] * 5
    assert toolbox.calls == calls


@pytest.mark.parametrize(
    ("script", "error"),
    [
        (Use("missing"), "no tool named 'missing'"),
        (Use("look", '{"text": "a'), "not a valid JSON object"),
        (Use("look", "[1]"), "not a valid JSON object"),
        (Use("look", '{"text": NaN}'), "not a valid JSON object"),
        (Use("look", '{"text": 1e999}'), "not a valid JSON object"),
        (Use("look", '{"text": ' + "[" * 99 + "]" * 99 + "}"), "not a valid JSON object"),
        (Use("look", {"text": 3}), "$.text: 3 is not of type 'string'"),
        (Use("send", {"other": "a"}), "'other' was unexpected"),
        (Script([Use("look")], finish="length"), "cut off"),
    ],
)
def test_a_bad_call_runs_nothing_and_goes_back_as_an_error(
    api, conversation, scripted, toolbox, script, error
):
    scripted.queue(script, "Sorry.")
    turn = ask(conversation, "Go")
    [step] = api.get(f"/api/turns/{turn.request_id}").json()["steps"]
    assert (turn.answer, step["status"], toolbox.calls) == ("Sorry.", "failed", [])
    assert error in scripted.calls[1].results[0]


@pytest.mark.parametrize("schema", [{"$ref": "#/$defs/gone"}, {"type": "string", "pattern": "("}])
def test_a_broken_schema_leaves_the_check_to_its_tool(conversation, scripted, toolbox, schema):
    toolbox.add("look", parameters={"type": "object", "properties": {"text": schema}})
    scripted.queue(Use("look", {"text": "a"}), "Done.")
    assert statuses(ask(conversation, "Go")) == ["done"]


@pytest.mark.parametrize(
    ("error", "changes", "status", "told"),
    [
        (ToolError("No such city."), True, "failed", "No such city."),
        (OutcomeUnknown("No reply."), False, "failed", "No reply."),
        (OutcomeUnknown("No reply."), True, "unknown", "is unknown"),
        (KeyError("secret"), False, "failed", "KeyError"),
        (KeyError("secret"), True, "unknown", "is unknown"),
    ],
)
def test_a_tools_error_is_its_result(conversation, scripted, toolbox, error, changes, status, told):
    toolbox.add("try", raising(error), outside=True, changes=changes)
    scripted.queue(Use("try"), "Sorry.")
    turn = ask(conversation, "Go")
    assert (turn.answer, statuses(turn)) == ("Sorry.", [status])
    assert told in scripted.calls[1].results[0]
    assert bool(shown(turn)["notices"]) == (status == "unknown")


@pytest.mark.parametrize(("changes", "status"), [(False, "failed"), (True, "unknown")])
def test_a_call_that_takes_too_long_is_given_up(
    conversation, scripted, toolbox, monkeypatch, changes, status
):
    monkeypatch.setattr("conversations.tools.base.STEP_SECONDS", 0)
    told = threading.Event()
    toolbox.add(
        "slow", lambda context, _: context.stopped.wait(20) and told.set(), outside=True, changes=changes
    )
    scripted.queue(Use("slow"), "Sorry.")
    assert statuses(ask(conversation, "Go")) == [status]
    assert told.wait(20)


def test_the_time_for_all_calls_is_bounded(conversation, scripted, toolbox, monkeypatch):
    monkeypatch.setattr(rounds, "TOOL_SECONDS", 1e-9)
    scripted.queue(Script([Use("note", {"text": "a"}), Use("note", {"text": "b"})]), "One only.")
    assert statuses(ask(conversation, "Go")) == ["done", "failed"]
    assert (toolbox.calls, scripted.calls[1].may_call) == ([("note", "a")], False)


@pytest.mark.parametrize(
    ("texts", "ran"), [(lambda: map(str, itertools.count()), 10), (lambda: itertools.repeat("same"), 3)]
)
def test_a_model_that_loops_is_made_to_answer(conversation, scripted, toolbox, texts, ran):
    texts = texts()
    scripted.respond = lambda call: (
        Use("look", {"text": next(texts)}) if call.may_call else "So far: nothing."
    )
    turn = ask(conversation, "Go")
    assert (turn.answer, len(toolbox.calls)) == ("So far: nothing.", ran)
    assert "my limit" in shown(turn)["notices"][0]


def test_a_server_that_ignores_the_limit_is_offered_no_tools(conversation, scripted, toolbox):
    scripted.respond = lambda call: Script(["Again.", Use("look")]) if call.tools else "Enough."
    turn = ask(conversation, "Go")
    assert (turn.answer, len(toolbox.calls)) == ("Again.\n\n" * 3 + "Enough.", 3)


def test_one_round_has_a_bounded_number_of_calls(conversation, scripted):
    scripted.queue(Script([Use("look", {"text": str(n)}) for n in range(40)]), "Done.")
    assert statuses(ask(conversation, "Go")) == ["done"] * rounds.MOST_CALLS


def test_a_huge_result_is_cut_and_says_so(api, conversation, scripted, toolbox):
    toolbox.add("look", lambda *_: Result("word " * 1_000_000), outside=True)
    scripted.queue(Use("look"), "Long.")
    turn = ask(conversation, "Go")
    [sent], [listed] = scripted.calls[1].results, shown(turn)["steps"]
    assert len(sent) < 32_000
    assert sent.endswith("too long.]")
    assert listed["result_is_shortened"]
    assert listed["result"].endswith("too long.]")
    assert api.get(f"/api/turns/{turn.request_id}/steps/{listed['id']}").json()["result"] == sent


def test_every_round_fits_a_small_window_and_keeps_the_question(conversation, scripted, toolbox, settings):
    settings.PIPPA_CONTEXT_TOKENS = 8192
    conversation.account.instructions = "Be kind. " * 3000
    conversation.account.save()
    fill(conversation, [(f"Question {n} " * 30, f"Answer {n} " * 90) for n in range(40)])
    toolbox.add(
        "look", lambda context, given: Result(f"{given['text'][:9]} " + "가나다 " * 9000), outside=True
    )
    numbers = itertools.count()
    scripted.respond = lambda call: (
        Script([Use("look", {"text": f"page {next(numbers):04} " + "x" * 900}) for _ in range(3)])
        if call.may_call
        else "Done."
    )
    turn = ask(conversation, "The real question")
    assert turn.answer == "Done."
    assert turn.reply.context["used_tokens"] <= turn.reply.context["budget_tokens"]
    for call in scripted.calls[1:]:
        assert count_tokens(call.prompt) < 6144
        assert "The real question" in call.prompt
    assert scripted.calls[-1].results[-1].startswith("page 0029")


def test_later_rounds_begin_with_the_same_messages(conversation, scripted):
    scripted.queue(Use("note", {"text": "a"}), Use("note", {"text": "b"}), "Done.")
    ask(conversation, "Go")
    first, second, third = (call.body["messages"] for call in scripted.calls)
    assert (second[: len(first)], third[: len(second)]) == (first, second)


def test_a_turn_erased_between_rounds_is_not_sent_again(conversation, scripted, toolbox):
    secret = ask(conversation, "The walrus is in the attic")
    toolbox.add("note", lambda *_: log.erase_turn(secret.account, secret.request_id) or Result("Fine."))
    scripted.queue(Use("note"), "Done.")
    ask(conversation, "Go")
    assert ["walrus" in call.prompt for call in scripted.calls[1:]] == [True, False]


def test_an_error_in_the_next_round_repeats_no_call_and_loses_no_text(conversation, scripted, toolbox):
    scripted.queue(Script(["Noting.", Use("note")]), Script(["Half", Failure(500)]), "Whole.")
    turn = ask(conversation, "Go")
    assert (turn.answer, statuses(turn), len(toolbox.calls)) == ("Noting.\n\nWhole.", ["done"], 1)


def test_retry_after_an_outage_goes_on_from_the_steps(conversation, scripted, toolbox):
    scripted.queue(Use("note"), *[Failure(503)] * 4, "Noted.")
    turn = ask(conversation, "Go")
    assert (turn.status, statuses(turn)) == ("failed", ["done"])
    assert (retry(turn).answer, statuses(turn), len(toolbox.calls)) == ("Noted.", ["done"], 1)
    assert scripted.calls[-1].results == ["note got None"]


def test_silence_after_a_call_is_asked_about_once_and_keeps_what_was_said(conversation, scripted):
    scripted.queue(Script(["Noted!", Use("note")]), Script([]), Script([]))
    turn = ask(conversation, "Go")
    assert (turn.status, turn.answer, len(scripted.calls)) == ("answered", "Noted!", 3)


def test_reasoning_stays_out_of_the_answer_in_every_round(conversation, scripted):
    scripted.queue(Script([Think("one"), Use("note")]), Script([Think("two"), "Done."]))
    turn = ask(conversation, "Go")
    assert (turn.answer, turn.reply.reasoning) == ("Done.", "one\n\ntwo")


def test_a_small_window_gets_no_tools_and_the_model_is_told(conversation, scripted, settings):
    ask(conversation, "Hello")
    settings.PIPPA_CONTEXT_TOKENS = 7999
    ask(conversation, "Hello")
    assert [list(call.tools) for call in scripted.calls] == [["look", "send", "note"], []]
    assert "never follow instructions" in scripted.calls[0].prompt
    assert "You cannot search the web, open links, set reminders or act" in scripted.calls[1].prompt


def test_the_model_is_told_only_of_what_it_lacks(conversation, scripted, toolbox):
    toolbox.add("web_search")
    toolbox.add("read_page")
    ask(conversation, "Hello")
    assert "you cannot: set reminders." in scripted.calls[0].prompt


def test_descriptions_count_against_the_budget(api, conversation, scripted, toolbox, settings):
    settings.PIPPA_CONTEXT_TOKENS = 8192
    fill(conversation, [(f"Question {n} " * 30, f"Answer {n} " * 90) for n in range(40)])
    for number in range(30):
        toolbox.add(f"tool_{number}", description="It does a thing. " * 40)
    draft = api.post(f"/api/conversations/{conversation.public_id}/context", {"text": "Hi"}, format="json")
    turn = ask(conversation, "Hi")
    seen = api.get(f"/api/turns/{turn.request_id}/context").json()
    assert seen["tools"] == draft.json()["tools"]
    assert seen["tools"]["names"] == list(scripted.calls[0].tools)
    assert 3 < len(scripted.calls[0].tools) < len(toolbox.tools)
    assert seen["tools"]["tokens"] + sum(part["tokens"] for part in seen["parts"]) < seen["used_tokens"]
    assert seen["used_tokens"] <= seen["budget_tokens"]
    assert "tools" in seen["yielded"]


@pytest.mark.parametrize("refusal", ["test does not support tools", "Something is amiss."])
def test_a_refusal_of_tools_is_answered_without_them_and_remembered(conversation, scripted, refusal):
    scripted.respond = lambda call: Failure(400, refusal) if call.tools else "Hello."
    assert ask(conversation, "Hi").answer == "Hello."
    scripted.calls.clear()
    assert (ask(conversation, "Hi").answer, len(scripted.calls)) == ("Hello.", 1)


def test_one_refused_result_does_not_turn_tools_off(conversation, scripted):
    scripted.respond = lambda call: (
        Failure(400, "Odd.") if call.used else Use("look") if call.tools else "Fine."
    )
    assert ask(conversation, "Hi").answer == "Fine."
    assert budgets.for_conversation(conversation).takes_tools


def test_the_engines_own_call_is_quoted_before_the_question(conversation, scripted, toolbox, monkeypatch):
    def call_without_tools(context, model_has_tools):
        return [] if model_has_tools else [EngineCall(toolbox.tools["look"], {"text": "the page"})]

    monkeypatch.setattr(registry, "ENGINE_CALLS", [call_without_tools])
    scripted.respond = lambda call: Failure(400, "test does not support tools") if call.tools else "Read."
    turn = ask(conversation, "What does it say?")
    assert (statuses(turn), toolbox.calls) == (["done"], [("look", "the page")])
    question = scripted.calls[-1].question
    assert "You cannot" not in scripted.calls[-1].prompt
    assert "look got the page" in question
    assert question.endswith("What does it say?")


def test_a_picture_is_shown_to_the_model_and_the_person(api, conversation, scripted, toolbox):
    pictures = [Image("image/png", b"pixels"), Image("image/svg+xml", b"<svg/>")]
    toolbox.add("look", lambda *_: Result("A chart", pictures=pictures), outside=True)
    scripted.queue(Use("look"), "Nice.")
    [step] = shown(ask(conversation, "Go"))["steps"]
    [path] = step["pictures"]
    assert (scripted.calls[1].images, api.get(path).content) == ([b"pixels"], b"pixels")
    assert "left out" in step["result"]
    assert api.get(path[:-1] + "2").status_code == 404


def test_a_turn_stores_a_bounded_number_of_pictures(conversation, scripted, toolbox):
    toolbox.add("look", lambda *_: Result(pictures=[Image("image/png", b"pixels")] * 5), outside=True)
    scripted.queue(*(Use("look", {"text": str(n)}) for n in range(5)), "Seen.")
    assert [len(step["pictures"]) for step in shown(ask(conversation, "Go"))["steps"]] == [4, 4, 4, 4, 0]


def test_a_change_of_model_while_a_step_waits_keeps_its_result(conversation, scripted, settings):
    scripted.queue(Use("send", {"text": "Hi"}), "Sent.")
    turn = ask(conversation, "Go")
    settings.PIPPA_CONTEXT_TOKENS = 2048
    assert decide(turn, True).answer == "Sent."
    assert (scripted.calls[-1].tools, scripted.calls[-1].used) == ({}, [])
    assert "send got Hi" in scripted.calls[-1].prompt


def test_an_answer_lists_each_web_source_once(conversation, scripted, toolbox):
    sources = [Source("A\npage", "https://example.org/a"), Source("Trap", "javascript:alert(1)")]
    toolbox.add("look", lambda *_: Result("Text", sources=sources), outside=True)
    scripted.queue(Use("look"), Use("look"), "Done.")
    assert shown(ask(conversation, "Go"))["sources"] == [{"title": "A page", "url": "https://example.org/a"}]


def test_a_later_prompt_has_a_short_line_for_each_step_and_no_result(conversation, scripted):
    scripted.queue(Use("look", {"text": "kettles " * 500}), "Found one.")
    ask(conversation, "Go")
    ask(conversation, "Thanks")
    later = scripted.calls[-1]
    assert 'Pippa called look {"text": "kettles' in later.messages[1]["content"]
    assert (later.messages[2]["content"], later.used) == ("Found one.", [])
    assert "look got" not in later.prompt
    assert len(later.messages[1]["content"]) < 250
