from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from conversations import answering, log, providers
from conversations.log import attempts
from conversations.models import Reply, Turn
from pippa.server.sweeper import sweep
from tests.support.in_process import ask, fresh, submit
from tests.support.waiting import until


def let_leases_run_out():
    Reply.objects.update(leased_until=timezone.now() - timedelta(seconds=1))


def test_one_answer_is_under_way_at_a_time(conversation):
    first, second = submit(conversation, "One"), submit(conversation, "Two")
    assert attempts.claim(conversation.pk).turn == first
    assert attempts.claim(conversation.pk) is None
    with pytest.raises(IntegrityError), transaction.atomic():
        Turn.objects.filter(pk=second.pk).update(status="answering")


def test_the_sweeper_finds_a_turn_that_nobody_was_told_of(conversation):
    submit(conversation, "Hello")
    assert sweep().waiting_conversations == {conversation.pk}
    attempts.claim(conversation.pk)
    swept = sweep()
    assert (swept.waiting_conversations, swept.recovered_turns) == (set(), 0)


@pytest.mark.parametrize(
    "late_write",
    [
        lambda reply: attempts.append(reply, "stale", ""),
        attempts.finish,
        attempts.restart,
        attempts.requeue,
        lambda reply: attempts.fail(reply, "model_busy"),
    ],
)
def test_a_worker_presumed_dead_changes_nothing(conversation, scripted, late_write):
    turn = submit(conversation, "Hello")
    frozen = attempts.claim(conversation.pk)
    attempts.append(frozen, "Half", "")
    let_leases_run_out()
    assert sweep().recovered_turns == 1
    answering.answer_pending(conversation.pk)
    with pytest.raises(attempts.Superseded):
        late_write(frozen)
    turn = fresh(turn)
    assert (turn.status, turn.attempt, turn.answer) == ("answered", 2, "Here is my answer.")


def test_writing_renews_the_lease(conversation):
    submit(conversation, "Hello")
    reply = attempts.claim(conversation.pk)
    let_leases_run_out()
    attempts.append(reply, "Still here", "")
    assert sweep().recovered_turns == 0


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_a_worker_that_is_slow_to_get_ready_keeps_its_turn(conversation, scripted, settings, monkeypatch):
    def slow_abilities(address):
        if answering.in_progress:
            let_leases_run_out()
            until(Reply.objects.filter(leased_until__gt=timezone.now()).exists, what="a renewed lease")
        return providers.Abilities()

    settings.PIPPA_LEASE_SECONDS = 2
    monkeypatch.setattr(providers, "abilities", slow_abilities)
    turn = ask(conversation, "Hello")
    assert (turn.status, turn.attempt, len(scripted.calls)) == ("answered", 1, 1)


def test_a_turn_stopped_while_its_worker_gets_ready_is_never_asked(conversation, scripted, monkeypatch):
    def slow_abilities(address):
        log.cancel_turn(conversation.account, turn.request_id)
        return providers.Abilities()

    turn, begun = submit(conversation, "Never mind"), []
    monkeypatch.setattr("conversations.answering.reply_writer.LOOK_SECONDS", 0)
    monkeypatch.setattr(providers, "abilities", slow_abilities)
    monkeypatch.setattr(providers.Call, "__enter__", lambda call: begun.append(call))
    answering.answer_pending(conversation.pk)
    assert (fresh(turn).status, begun) == ("cancelled", [])


def test_a_turn_that_kills_every_worker_fails_in_the_end(conversation):
    turn = submit(conversation, "Poison")
    while attempts.claim(conversation.pk):
        let_leases_run_out()
        sweep()
    assert (fresh(turn).reply.error_code, fresh(turn).attempt) == ("worker_lost", attempts.MAX_ABANDONED)


def test_a_turn_stopped_before_it_began_is_never_asked(conversation, scripted):
    turn = submit(conversation, "Never mind")
    assert log.cancel_turn(conversation.account, turn.request_id).status == "cancelled"
    assert answering.answer_pending(conversation.pk) == 0
