"""Facts come from the person's own words, and no trouble with the model loses a message."""

import json
from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from conversations import log
from conversations.facts import backlog, learning
from conversations.llm import completion, recovery
from conversations.models import Job
from tests.support.in_process import ask, fill, submit
from tests.support.memory import upload_document
from tests.support.model_server import Failure

pytestmark = pytest.mark.slow

BUSAN = {"text": "Lives in Busan", "quote": "I moved to Busan", "replaces": None}


def test_a_fact_has_its_quote_and_the_date_of_its_turn_never_the_models(memory):
    memory.teach("I take warfarin", "Takes warfarin", date="1999-01-01", said_at="1999-01-01T00:00:00Z")
    written_at = timezone.now() - timedelta(days=2)
    turn = memory.tell("By the way, I take warfarin.", written_at=written_at)

    (fact,) = memory.facts()
    (source,) = fact["sources"]
    assert datetime.fromisoformat(fact["said_at"]) == written_at
    assert (source["request_id"], source["quote"]) == (str(turn.request_id), "I take warfarin")
    assert memory.noted(turn) == ["Takes warfarin"]
    assert memory.account.turns.get().revision > turn.revision


@pytest.mark.any_database
def test_only_typed_words_are_read_and_a_quote_from_anywhere_else_is_dropped(memory):
    quotes = ["I am a pirate", "I have diabetes", "I own a yacht", "I have gout", "My sister is vegan"]
    memory.model.respond_facts = lambda call: json.dumps({"facts": [{"text": q, "quote": q} for q in quotes]})
    memory.model.queue("Arr, I am a pirate.")
    letter = upload_document(memory.account, "letter.txt", "I have diabetes")
    memory.tell("My sister is vegan. She wrote:\n> I have gout", attachments=[letter])

    assert list(memory.statuses()) == ["My sister is vegan"]
    assert not any(quote in memory.model.fact_calls[0].prompt for quote in quotes[:-1])


@pytest.mark.any_database
def test_messages_with_no_fact_leave_none_and_thanks_costs_no_request(memory):
    for message in ("thanks", "ok", "고마워!"):
        memory.tell(message)
    assert not memory.model.fact_calls
    for message in ("What is 2+2?", "I'm tired today", "Write a story in which I am a pirate"):
        memory.tell(message)
    assert (len(memory.model.fact_calls), memory.facts()) == (3, [])
    assert not Job.objects.filter(kind="facts")


@pytest.mark.any_database
def test_a_fact_that_the_answers_repeat_stays_one_fact_with_one_source(memory, conversation):
    memory.tell("I moved to Busan", "Lives in Busan")
    memory.model.respond = lambda call: "As you said: I moved to Busan."
    memory.model.respond_facts = lambda call: json.dumps({"facts": [BUSAN]})
    for number in range(50):
        submit(conversation, f"Where do I live, try {number}?")
    ask(conversation, "And now?")
    memory.read()

    assert [len(fact["sources"]) for fact in memory.facts()] == [1]
    assert len(memory.model.fact_calls) == 1 + 5


def test_saying_it_again_adds_a_source(memory):
    memory.tell("I moved to Busan", "Lives in Busan")
    memory.tell("Busan is my home", "The user lives in Busan.", replacing="Lives in Busan")
    assert [(fact["status"], len(fact["sources"])) for fact in memory.facts()] == [("current", 2)]


def test_going_back_to_an_outdated_fact_makes_it_current(memory):
    memory.tell("I live in Leeds", "Lives in Leeds")
    memory.tell("We moved to York", "Lives in York", "Lives in Leeds")
    memory.tell("Back in Leeds for good", "Lives in Leeds", "Lives in York")
    assert [fact["text"] for fact in memory.facts(status="current")] == ["Lives in Leeds"]


@pytest.mark.any_database
def test_past_fifty_facts_the_model_is_shown_those_nearest_in_subject(memory):
    memory.tell("I live in Leeds", "Lives in Leeds")
    for number in range(60):
        submit(memory.conversation(), f"Remember that box {number} is blue")
    memory.read()
    memory.tell("We moved to York", "Lives in York", "Lives in Leeds")

    request = memory.model.fact_calls[-1].question
    assert "\n[50] " in request
    assert "\n[51] " not in request
    assert memory.statuses()["Lives in Leeds"] == "outdated"


@pytest.mark.parametrize("reply", ["Sure! The user seems nice.", Failure(400, "No."), Failure(503)])
@pytest.mark.any_database
def test_a_failing_model_costs_no_answer_and_the_message_is_read_later(memory, monkeypatch, reply):
    monkeypatch.setattr(recovery.Recovery, "revise", lambda *arguments: False)
    memory.model.respond_facts = lambda call: reply
    turn = memory.tell("I moved to Busan", "Lives in Busan")
    assert (turn.status, memory.facts()) == ("answered", [])

    memory.model.respond_facts = memory.propose
    memory.read()
    assert memory.noted(turn) == ["Lives in Busan"]


