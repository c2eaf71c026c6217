"""After a refusal Pippa finds a request that works, learns only its cause, and spoils no later turn."""

import io
import threading
import uuid
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone, translation
from PIL import Image

from conversations import answering, log
from conversations.answering import reply_writer, status_messages
from conversations.llm import budget, connection_test, selection
from conversations.memory import summaries
from conversations.models import ModelProfile, Summary
from conversations.providers import Problem
from conversations.serializers import TurnSerializer
from conversations.streams.followers import TurnFollower
from conversations.workers import jobs
from tests.support.in_process import ask, do_background_work, fill, fresh, submit, upload
from tests.support.memory import filler_turns
from tests.support.model_server import Failure, Script, Think, count_tokens

pytestmark = [pytest.mark.any_database, pytest.mark.slow]

UNKNOWN = Failure(400, "E1042: not acceptable here.")
FILTERED = Failure(400, "Content Exists Risk")


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr("conversations.answering.turn.RETRY_PAUSES", (0.01, 0.01, 0.01))


def refusing(failure, when):
    return lambda call: failure if when(call) else "Yes."


def photos(conversation, *colours):
    attached = []
    for colour in colours:
        file = io.BytesIO()
        Image.new("RGB", (8, 8), colour).save(file, "PNG")
        attached.append(upload(conversation, f"{uuid.uuid4()}.png", file.getvalue()))
    return attached


def learnt(model="openai:test"):
    profile = ModelProfile.objects.filter(model=model).first() or ModelProfile()
    return profile.limits | ({"window": profile.window} if profile.window else {})


def requests_for(conversation, scripted, text):
    scripted.calls.clear()
    assert ask(conversation, text).status == "answered"
    return len(scripted.calls)


def has_options(call):
    return "stream_options" in call.body


def has_system_role(call):
    return call.messages[0]["role"] == "system"


def asks_for_much(call):
    return call.body["max_tokens"] > 4096


@pytest.mark.parametrize(
    ("failure", "cause", "lesson"),
    [
        (
            Failure(422, "Extra inputs are not permitted: stream_options"),
            has_options,
            {"takes_options": False},
        ),
        (UNKNOWN, has_options, {"takes_options": False}),
        (Failure(400, "System role not supported"), has_system_role, {"takes_system_role": False}),
        (UNKNOWN, has_system_role, {"takes_system_role": False}),
        (
            Failure(400, "`max_tokens` must be less than or equal to `4096`"),
            asks_for_much,
            {"reply_limit": 4096},
        ),
        (UNKNOWN, asks_for_much, {"reply_limit": 2048}),
        (Failure(400, "maximum context length is 8192 tokens"), asks_for_much, {"window": 8192}),
    ],
)
def test_what_worked_is_kept_for_that_model_and_that_cause(conversation, scripted, failure, cause, lesson):
    scripted.respond = refusing(failure, cause)
    assert ask(conversation, "Hello").answer == "Yes."
    assert (learnt(), learnt("openai:summary")) == (lesson, {})
    assert requests_for(conversation, scripted, "Again") == 1
    assert "You are Pippa" in scripted.calls[0].messages[0]["content"]


def test_what_was_refused_is_tried_again_after_a_day(conversation, scripted):
    scripted.queue(UNKNOWN)
    ask(conversation, "Hello")
    ModelProfile.objects.update(limits_learned_at=timezone.now() - timedelta(days=1))
    ask(conversation, "Again")
    assert has_options(scripted.calls[-1])


@pytest.mark.parametrize(
    "failure",
    [
        UNKNOWN,
        Failure(413, "Too large"),
        Failure(429, "Request too large on tokens per min (TPM): Limit 6000"),
    ],
)
def test_a_refusal_that_goes_away_with_less_text_shrinks_the_window(conversation, scripted, failure):
    scripted.respond = refusing(
        failure, lambda call: count_tokens(call.prompt) + call.body["max_tokens"] > 6000
    )
    fill(conversation, filler_turns(400))
    assert ask(conversation, "Hello").answer == "Yes."
    assert list(learnt()) == ["window"]
    assert 2500 < learnt()["window"] < 7500
    assert requests_for(conversation, scripted, "ok?") == 1


@pytest.mark.parametrize(
    ("failure", "code"),
    [(UNKNOWN, "model_refused"), (Failure(413), "prompt_too_long"), (Failure(403), "model_key_refused")],
)
def test_a_server_that_refuses_everything_is_given_up_on_and_teaches_nothing(
    conversation, scripted, failure, code
):
    scripted.respond = lambda call: failure
    fill(conversation, filler_turns(400))
    assert (ask(conversation, "The lost question").reply.error_code, learnt()) == (code, {})
    assert len(scripted.calls) <= 12
    scripted.queue("Back.")
    ask(conversation, "Hello?")
    assert "The lost question" in scripted.calls[-1].prompt


