"""The queue for SQLite's one writer."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError

from pippa.base.writer_queue import WriterQueue

pytestmark = pytest.mark.any_database


@pytest.fixture
def queue():
    return WriterQueue()


@pytest.fixture
def join(queue):
    """`join(account_id, write)`: the future of a write in another thread, once that has joined the queue."""

    def hold(account_id, write):
        with queue.acquire(account_id):
            return write()

    def join_(account_id, write):
        before, future = len(queue), threads.submit(hold, account_id, write)
        while len(queue) == before and not future.done():
            time.sleep(0.001)
        return future

    with ThreadPoolExecutor(40) as threads:
        yield join_


def test_an_account_with_many_writers_gets_no_more_turns_than_one_with_few(queue, join):
    order = []
    with queue.acquire(None):
        writes = [join(each, lambda each=each: order.append(each)) for each in [1, 1, 1, 1, 1, 2, 2, None]]
    for write in writes:
        write.result()
    assert order == [1, 2, None, 1, 2, 1, 1, 1]


@pytest.mark.slow
def test_a_writer_waits_for_as_long_as_others_are_getting_through(queue, join, monkeypatch):
    monkeypatch.setattr("pippa.base.writer_queue.BUSY_SECONDS", 1)
    with queue.acquire(None):
        for _ in range(15):
            join(1, lambda: time.sleep(0.1))
        last = join(1, lambda: "written")
    assert last.result() == "written"


def test_a_writer_gives_up_on_a_queue_that_stands_still_and_leaves_it(queue, join, monkeypatch):
    monkeypatch.setattr("pippa.base.writer_queue.BUSY_SECONDS", 0.1)
    with queue.acquire(1), pytest.raises(OperationalError, match="locked"):
        join(2, lambda: "written").result()
    assert join(2, lambda: "written").result() == "written"


def test_a_write_that_fails_lets_the_next_one_in(queue, join):
    with queue.acquire(1):
        failing, following = join(1, lambda: 1 / 0), join(1, lambda: "written")
    assert isinstance(failing.exception(), ZeroDivisionError)
    assert following.result() == "written"


def test_a_write_inside_a_write_neither_waits_nor_lets_others_in(queue, join):
    with queue.acquire(1):
        join(2, lambda: None)
        with queue.acquire(3):
            assert len(queue) == 1
        assert len(queue) == 1
