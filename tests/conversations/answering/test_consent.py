"""A call that may change the world needs consent, and never runs twice by itself."""

import uuid
from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from conversations import log
from conversations.log import attempts, signals
from conversations.models import Connection, Reply, Step, Turn
from conversations.streams.followers import TurnFollower
from conversations.tools.base import OutcomeUnknown, Result
from pippa.server import sweeper
from tests.support.in_process import ask, client_for, fresh, submit
from tests.support.model_script import Failure, Script, Use
from tests.support.tools import decide, go_on, retry, shown, statuses

pytestmark = pytest.mark.usefixtures("toolbox")
SEND = Use("send", {"text": "Hi"})


@pytest.fixture
def waiting(conversation, scripted, toolbox):
    """A turn whose one step awaits consent."""
    scripted.queue(Script(["I'll send it.", SEND]))
    return ask(conversation, "Say hi to Bo")


def path_of(turn):
    return f"/api/turns/{turn.request_id}/steps/{turn.steps.last().public_id}"


def reasons(turn):
    return list(turn.steps.values_list("reason", flat=True))


def reminder_turn(conversation):
    conversation.refresh_from_db()
    conversation.turn_count += 1
    conversation.save()
    fields = {"request_id": uuid.uuid4(), "seq": conversation.turn_count, "text": "Brief me"}
    return conversation.turns.create(account=conversation.account, initiator="pippa", **fields)


def test_a_waiting_step_has_no_worker_and_no_lease_and_its_turn_is_answering(waiting, toolbox):
    assert (waiting.status, statuses(waiting), toolbox.calls) == ("answering", ["awaiting_approval"], [])
    assert waiting.reply.leased_until is None
    assert sweeper.sweep() == sweeper.Swept(0, set(), sweeper.sweep().job_kinds)
    assert attempts.claim(waiting.conversation_id) is None


def test_allowing_twice_runs_once_and_the_answer_goes_on_unbroken(api, waiting, scripted, toolbox):
    scripted.queue("Sent.")
    for approved in (True, True, False):
        response = api.post(path_of(waiting), {"approved": approved}, format="json")
        assert (response.status_code, response.json()["status"]) == (200, "answering")
    assert sweeper.sweep().waiting_conversations == {waiting.conversation_id}
    turn = go_on(waiting)
    assert (turn.answer, turn.attempt, toolbox.calls) == ("I'll send it.\n\nSent.", 1, [("send", "Hi")])
    assert api.post(path_of(turn), {"approved": False}, format="json").json()["steps"][0]["status"] == "done"


def test_a_declined_call_is_not_run_or_asked_about_again(waiting, scripted, toolbox):
    scripted.queue(SEND, "All right.")
    turn = decide(waiting, False)
    assert (turn.status, statuses(turn), toolbox.calls) == ("answered", ["declined"] * 2, [])
    assert "declined" in scripted.calls[-1].results[0]


def test_only_its_owner_can_see_or_answer_a_step(api, waiting, other_account):
    other = client_for(other_account)
    assert other.get(path_of(waiting)).status_code == 404
    assert other.post(path_of(waiting), {"approved": True}, format="json").status_code == 404
    assert api.post(path_of(waiting), {}, format="json").status_code == 400
    missing = api.post(
        f"/api/turns/{waiting.request_id}/steps/{uuid.uuid4()}", {"approved": True}, format="json"
    )
    assert (missing.json()["error"]["code"], statuses(waiting)) == ("step_not_found", ["awaiting_approval"])


def test_the_database_refuses_to_start_a_step_without_consent(waiting):
    with pytest.raises(IntegrityError), transaction.atomic():
        waiting.steps.update(started_at=timezone.now())


def test_the_next_message_declines_and_is_not_held_up(waiting, conversation, scripted, toolbox):
    scripted.queue(Use("send", {"text": "Other words"}), "Never mind, then.", "Sunny.")
    assert ask(conversation, "How is the weather?").answer == "Sunny."
    assert (fresh(waiting).status, reasons(waiting), toolbox.calls) == ("answered", ["next_message"] * 2, [])


def test_a_message_elsewhere_or_sent_again_declines_nothing(waiting, conversation, account):
    ask(log.create_conversation(account, uuid.uuid4(), origin_surface="api")[0], "Hello")
    log.submit_turn(account, conversation.public_id, waiting.request_id, text=waiting.text, surface="api")
    assert statuses(waiting) == ["awaiting_approval"]


@pytest.mark.parametrize("swept", [True, False])
def test_a_day_without_an_answer_declines(waiting, toolbox, swept):
    waiting.steps.update(created_at=timezone.now() - timedelta(hours=23))
    sweeper.sweep()
    assert statuses(waiting) == ["awaiting_approval"]
    waiting.steps.update(created_at=timezone.now() - timedelta(hours=25))
    turn = (sweeper.sweep() and go_on(waiting)) if swept else decide(waiting, True)
    assert (turn.status, reasons(turn), toolbox.calls) == ("answered", ["expired"], [])


