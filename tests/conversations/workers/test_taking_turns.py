"""One account's backlog never makes another wait, for answers or for jobs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from conversations.llm import selection, usage
from conversations.log import attempts
from conversations.models import Conversation
from conversations.workers import answer_queue, jobs
from pippa.base.writer_queue import WriterQueue
from pippa.tasks import JOB_KINDS
from tests.support.environment import ON_POSTGRESQL
from tests.support.in_process import submit
from tests.support.waiting import until


def queue_jobs(account, count):
    for _ in range(count):
        jobs.request("test", account.conversations.create(public_id=uuid4()).pk)


def owner_of(subject):
    return Conversation.objects.get(pk=subject).account


def test_accounts_alternate_however_many_jobs_one_queued_first(account, other_account):
    queue_jobs(account, 6)
    queue_jobs(other_account, 2)
    served = []
    jobs.work("test", jobs.Kind(lambda subject: served.append(owner_of(subject)), Conversation))
    assert (served[:4].count(other_account), len(served)) == (2, 8)


def test_a_long_step_holds_up_its_own_account_and_no_other(account, other_account):
    queue_jobs(account, 2)
    served = []

    def step(subject):
        served.append(owner_of(subject))
        if len(served) == 1:
            queue_jobs(other_account, 2)
            assert jobs.work("test", kind) == 2

    jobs.work("test", kind := jobs.Kind(step, Conversation))
    assert served == [account, other_account, other_account, account]


def test_every_kind_can_find_its_accounts(db):
    for name, kind in JOB_KINDS.items():
        jobs.request(name, 10**9)
        assert jobs._claim(name, kind).account_id == 0


@pytest.mark.any_database
def test_a_flood_of_questions_leaves_threads_for_others_and_is_answered_in_the_end():
    model_answers, begun = threading.Event(), []

    def answer(conversation_id):
        begun.append(conversation_id)
        assert conversation_id == "other" or model_answers.wait(30)

    queue = answer_queue.AnswerQueue(16, answer)
    with ThreadPoolExecutor(16) as threads:
        for number in range(150):
            threads.submit(queue.run, 1, number)
        threads.submit(queue.run, 2, "other").result(30)
        until(lambda: len(begun) == 14 + 1)
        model_answers.set()
    assert sorted(begun, key=str) == sorted([*range(150), "other"], key=str)


@pytest.mark.any_database
def test_an_account_prepares_one_prompt_at_a_time_and_holds_up_no_other(monkeypatch):
    monkeypatch.setattr(answer_queue, "PREPARING_SECONDS", 60)

    def prepare(account_id):
        with answer_queue.preparing(account_id):
            return account_id

    with ThreadPoolExecutor(2) as threads:
        with answer_queue.preparing(-1):
            own, other = threads.submit(prepare, -1), threads.submit(prepare, -2)
            assert (other.result(30), own.done()) == (-2, False)
        assert own.result(30) == -1


@pytest.mark.django_db(transaction=True)
def test_the_writes_of_a_turn_queue_under_its_account(conversation, scripted, monkeypatch):
    queued, acquire = [], WriterQueue.acquire

    def noting(queue, account_id):
        queued.append(account_id)
        return acquire(queue, account_id)

    monkeypatch.setattr(WriterQueue, "acquire", noting)
    submit(conversation, "Is it my turn?")
    reply = attempts.claim(conversation.pk)
    attempts.append(reply, "Yes.", "", activity="writing")
    usage.record(conversation.account_id, selection.default_model(), prompt=1)
    attempts.finish(reply)
    # PostgreSQL has no single writer to queue for.
    assert queued == [conversation.account_id] * (0 if ON_POSTGRESQL else 5)
