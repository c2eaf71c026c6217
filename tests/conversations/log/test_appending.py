"""Answers that are written at the same time share commits, and nothing else."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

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
        with appending._storing:
            stored = [pool.submit(append, reply, *said) for reply, said in zip(replies, words, strict=True)]
            until(lambda: not on_sqlite or len(appending._waiting) == 3)
        assert [each.result() for each in stored] == [True, False, True]
    assert list(Reply.objects.order_by("pk").values_list("text", "reasoning")) == [
        words[0],
        ("", ""),
        words[2],
    ]
    assert len(statements) == (1 if on_sqlite else 3)