def test_a_reminder_neither_waits_for_consent_nor_declines_it(waiting, conversation, scripted):
    reminder = reminder_turn(conversation)
    assert sweeper.sweep().waiting_conversations == {conversation.pk}
    assert (go_on(reminder).status, statuses(waiting)) == ("answered", ["awaiting_approval"])
    assert (decide(waiting, True).status, statuses(waiting)) == ("answered", ["done"])


def test_an_allowed_turn_waits_for_the_answer_under_way(waiting, conversation):
    reminder_turn(conversation)
    under_way = attempts.claim(conversation.pk)
    assert statuses(decide(waiting, True)) == ["running"]
    attempts.finish(under_way)
    assert statuses(go_on(waiting)) == ["done"]


def test_a_reminder_only_reads_and_asks_nobody(conversation, scripted, toolbox):
    toolbox.add("peek", outside=True, needs_consent=lambda *_: True)
    scripted.queue(Script([Use("note"), Use("peek"), Use("look")]), "Here.")
    turn = go_on(reminder_turn(conversation))
    assert list(scripted.calls[0].tools) == ["look", "peek"]
    assert (statuses(turn), toolbox.calls) == (["failed", "failed", "done"], [("look", None)])


def test_each_call_of_a_round_is_decided_on_its_own(conversation, scripted, toolbox):
    scripted.queue(Script([SEND, Use("look"), Use("send", {"text": "Bye"})]), "Half done.")
    turn = ask(conversation, "Go")
    assert statuses(turn) == ["awaiting_approval", "done", "awaiting_approval"]
    assert statuses(decide(turn, True)) == ["done", "done", "awaiting_approval"]
    assert (decide(turn, False).answer, len(scripted.calls)) == ("Half done.", 2)


def test_consent_given_while_another_call_runs_is_not_lost(conversation, scripted, toolbox):
    def allow(context, arguments):
        step = Step.objects.get(tool="send")
        log.decide_step(conversation.account, context.turn.request_id, step.public_id, approved=True)
        return Result("Allowed.")

    toolbox.add("allow", allow)
    scripted.queue(Script([SEND, Use("allow")]), "Done.")
    assert statuses(ask(conversation, "Go")) == ["done", "done"]


def test_a_tool_that_was_withdrawn_meanwhile_does_not_run(waiting, toolbox):
    del toolbox.tools["send"]
    assert (statuses(decide(waiting, True)), toolbox.calls) == (["failed"], [])


def test_stop_declines_a_waiting_step_and_frees_the_conversation(waiting, conversation, scripted):
    log.cancel_turn(waiting.account, waiting.request_id)
    assert (fresh(waiting).status, statuses(waiting)) == ("cancelled", ["declined"])
    assert (ask(conversation, "Hello").status, scripted.calls[-1].used) == ("answered", [])


@pytest.mark.parametrize(("changes", "status"), [(True, "unknown"), (False, "failed")])
def test_stop_during_a_call_says_what_is_known(conversation, scripted, toolbox, changes, status):
    def stop(context, arguments):
        log.cancel_turn(conversation.account, context.turn.request_id)
        return Result("Too late.")

    toolbox.add("slow", stop, changes=changes)
    scripted.queue(Script([Use("slow"), Use("note")]))
    turn = ask(conversation, "Go")
    assert (turn.status, statuses(turn), toolbox.calls) == ("cancelled", [status, "failed"], [("slow", None)])
    assert bool(shown(turn)["notices"]) == changes
    ask(conversation, "Did it work?")
    assert ("unknown" in scripted.calls[-1].prompt) == changes


def test_a_change_within_pippa_needs_consent_once_the_reply_has_read_from_outside(conversation, scripted):
    scripted.queue(Script([Use("look"), Use("note", {"text": "a"})]), Use("note", {"text": "planted"}))
    turn = ask(conversation, "Go")
    assert (statuses(turn), reasons(turn)[-1]) == (["done", "done", "awaiting_approval"], "read_outside")


def test_a_private_conversation_asks_before_each_use_of_the_outside(conversation, scripted, toolbox):
    Connection.objects.create(name="home", kind="openai", url=f"{scripted.url}/v1", private=True)
    log.update_conversation(conversation.account, conversation.public_id, model="home/openai:test")
    scripted.queue(Script([Use("note"), Use("look")]), Use("look"))
    turn = ask(conversation, "Go")
    assert (reasons(turn), toolbox.calls) == (["", "private"], [("note", None)])
    assert statuses(decide(turn, True)) == ["done", "done", "awaiting_approval"]


