"""A reminder's turn is part of its conversation, and its words are never the person's."""

import json
import uuid
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission

from conversations import answering, log, reminders
from conversations.archive import transcript
from conversations.facts import history
from conversations.memory import said
from conversations.models import Reminder
from tests.support.in_process import ask, client_for, do_background_work, fill, signed_in
from tests.support.log_contents import exchanges_of, exported, turns, visible
from tests.support.memory import filler_turns, preview, search_results
from tests.support.person import new_id
from tests.support.stored_text import every_row

pytestmark = pytest.mark.any_database


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
def test_she_knows_what_done_is_about_and_the_roles_alternate(
    conversation, clock, remind, scripted, settings, provider
):
    settings.PIPPA_MODEL = f"{provider}:test"
    settings.PIPPA_MODEL_URL = scripted.url + "/v1" * (provider == "openai")
    remind("Water the ferns")
    remind("Take your pills")
    clock.sweep_after(hours=1)
    assert ask(conversation, "done").status == "answered"
    sent = [each for each in preview(conversation, "And?").messages if each.role != "system"]
    assert [each.role for each in sent] == ["user", "assistant"] * 3 + ["user"]
    assert [sent[1].text, sent[3].text] == ["Water the ferns", "Take your pills"]
    assert "A reminder fell due at 13:00" in scripted.calls[-1].prompt


def test_a_reminders_question_is_not_the_persons_words(api, account, conversation, clock, remind, scripted):
    remind("Remember that I keep axolotls", kind="ask")
    clock.sweep_after(hours=1)
    answering.answer_pending(conversation.pk)
    clock.now += timedelta(minutes=1)
    do_background_work()
    assert not account.facts.exists()
    assert not scripted.fact_calls
    assert history.offer(account).unread == 0
    assert said.choose(conversation, 2, 1000).parts == []

    elsewhere = log.create_conversation(account, uuid.uuid4(), origin_surface="api")[0]
    recalled = preview(elsewhere, "Which axolotls?").messages[-1].text
    assert "Pippa: Remember that I keep axolotls" in recalled
    assert "User:" not in recalled
    assert "axolotls" in str(search_results(api, "axolotls"))


def test_a_summary_is_told_that_she_said_it_unprompted(conversation, clock, remind, scripted, settings):
    settings.PIPPA_CONTEXT_TOKENS, settings.PIPPA_REPLY_TOKENS = 2048, 256
    remind("Water the ferns")
    clock.sweep_after(hours=1)
    conversation.refresh_from_db()
    fill(conversation, filler_turns(60))
    ask(conversation, "Hello")
    do_background_work()
    expected = "\n[A reminder fell due at 13:00, and you said it unprompted.]\nPippa: Water the ferns\n"
    assert any(expected in call.question for call in scripted.summary_calls)


def test_a_fork_copies_her_turns_and_not_the_reminder(account, conversation, clock, remind):
    remind(cron="0 * * * *")
    clock.sweep_after(hours=1)
    source = {"source_id": conversation.public_id, "before_seq": 2}
    fork = log.fork_conversation(account, uuid.uuid4(), origin_surface="api", **source)[0]
    assert clock.sweep_after(hours=1) == 1
    assert [(turn.initiator, turn.answer) for turn in turns(fork)] == [("pippa", "Take your pills")]


def test_erasing_its_only_turn_leaves_no_word_of_a_reminder(account, conversation, clock, remind):
    remind("Feed the axolotl")
    clock.sweep_after(hours=1)
    do_background_work()
    [turn] = turns(conversation)
    reminders.snooze(account, turn.request_id, uuid.uuid4(), 10)
    log.erase_turn(account, turn.request_id)
    assert "axolotl" not in every_row()
    assert clock.sweep_after(days=1) == 0


