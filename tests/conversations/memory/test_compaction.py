import re
from datetime import timedelta

import pytest
from django.utils import timezone

from conversations import log
from conversations.memory import compaction, summaries
from conversations.models import Job, Summary
from conversations.workers import jobs
from tests.support.in_process import ask, do_background_work, fill, run_jobs
from tests.support.memory import filler_turns, kinds, parts
from tests.support.model_server import Failure, Script

pytestmark = [pytest.mark.usefixtures("small_window"), pytest.mark.slow]


def keep_codes(call):
    """A summariser that keeps what matters, padded to a believable length."""
    return " ".join(re.findall(r"CODE-\d+", call.question)) + " They talked of many things." * 3


@pytest.mark.any_database
def test_a_conversation_that_fits_goes_word_for_word_and_is_not_summarised(conversation, scripted):
    fill(conversation, filler_turns(10))
    assert parts(ask(conversation, "Hello")) == [("verbatim", 1, 10)]
    do_background_work()
    assert scripted.summary_calls == []


@pytest.mark.any_database
def test_what_was_said_at_the_top_is_still_known_at_the_bottom(conversation, scripted):
    scripted.respond_summary = keep_codes
    ask(conversation, "My locker is CODE-4471.")
    for question, answer in filler_turns(60):
        scripted.queue(answer)
        turn = ask(conversation, question)
        do_background_work()
        assert "digest" not in kinds(turn)
        assert "CODE-4471" in scripted.calls[-1].prompt
    assert kinds(turn) == {"summary", "verbatim"}
    assert Summary.objects.filter(level__gt=0).exists()


@pytest.mark.any_database
def test_the_tails_start_moves_only_at_a_compaction(conversation, scripted):
    fill(conversation, filler_turns(60))
    ask(conversation, "Hello")
    do_background_work()
    previous = None
    for question, _ in filler_turns(25):
        tail_start = next(
            first for kind, first, _ in parts(ask(conversation, question)) if kind == "verbatim"
        )
        assert previous in (None, tail_start)
        previous = None if run_jobs("compact") else tail_start


def test_an_import_is_compacted_once_it_is_continued_and_a_digest_stands_in(conversation, scripted):
    fill(conversation, filler_turns(300))
    do_background_work()
    assert scripted.summary_calls == []
    assert kinds(ask(conversation, "Hello")) == {"digest", "verbatim"}
    assert "topic1x" in scripted.calls[0].prompt
    do_background_work()
    assert kinds(ask(conversation, "Again")) == {"summary", "verbatim"}


def test_compaction_asked_for_twice_calls_the_model_once(conversation, scripted):
    fill(conversation, filler_turns(40))
    for _ in range(2):
        scripted.summary_calls.clear()
        jobs.request("compact", conversation.pk)
        do_background_work()
    assert Summary.objects.exists()
    assert scripted.summary_calls == []


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ("", "returned nothing"),
        (" \n ", "returned nothing"),
        (Script(["They talked of"], finish="length"), "cut off"),
        (Script(["Far too long. " * 100]), "longer than its cap"),
        (Failure(401), "model_key_refused"),
    ],
)
@pytest.mark.any_database
def test_a_bad_summary_does_not_count_and_the_admin_shows_why(
    conversation, scripted, admin_client, response, reason
):
    scripted.respond_summary = lambda call: response
    fill(conversation, filler_turns(60))
    ask(conversation, "Hello")
    do_background_work()
    assert not Summary.objects.exists()
    assert reason in admin_client.get("/admin/conversations/summary/").text
    assert kinds(ask(conversation, "Again")) == {"digest", "verbatim"}


@pytest.mark.any_database
def test_a_summariser_that_always_fails_is_tried_a_few_times_and_then_rests(conversation, scripted):
    scripted.respond_summary = lambda call: Failure(401)
    fill(conversation, filler_turns(60))
    for _ in range(10):
        assert ask(conversation, "Hello").status == "answered"
        Job.objects.filter(due_at__lt=timezone.now() + timedelta(minutes=5)).update(due_at=timezone.now())
        do_background_work()
    assert len(scripted.summary_calls) == 4


def during_the_summary(monkeypatch, happening):
    summarise = compaction.summariser.summarise

    def slowly(*arguments):
        monkeypatch.undo()
        written = summarise(*arguments)
        happening()
        return written

    monkeypatch.setattr(compaction.summariser, "summarise", slowly)


def test_a_turn_that_arrives_during_a_compaction_is_not_passed_over(conversation, scripted, monkeypatch):
    fill(conversation, filler_turns(40))
    during_the_summary(
        monkeypatch, lambda: fill(conversation, [("The late arrival", "Noted"), *filler_turns(30)])
    )
    ask(conversation, "Hello")
    do_background_work()
    assert any("The late arrival" in call.prompt for call in scripted.summary_calls)


def test_a_turn_erased_during_a_compaction_is_in_no_summary(conversation, scripted, monkeypatch):
    scripted.respond_summary = keep_codes
    secret, *_ = fill(conversation, [("CODE-1", "Noted"), ("CODE-2", "Noted"), *filler_turns(40)])
    during_the_summary(monkeypatch, lambda: log.erase_turn(conversation.account, secret.request_id))
    ask(conversation, "Hello")
    do_background_work()
    assert set(re.findall(r"CODE-\d", " ".join(Summary.objects.values_list("text", flat=True)))) == {"CODE-2"}


def test_erasing_a_turn_drops_only_the_summaries_above_it(conversation, scripted):
    scripted.respond_summary = keep_codes
    secret, *_ = fill(
        conversation, [("CODE-1", "Noted"), *filler_turns(150), ("CODE-2", "Noted"), *filler_turns(150)]
    )
    ask(conversation, "Hello")
    do_background_work()
    log.erase_turn(conversation.account, secret.request_id)
    assert Summary.objects.filter(text__contains="CODE-2").exists()
    for _ in range(2):
        ask(conversation, "Again")
        assert "CODE-1" not in scripted.calls[-1].prompt
        do_background_work()
    assert summaries.current(conversation).first().first_seq == 1


@pytest.mark.any_database
def test_a_turn_longer_than_the_window_is_summarised_in_pieces(conversation, scripted):
    scripted.respond_summary = keep_codes
    filler = "Nothing much happens here. " * 600
    fill(conversation, [(f"{filler} CODE-7 {filler}", "Read it."), *filler_turns(5)])
    ask(conversation, "Hello")
    do_background_work()
    assert "CODE-7" in summaries.current(conversation).first().text


def test_the_built_in_models_summaries_are_written_again_by_a_better_one(conversation, scripted):
    fill(conversation, filler_turns(60))
    conversation.summaries.create(
        first_seq=1, last_seq=55, text="A poor one.", model="local:tiny", provisional=True
    )
    assert "summary" in kinds(ask(conversation, "Hello"))
    do_background_work()
    assert set(Summary.objects.values_list("model", "provisional")) == {("openai:summary", False)}


def test_dropping_every_summary_loses_nothing(conversation, scripted):
    scripted.respond_summary = keep_codes
    fill(conversation, [*filler_turns(50), ("CODE-9", "Noted"), *filler_turns(50)])
    for _ in range(2):
        Summary.objects.all().delete()
        ask(conversation, "Hello")
        do_background_work()
        assert summaries.current(conversation).filter(text__contains="CODE-9").exists()
