"""Real processes, killed, stopped and frozen in the middle of an answer."""

import signal
import threading

import pytest

from tests.support.model_server import STALL, Script
from tests.support.waiting import until

pytestmark = pytest.mark.xdist_group("installations")


def half_answered(engine, person):
    engine.model.queue(Script(["Half of ", STALL]), "The whole answer.")
    request_id = person.send(person.new_conversation(), "Hello")
    until(lambda: person.turn(request_id)["answer"])
    return request_id


def test_after_kill_9_and_a_restart_the_answer_is_whole_with_nobodys_help(new_engine):
    engine = new_engine().start()
    person = engine.person()
    request_id = half_answered(engine, person)
    queued = person.send(person.turn(request_id)["conversation_id"], "And then?")
    engine.kill()
    engine.start()
    assert person.finished(queued)["status"] == "answered"
    assert person.turn(request_id)["answer"] == "The whole answer."
    assert "Half of" not in engine.model.calls[-1].prompt


def test_sigterm_ends_the_server_with_streams_open_and_hands_the_turn_back(new_engine):
    engine = new_engine(PIPPA_LEASE_SECONDS=600).start()
    person = engine.person()
    request_id = half_answered(engine, person)
    with person.events(f"/api/turns/{request_id}/events") as answer, person.events("/api/events") as account:
        next(answer), next(account)
        assert engine.stop() == 0
    engine.start()
    assert person.finished(request_id)["answer"] == "The whole answer."


def test_a_turn_stored_with_no_worker_is_answered_when_one_comes(new_engine):
    engine = new_engine().start("--no-worker")
    person = engine.person()
    request_id = person.send(person.new_conversation(), "Anyone there?")
    engine.stop()
    assert engine.model.calls == []
    engine.start()
    assert person.finished(request_id)["status"] == "answered"


@pytest.mark.any_database
def test_a_worker_frozen_past_its_lease_wakes_to_change_nothing(new_engine, redis):
    engine = new_engine(on_postgresql=True, REDIS_URL=redis.url, PIPPA_LEASE_SECONDS=3).start("--no-worker")
    person, gate = engine.person(), threading.Event()
    engine.model.respond = lambda call: Script(["Stale ", gate, "words."])
    frozen = engine.spawn("worker")
    request_id = person.send(person.new_conversation(), "Hello")
    until(lambda: person.turn(request_id)["answer"], 60)
    frozen.send_signal(signal.SIGSTOP)
    engine.model.respond = lambda call: "Fresh words."
    gate.set()
    successor = engine.spawn("worker", PIPPA_LEASE_SECONDS=600)
    answered = person.finished(request_id)
    successor.terminate()
    successor.wait()
    frozen.send_signal(signal.SIGCONT)
    assert person.ask(answered["conversation_id"], "Awake again?")["status"] == "answered"
    assert person.turn(request_id) == answered
    assert answered["answer"] == "Fresh words."


def test_turns_are_taken_and_answered_while_redis_is_away(new_engine, redis):
    engine = new_engine(REDIS_URL=redis.url).start("--no-worker")
    engine.spawn("worker")
    person = engine.person()
    conversation_id = person.new_conversation()
    for happening in (lambda: None, redis.stop, redis.start):
        happening()
        with person.events(f"/api/turns/{person.send(conversation_id, 'Hello')}/events") as events:
            assert list(events)[-1].data["status"] == "answered"
    assert len(engine.model.calls) == 3