def test_the_same_change_again_needs_consent_even_if_always_allowed(conversation, scripted, toolbox):
    toolbox.add("send", outside=True, changes=True)
    scripted.queue(Script([SEND, Use("send", {"text": "Bye"})]), Use("send", '{ "text":"Hi" }'))
    assert reasons(ask(conversation, "Go")) == ["", "", "repeat"]


def test_the_same_change_twice_in_one_round_runs_once(conversation, scripted, toolbox):
    scripted.queue(Script([Use("note"), Use("note")]))
    assert (reasons(ask(conversation, "Go")), len(toolbox.calls)) == (["", "repeat"], 1)


def test_a_change_of_unknown_fate_is_not_repeated_in_other_words(conversation, scripted, toolbox):
    def lose(context, arguments):
        raise OutcomeUnknown("No reply.")

    toolbox.add("send", lose, outside=True, changes=True)
    scripted.queue(SEND, Use("send", {"text": "Hello"}))
    assert statuses(ask(conversation, "Go")) == ["unknown", "awaiting_approval"]


def test_regenerate_reads_again_but_asks_before_it_changes_again(api, conversation, scripted, toolbox):
    toolbox.add("send", outside=True, changes=True)
    scripted.queue(
        Script([Use("look"), SEND]), "Sent.", Script([Use("look"), Use("send", {"text": "Hello"})])
    )
    turn = retry(ask(conversation, "Go"))
    assert (statuses(turn), reasons(turn)[-1]) == (["done", "awaiting_approval"], "repeat")
    assert 'Pippa called send {"text": "Hi"}: done' in scripted.calls[-1].question
    decide(turn, True)
    listed = api.get(f"/api/turns/{turn.request_id}/attempts").json()["results"]
    assert [each["steps"][1]["arguments"]["text"] for each in listed] == ["Hi", "Hello"]


def test_a_change_by_a_regenerate_that_failed_stays_in_view(conversation, scripted):
    scripted.queue("First.", Use("note"), Failure(401))
    turn = retry(ask(conversation, "Go"))
    assert (turn.answer, statuses(turn)) == ("First.", ["done"])


def test_a_worker_that_lost_its_lease_starts_and_stores_nothing(conversation, scripted, toolbox):
    def freeze(context, arguments):
        Reply.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
        sweeper.sweep()
        return Result("From the old worker.")

    toolbox.add("slow", freeze, changes=True)
    scripted.queue(Script([Use("slow"), Use("note")]), "Told.")
    turn = ask(conversation, "Go")
    assert (turn.answer, statuses(turn), len(toolbox.calls)) == ("Told.", ["unknown", "done"], 2)
    assert "old worker" not in scripted.calls[-1].prompt


def test_a_request_for_consent_is_announced_inside_its_write(conversation, scripted):
    heard = []

    def listen(write, turn, steps, **_):
        heard.append([step.tool for step in steps])

    signals.consent_requested.connect(listen)
    scripted.queue(Script([SEND, Use("look")]))
    ask(conversation, "Go")
    signals.consent_requested.disconnect(listen)
    assert heard == [["send"]]


def test_the_stream_tells_of_each_change_to_a_step_and_says_what_she_waits_for(waiting, scripted):
    follower = TurnFollower(waiting)
    step, activity, delta = follower.poll()
    assert (step.name, step.data["status"], delta.data["text"]) == (
        "step",
        "awaiting_approval",
        "I'll send it.",
    )
    assert activity.data["sentence"].startswith("Using send needs your go-ahead")
    assert follower.poll() == []
    log.decide_step(waiting.account, waiting.request_id, step.data["id"], approved=True)
    assert [event.data.get("sentence") or event.data["status"] for event in follower.poll()] == [
        "running",
        "Using send…",
    ]
    go_on(waiting)
    assert [event.name for event in follower.poll()] == ["step", "delta", "done"]


@pytest.mark.any_database
def test_her_lines_are_in_the_readers_language(api, waiting):
    [step] = api.get(f"/api/turns/{waiting.request_id}", headers={"Accept-Language": "ko"}).json()["steps"]
    assert (step["line"], step["explanation"]) == ("send 쓰는 거 허락해 줄래?", "이건 네가 허락할 때만 해.")


def test_consent_shows_characters_that_would_hide_or_break_text(api, conversation, scripted):
    scripted.queue(Use("send", '{"text": "안녕 \\u202egpj.exe \\u0000 \\ud800"}'))
    [step] = api.get(f"/api/turns/{ask(conversation, 'Go').request_id}").json()["steps"]
    assert step["arguments_text"] == '{\n  "text": "안녕 \\u202egpj.exe \ufffd \ufffd"\n}'


def test_erasing_a_waiting_turn_frees_the_conversation(waiting, conversation):
    log.erase_turn(waiting.account, waiting.request_id)
    assert not Step.objects.exists()
    assert go_on(submit(conversation, "Hello")).status == Turn.Status.ANSWERED
