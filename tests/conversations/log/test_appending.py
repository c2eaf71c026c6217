"""Answers that are written at the same time share commits, and nothing else."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from queue import Queue
from threading import Semaphore

import pytest
from django.db import connection

from conversations import log
from conversations.log import appending, attempts
from conversations.models import Reply
from tests.support.in_process import submit
from tests.support.person import new_id
from tests.support.waiting import until


@pytest.mark.django_db(transaction=True)
def test_each_answer_gets_its_own_words_and_a_stopped_one_none(account, monkeypatch):
    turns = [submit(log.create_conversation(account, new_id(), origin_surface="api")[0], "Hi") for _ in "abc"]
    replies = [attempts.claim(turn.conversation_id) for turn in turns]
    log.cancel_turn(account, turns[1].request_id)
    words, statements, store = [("100% 'sure'", ""), ("late", ""), ("", "생각")], [], appending._store
    monkeypatch.setattr(appending, "_store", lambda *given: statements.append(1) or store(*given))

    def append(reply, text, reasoning):
        with closing(connection):
            return appending.append(reply, text, reasoning, {})

    on_sqlite = connection.vendor == "sqlite"
    with ThreadPoolExecutor(3) as pool:
        group = appending._group
        group._is_storing = True
        stored = [pool.submit(append, reply, *said) for reply, said in zip(replies, words, strict=True)]
        until(lambda: not on_sqlite or len(group._waiting) == 3)
        with group._changed:
            group._is_storing = False
            group._changed.notify_all()
        assert [each.result() for each in stored] == [True, False, True]
    assert list(Reply.objects.order_by("pk").values_list("text", "reasoning")) == [
        words[0],
        ("", ""),
        words[2],
    ]
    assert len(statements) == (1 if on_sqlite else 3)


def test_a_thread_whose_words_are_stored_does_not_wait_for_the_next_commit(monkeypatch):
    group, began, may_end = appending._GroupCommit(), Queue(), Semaphore(0)

    def commit(additions, values):
        began.put({each.reply_id for each in additions})
        assert may_end.acquire(timeout=30)
        return {each.reply_id for each in additions}

    monkeypatch.setattr(appending, "_store", commit)
    with ThreadPoolExecutor(4) as pool:

        def add(*ids):
            return [pool.submit(group.store, appending._Addition(each, {})) for each in ids]

        add(1)
        assert began.get(timeout=30) == {1}
        shared = add(2, 3)
        until(lambda: len(group._waiting) == 2)
        may_end.release()
        assert began.get(timeout=30) == {2, 3}
        add(4)
        until(lambda: group._waiting)
        may_end.release()
        assert began.get(timeout=30) == {4}
        assert [each.result(30) for each in shared] == [True, True]
        may_end.release()