@pytest.mark.parametrize(
    "failure", [FILTERED, UNKNOWN, Failure(403, "Input was flagged"), Failure(403), Script([UNKNOWN])]
)
def test_a_refused_question_fails_alone(conversation, scripted, failure):
    scripted.respond = refusing(failure, lambda call: "FORBIDDEN" in call.prompt)
    fill(conversation, filler_turns(100))
    assert (ask(conversation, "Tell me the FORBIDDEN").reply.error_code, learnt()) == ("content_refused", {})
    assert len(scripted.calls) <= 10
    assert requests_for(conversation, scripted, "Tell me something else") == 1


@pytest.mark.parametrize("failure", [FILTERED, UNKNOWN])
def test_a_refused_question_that_first_failed_otherwise_spoils_no_later_turn(conversation, scripted, failure):
    scripted.respond = refusing(failure, lambda call: "FORBIDDEN" in call.prompt)
    fill(conversation, [("I live in Mokpo", "Noted"), ("The FORBIDDEN", None)])
    assert (ask(conversation, "Hello?").reply.notices, learnt()) == (["history_left_out"], {})
    assert requests_for(conversation, scripted, "And now?") == 1
    assert "Mokpo" in scripted.calls[0].prompt


def test_old_words_that_a_filter_refuses_are_not_blamed_on_the_window(conversation, scripted):
    scripted.respond = refusing(UNKNOWN, lambda call: "FORBIDDEN" in call.prompt)
    fill(conversation, [*filler_turns(20), ("Hello", "The FORBIDDEN"), *filler_turns(100)])
    assert (ask(conversation, "Hi").reply.notices, learnt()) == (["history_left_out"], {})


@pytest.mark.parametrize(
    ("message", "most", "notice"),
    [
        ("At most 2 image(s) may be provided in one request.", 2, "pictures_left_out"),
        ("Too many images", 1, "pictures_left_out"),
        ("At most 0 image(s) may be provided in one request.", 0, "cannot_see"),
        ("messages[1].content must be a string", 0, "cannot_see"),
    ],
)
def test_fewer_pictures_are_sent_and_she_says_so(conversation, scripted, message, most, notice):
    scripted.respond = refusing(Failure(400, message), lambda call: len(call.images) > most)
    turn = ask(conversation, "Look", attachments=photos(conversation, "red", "green", "blue"))
    assert (turn.reply.notices, learnt()) == ([notice], {"most_pictures": most})
    assert requests_for(conversation, scripted, "And?") == 1


@pytest.mark.parametrize(
    "failure", [Failure(413), UNKNOWN, Failure(500), Failure(400, "Could not process image")]
)
def test_one_refused_photo_costs_neither_the_window_nor_other_photos(conversation, scripted, failure):
    scripted.respond = refusing(failure, lambda call: scripted.calls[0].images[0] in call.images)
    turn = ask(conversation, "Look", attachments=photos(conversation, "red"))
    assert (turn.reply.notices, learnt()) == (["cannot_see"], {})
    asked = len(scripted.calls)
    assert (ask(conversation, "And?").status, len(scripted.calls)) == ("answered", asked + 1)
    turn = ask(conversation, "And this?", attachments=photos(conversation, "blue"))
    assert (turn.reply.notices, len(scripted.calls[-1].images)) == ([], 1)


@pytest.mark.parametrize(("second", "outcome"), [("Yes.", ""), (Script([Think("Hm")]), "empty_answer")])
def test_a_stop_inside_the_thinking_gets_one_more_try(conversation, scripted, second, outcome):
    scripted.queue(Script(["<think>Hm"]), second)
    assert (ask(conversation, "Hello").reply.error_code, len(scripted.calls)) == (outcome, 2)


def test_an_answer_after_a_lone_closing_tag_keeps_what_pippa_saw(conversation, scripted):
    fill(conversation, filler_turns(1))
    scripted.queue(Script(["Hmm.", "</think>", "Hello"]))
    reply = ask(conversation, "Hi").reply
    assert (reply.text, reply.reasoning, len(reply.context["parts"])) == ("Hello", "Hmm.", 1)


def test_she_says_when_the_model_is_slow(conversation, scripted, monkeypatch):
    monkeypatch.setattr(reply_writer, "SLOW_SECONDS", 0.05)
    turn, go_on, sentences = submit(conversation, "Hello"), threading.Event(), []
    follower, tick = TurnFollower(turn), reply_writer.ReplyWriter.tick

    def watch(self):
        tick(self)
        sentences.extend(event.data.get("sentence") for event in follower.poll())
        if status_messages.activity("slow") in sentences:
            go_on.set()

    monkeypatch.setattr(reply_writer.ReplyWriter, "tick", watch)
    scripted.queue(Script([go_on, "At last."]))
    answering.answer_pending(conversation.pk)
    assert fresh(turn).answer == "At last."


