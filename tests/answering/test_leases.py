from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from conversations import answering, log
from conversations.log import attempts
from conversations.models import Reply, Turn
from conversations.sweeper import sweep
from tests.support.in_process import fresh, submit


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
        attempts.give_back,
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


def test_a_turn_that_kills_every_worker_fails_in_the_end(conversation):
    turn = submit(conversation, "Poison")
    while attempts.claim(conversation.pk):
        let_leases_run_out()
        sweep()
    assert (fresh(turn).reply.error_code, fresh(turn).attempt) == ("worker_lost", attempts.MOST_ABANDONED)


def test_a_turn_stopped_before_it_began_is_never_asked(conversation, scripted):
    turn = submit(conversation, "Never mind")
    assert log.cancel_turn(conversation.account, turn.request_id).status == "cancelled"
    assert answering.answer_pending(conversation.pk) == 0