def test_erasing_one_turn_of_a_repeating_reminder_does_not_end_it(account, conversation, clock, remind):
    remind(cron="0 * * * *")
    clock.sweep_after(hours=1)
    log.erase_turn(account, turns(conversation)[0].request_id)
    assert [clock.sweep_after(), clock.sweep_after(hours=1)] == [0, 1]


def test_deleting_a_conversation_names_its_reminders_and_ends_them(account, conversation, clock, remind):
    remind("Feed the <b>axolotl</b>", cron="0 8 * * *")
    dialog = signed_in(account).get(f"/c/{conversation.public_id}/delete").text
    assert "Feed the &lt;b&gt;axolotl" in dialog
    assert "Every day at 8:00 AM" in dialog
    log.delete_conversation(account, conversation.public_id)
    assert "axolotl" not in every_row()
    assert clock.sweep_after(days=1) == 0


def test_reminders_travel_in_an_export_and_their_past_does_not_fire(
    account, other_account, conversation, clock, remind, run_import
):
    remind("Hourly", cron="0 * * * *", time_zone="Asia/Seoul")
    remind("Missed", at=clock.now + timedelta(days=1))
    remind("Far off", kind="ask", at=clock.now + timedelta(days=30))
    reminders.change_reminder(account, remind("Resting", cron="0 8 * * *").public_id, paused=True)
    clock.sweep_after(hours=1)
    export = exported(account)
    clock.sweep_after(days=2, minutes=30)

    report = run_import(export, to=other_account)
    assert (report.reminders, report.counts) == (3, {"past_reminders": 1})
    assert clock.sweep_after() == 0
    here, there = (
        client_for(each).get("/api/reminders").json()["results"] for each in (account, other_account)
    )
    assert [each | {"created_at": 0} for each in there] == [each | {"created_at": 0} for each in here]
    [imported] = visible(other_account)
    assert [(turn.initiator, turn.answer) for turn in turns(imported)] == [("pippa", "Hourly")]
    assert run_import(export, to=other_account).reminders == 0


def test_an_import_brings_back_no_reminder_that_was_ended_or_whose_turn_was_erased(
    account, other_account, conversation, clock, remind, run_import
):
    [source] = fill(conversation, [("Remind me", "I will")])
    before = exported(account)
    ended = remind("Ended")
    remind("Derived", source=source)
    export = exported(account)
    reminders.end_reminder(account, ended.public_id)
    assert run_import(export).reminders == 0

    run_import(before, to=other_account)
    log.erase_turn(other_account, source.request_id)
    run_import(export, to=other_account)
    assert [each.text for each in other_account.reminders.all()] == ["Ended"]


def test_a_reminder_in_an_import_is_held_to_the_limits(run_import):
    place = new_id()
    lines = [
        {"type": "conversation", "id": place},
        {"type": "reminder", "id": new_id(), "conversation_id": place, "text": "Hi", "cron": "soon"},
    ]
    assert run_import("\n".join(map(json.dumps, lines)).encode()).counts == {"refused_reminders": 1}
    assert not Reminder.objects.exists()


def test_the_markdown_export_does_not_put_her_question_in_the_persons_mouth(conversation, clock, remind):
    remind("Any news?", kind="ask")
    clock.sweep_after(hours=1)
    conversation.refresh_from_db()
    assert exchanges_of(conversation) == [("Any news?", "")]
    assert (
        "## Reminder · 2031-03-03 13:00\n\nAny news?" in b"".join(transcript.markdown(conversation)).decode()
    )


def test_the_admin_shows_a_reminder_without_another_persons_words(other_account, remind):
    reminder = remind("Feed the axolotl")
    other_account.is_staff = True
    other_account.save()
    other_account.user_permissions.add(Permission.objects.get(codename="view_reminder"))
    for path in ("", f"{reminder.pk}/change/"):
        page = signed_in(other_account).get(f"/admin/conversations/reminder/{path}").text
        assert str(reminder.public_id) in page
        assert "axolotl" not in page
