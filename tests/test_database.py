"""The line for SQLite's one writer."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.db import OperationalError

from pippa.database import turn_to_write

pytestmark = pytest.mark.any_database


@pytest.fixture
def another_thread(monkeypatch):
    monkeypatch.setattr("pippa.database.BUSY_SECONDS", 1)
    with ThreadPoolExecutor(1) as thread:
        yield thread


def write():
    with turn_to_write():
        return "written"


def test_a_writer_waits_for_as_long_as_others_are_getting_through(another_thread):
    with turn_to_write():
        waiting = another_thread.submit(write)
        for _ in range(150):
            write()
            wait([waiting], 0.01)
    assert waiting.result() == "written"


def test_a_writer_gives_up_on_a_line_that_stands_still(another_thread):
    with turn_to_write(), pytest.raises(OperationalError, match="locked"):
        another_thread.submit(write).result()