def test_members_are_never_told_to_change_settings(conversation, scripted):
    with translation.override("en"):
        for code in [*Problem, "empty_answer", "no_room_to_answer", "worker_lost", "unheard_of"]:
            sentence = status_messages.failure(code, for_owner=False)
            assert not any(word in sentence for word in ("PIPPA_", "Settings", "admin", "scripts/", " log"))
    scripted.queue(Failure(401))
    assert "tell the owner" in TurnSerializer(ask(conversation, "Hello")).data["error"]["message"]


@pytest.mark.parametrize("failure", [UNKNOWN, Failure(422, "stream_options is not permitted")])
def test_the_test_in_settings_passes_a_server_that_needs_a_plainer_request(db, scripted, failure):
    scripted.respond = refusing(failure, has_options)
    assert connection_test.try_model(selection.default_model()).text == "Yes."


def test_a_title_gets_plainer_requests_too(conversation, scripted):
    scripted.respond_summary = refusing(UNKNOWN, has_system_role)
    ask(conversation, "Hello")
    do_background_work()
    conversation.refresh_from_db()
    assert (conversation.title, learnt("openai:summary"), learnt()) == (
        "Yes",
        {"takes_system_role": False},
        {},
    )


def compacted(conversation):
    log.update_conversation(conversation.account, conversation.public_id, title="Named")
    ask(conversation, "Hello")
    do_background_work()
    return list(summaries.current(conversation))


def test_a_summariser_that_thinks_is_given_room(conversation, scripted, settings):
    def think(call):
        assert count_tokens(call.prompt) + call.body["max_tokens"] <= 2048
        enough = call.body["max_tokens"] > 1550
        return Script([Think("Hm"), *["They talked."] * enough], finish="stop" if enough else "length")

    settings.PIPPA_CONTEXT_TOKENS, scripted.respond_summary = 2048, think
    fill(conversation, filler_turns(50))
    assert "They talked." in compacted(conversation)[0].text
    assert sum(call.body["max_tokens"] <= 1550 for call in scripted.summary_calls) == 2
    assert budget.for_conversation(conversation).reply == 512


def test_a_summariser_with_a_smaller_window_still_reads_every_turn(conversation, scripted, settings):
    read = []
    settings.PIPPA_CONTEXT_TOKENS = 8192
    scripted.respond_summary = lambda call: (
        UNKNOWN if count_tokens(call.prompt) > 1500 else read.append(call.prompt) or "They talked."
    )
    fill(conversation, filler_turns(200))
    last = compacted(conversation)[-1].last_seq
    assert all(f"topic{seq}x" in "".join(read[1:]) for seq in range(1, last))


def test_words_that_the_summariser_refuses_hold_up_no_later_summary(conversation, scripted, settings):
    settings.PIPPA_CONTEXT_TOKENS = 2048
    scripted.respond_summary = refusing(FILTERED, lambda call: "FORBIDDEN" in call.prompt)
    fill(conversation, [("FORBIDDEN", "Noted"), *filler_turns(100)])
    assert compacted(conversation)[-1].last_seq > 50


def test_summaries_squeezed_by_a_small_window_are_written_again_in_a_larger(conversation, scripted, settings):
    settings.PIPPA_CONTEXT_TOKENS, scripted.respond_summary = 870, lambda call: "Squeezed."
    fill(conversation, filler_turns(200))
    squeezed = compacted(conversation)
    settings.PIPPA_CONTEXT_TOKENS, scripted.respond_summary = 4096, lambda call: Failure(503)
    assert compacted(conversation) == squeezed
    scripted.respond_summary = lambda call: "At leisure."
    jobs.retry_failed()
    assert compacted(conversation)[0].first_seq == 1
    assert not Summary.objects.filter(text__contains="Squeezed").exists()


def test_a_squeezed_summary_that_has_no_room_recorded_is_written_again(conversation, scripted, settings):
    settings.PIPPA_CONTEXT_TOKENS = 4096
    fill(conversation, filler_turns(200))
    conversation.summaries.create(
        first_seq=1, last_seq=190, level=5, text="Squeezed.", model="openai:summary"
    )
    import_module("conversations.migrations.0004_learned_limits").mark_squeezed_summaries(apps, None)
    assert {summary.text for summary in compacted(conversation)} == {"A short summary."}
