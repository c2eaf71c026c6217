"""A prompt built from cached turns is the one that a new process would build."""

import random
from contextlib import suppress
from uuid import uuid4

import pytest
from django.db import transaction

from benchmarks.chatter import Chatter
from conversations import log
from conversations.llm.budget import Budget
from conversations.log import attempts
from conversations.memory import prompt, turn_cache
from conversations.models import Conversation, Turn
from conversations.providers import Address, Problem
from pippa.errors import Refusal
from tests.support.exports import jsonl, log_records
from tests.support.in_process import fill, run_jobs, submit, upload
from tests.system.cost_meter import cost_of

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow]

BUDGETS = [Budget(Address("openai", "test"), window, 512) for window in (2048, 8192, 9000)]
ZONES = ["UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago"]


def built(conversation, budget=BUDGETS[1]):
    """Leave out the last message, which tells the time."""
    conversation = Conversation.objects.get(pk=conversation.pk)
    made = prompt.for_next_question(conversation, "Hello", budget)
    return made.messages[:-1], made.parts, made.yielded


def rebuilt(conversation, budget=BUDGETS[1]):
    with transaction.atomic():
        return built(conversation, budget)


def held():
    return repr([cache._entries for cache in turn_cache._caches])


@pytest.fixture
def long_conversation(conversation):
    chatter = Chatter()
    with transaction.atomic():
        fill(conversation, [(chatter.question(), chatter.answer()) for _ in range(120)])
    return conversation


class Person:
    """Each method in `MOVES` changes the log in one way."""

    MOVES = ("ask", "ask", "answer", "answer", "answer", "refuse", "attach", "erase", "pin", "retry", "stop")
    MOVES += ("edit", "switch", "reimport", "travel", "change_model")

    def __init__(self, seed, account, run_import):
        self.chance, self.chatter = random.Random(seed), Chatter(seed)
        self.account, self.run_import, self.budget = account, run_import, BUDGETS[1]
        self.imported = [(self.chatter.question(), self.chatter.answer() * (n % 9 > 0)) for n in range(120)]
        run_import(jsonl(log_records("Old", *self.imported)))
        self.switch()

    def some_turn(self):
        newest = list(self.conversation.turns.order_by("-seq")[: self.chance.choice([1, 20, 200])])
        return self.chance.choice(newest)

    def ask(self):
        submit(self.conversation, self.chatter.say(self.chance.choice([5, 30, 900])))

    def answer(self):
        if reply := attempts.claim(self.conversation.pk):
            attempts.append(reply, self.chatter.answer(), "")
            assert built(self.conversation, self.budget) == rebuilt(self.conversation, self.budget)
            attempts.finish(reply)

    def refuse(self):
        if reply := attempts.claim(self.conversation.pk):
            attempts.fail(reply, Problem.CONTENT_REFUSED)

    def attach(self):
        file = upload(self.conversation, "notes.png", b"not a picture")
        submit(self.conversation, "Read this", attachments=[file])

    def erase(self):
        log.erase_turn(self.account, self.some_turn().request_id)

    def pin(self):
        turn = self.some_turn()
        log.pin_turn(self.account, turn.request_id, not turn.pinned)

    def retry(self):
        turn = self.conversation.turns.latest("seq")
        log.retry_turn(self.account, turn.request_id, turn.attempt)

    def stop(self):
        log.cancel_turn(self.account, self.some_turn().request_id)

    def edit(self):
        source, seq = self.conversation.public_id, max(self.some_turn().seq, 100)
        fork = log.fork_conversation(
            self.account, uuid4(), source_id=source, before_seq=seq, origin_surface="api"
        )
        self.conversation = fork[0]

    def switch(self):
        self.conversation = self.chance.choice(list(self.account.conversations.order_by("pk")))

    def reimport(self):
        self.imported = [(question, answer or "A late answer") for question, answer in self.imported]
        self.run_import(jsonl(log_records("Old", *self.imported)))

    def travel(self):
        self.account.time_zone = self.chance.choice(ZONES)
        self.account.save()

    def change_model(self):
        self.budget = self.chance.choice(BUDGETS)


@pytest.mark.usefixtures("scripted")
@pytest.mark.parametrize("seed", range(2))
def test_no_change_to_the_log_leaves_a_stale_prompt(seed, account, run_import, monkeypatch):
    # As if another process made every change, so that only the log can tell of it.
    monkeypatch.setattr(turn_cache, "drop", lambda conversation_id: None)
    person = Person(seed, account, run_import)
    for move in [each for _ in range(2) for each in person.chance.sample(Person.MOVES, len(Person.MOVES))]:
        built(person.conversation, person.budget)
        with suppress(Refusal):
            getattr(person, move)()
        assert built(person.conversation, person.budget) == rebuilt(person.conversation, person.budget), move


def test_a_file_that_is_read_later_reaches_the_next_prompt(conversation):
    submit(conversation, "Read this", attachments=[upload(conversation, "a.txt", b"The code is 4471.")])
    fill(Conversation.objects.get(), [("And?", "Wait.")])
    assert "4471" not in repr(built(conversation))
    run_jobs("read")
    assert "4471" in repr(built(conversation))


def test_more_changes_than_are_followed_drop_everything(long_conversation, monkeypatch):
    monkeypatch.setattr(turn_cache, "MOST_CHANGES", 2)
    monkeypatch.setattr(turn_cache, "drop", lambda conversation_id: None)
    built(long_conversation)
    for seq in (120, 119, 110):
        log.erase_turn(long_conversation.account, Turn.objects.get(seq=seq).request_id)
    assert built(long_conversation) == rebuilt(long_conversation)


def test_the_next_prompt_reads_only_the_new_turn(long_conversation):
    assert cost_of(lambda: built(long_conversation)).rows > 150
    submit(long_conversation, "One more")
    # Most are the digest's, which no summary has replaced here.
    assert cost_of(lambda: built(long_conversation)).rows < 40


def test_erased_words_leave_the_cache_at_once(long_conversation):
    turn = submit(long_conversation, "The walrus has my key")
    built(long_conversation)
    assert "walrus" in held()
    log.erase_turn(long_conversation.account, turn.request_id)
    assert "walrus" not in held()


def test_the_cache_is_bounded_in_size_and_in_time(account, monkeypatch):
    monkeypatch.setattr(turn_cache, "MOST_CONVERSATIONS", 1)
    monkeypatch.setattr(turn_cache, "LIFETIME_SECONDS", 0)
    for word in ("narwhal", "manatee"):
        conversation = log.create_conversation(account, uuid4(), origin_surface="api")[0]
        submit(conversation, word)
        built(conversation)
    assert ("narwhal" in held(), "manatee" in held()) == (False, True)
    turn_cache.drop_expired()
    assert "manatee" not in held()
