"""A process with a worker runs a task itself when there is no broker to send it to."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from conversations.workers import dispatch, jobs
from pippa import tasks


@pytest.fixture
def run(settings):
    """`run(task)`: submit it to a dispatcher that has a worker and no Redis, and wait for it."""
    settings.REDIS_URL = ""

    def run_(task):
        dispatcher = dispatch.Dispatcher()
        with ThreadPoolExecutor(1) as dispatcher.local_pool:
            dispatcher.submit(task)

    return run_


def test_without_redis_a_task_goes_straight_to_the_worker(run, monkeypatch):
    worked = []
    monkeypatch.setattr(jobs, "work", lambda *arguments: worked.append(arguments))
    run(dispatch.jobs_task("title"))
    assert worked == [("title", tasks.JOB_KINDS["title"])]


def test_a_fault_in_such_a_task_is_logged(run, caplog):
    run(dispatch.jobs_task("no such kind"))
    assert "The task pippa.work failed" in caplog.text
    assert "KeyError: 'no such kind'" in caplog.text