def test_rubbish_is_tried_a_few_times_and_again_once_the_model_works(memory):
    memory.model.respond_facts = lambda call: "Sure!"
    memory.tell("I moved to Busan", "Lives in Busan")
    memory.read(times=10)
    assert len(memory.model.fact_calls) == backlog.TRIES
    assert memory.api.get("/api/facts/history").json()["unread"] == 1

    memory.model.respond_facts = memory.propose
    memory.tell("What is 2+2?")
    assert list(memory.statuses()) == ["Lives in Busan"]


def test_a_poisonous_message_and_a_huge_one_hold_up_no_other(memory, conversation, settings):
    settings.PIPPA_CONTEXT_TOKENS = 2048
    memory.model.respond_facts = lambda call: "Ha!" if "poison" in call.question else memory.propose(call)
    memory.teach("I moved to Busan", "Lives in Busan")
    memory.teach("I am a nurse", "Is a nurse")
    for text in ("Some poison", "I moved to Busan", "A long paste. " * 20_000 + "I am a nurse"):
        submit(conversation, text)
    memory.read(times=3)
    assert set(memory.statuses()) == {"Lives in Busan", "Is a nurse"}


def test_a_new_message_does_not_wait_out_the_backoff_of_an_old_one(memory, conversation):
    submit(conversation, "I moved to Busan")
    Job.objects.filter(kind="facts").update(due_at=timezone.now() + timedelta(hours=1), failures=5)
    submit(conversation, "I am a nurse")
    assert Job.objects.get(kind="facts").due_at < timezone.now() + timedelta(minutes=1)


@pytest.mark.parametrize("withdraw", ["erase", "delete", "keep apart"])
def test_a_turn_that_goes_while_the_model_reads_it_gives_no_fact(memory, monkeypatch, withdraw):
    account, real = memory.account, completion.ask
    memory.teach("I moved to Busan", "Lives in Busan")
    memory.teach("I am a nurse", "Is a nurse")
    turn = submit(memory.conversation(), "I moved to Busan")
    submit(memory.conversation(), "I am a nurse")

    def ask_then_withdraw(*arguments, **options):
        reply = real(*arguments, **options)
        monkeypatch.setattr(learning.completion, "ask", real)
        if withdraw == "erase":
            log.erase_turn(account, turn.request_id)
        elif withdraw == "delete":
            log.delete_conversation(account, turn.conversation.public_id)
        else:
            log.update_conversation(account, turn.conversation.public_id, kept_apart=True)
        return reply

    monkeypatch.setattr(learning.completion, "ask", ask_then_withdraw)
    memory.read()
    assert list(account.facts.values_list("text", flat=True)) == ["Is a nurse"]
    assert "Busan" not in memory.model.fact_calls[-1].question


def test_nothing_is_learnt_while_learning_is_off_or_where_it_is_kept_apart(memory):
    memory.tell("Remember that I am a nurse", within=memory.conversation(kept_apart=True))
    memory.account.learn_facts = False
    memory.account.save()
    memory.tell("Remember that I moved to Busan")
    assert (memory.facts(), memory.model.fact_calls) == ([], [])


def test_the_built_in_model_proposes_nothing_but_remember_works(memory, conversation, settings):
    settings.PIPPA_MODEL = settings.PIPPA_SUMMARY_MODEL = settings.PIPPA_MODEL_URL = ""
    submit(conversation, "Remember that my locker is 4412.")
    submit(conversation, "I moved to Busan")
    memory.read()
    assert list(memory.statuses()) == ["my locker is 4412."]
    assert memory.api.get("/api/facts/history").json()["obstacle"] == "no_model"
    assert memory.api.post("/api/facts/history").json()["error"]["code"] == "no_model"
    assert not Job.objects.filter(kind="facts")


def test_a_remembered_sentence_is_one_fact_and_can_replace_another(memory):
    memory.tell("I live in Leeds", "Lives in Leeds")
    memory.teach("I moved to York", "Lives in York", "Lives in Leeds")
    memory.tell("Remember that I moved to York.")
    assert memory.statuses() == {"I moved to York.": "current", "Lives in Leeds": "outdated"}


def test_history_is_read_only_on_request_and_never_outdates_what_was_said_since(memory, conversation):
    memory.teach("I live in Leeds", "Lives in Leeds", "Lives in York")
    fill(conversation, [("I live in Leeds", "Nice."), *[("What is 2+2?", "4")] * 19])
    memory.tell("We moved to York", "Lives in York")
    offer = memory.api.get("/api/facts/history").json()
    assert (offer["unread"], offer["calls"], len(memory.model.fact_calls)) == (20, 2, 1)

    assert memory.api.post("/api/facts/history").json()["waiting"] == 20
    memory.api.delete("/api/facts/history")
    assert memory.api.get("/api/facts/history").json() == offer
    for _ in range(2):
        memory.api.post("/api/facts/history")
        memory.read()
    progress = memory.api.get("/api/facts/history").json()
    assert (progress["unread"], progress["waiting"], progress["done"]) == (0, 0, 20)
    assert len(memory.model.fact_calls) == 1 + offer["calls"]
    assert memory.statuses() == {"Lives in York": "current", "Lives in Leeds": "outdated"}
