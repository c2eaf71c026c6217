"""A worker dies at each statement that reads or writes a step. tests/system has the same with real kills."""

import itertools
import uuid
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from conversations import log
from conversations.models import Reply
from pippa.server import sweeper
from tests.support.in_process import submit
from tests.support.model_script import Script, Use
from tests.support.tools import go_on, shown


class Killed(BaseException):
    """Nothing in the engine catches it, and the open transaction is rolled back."""


def dying_at(number):
    seen = itertools.count()

    def wrapper(execute, sql, *rest):
        if '"conversations_step"' in sql and next(seen) == number:
            raise Killed
        return execute(sql, *rest)

    return connection.execute_wrapper(wrapper)


@pytest.mark.slow
@pytest.mark.any_database
def test_wherever_a_worker_dies_a_change_runs_once_and_no_step_is_lost(account, scripted, toolbox):
    toolbox.add("send", outside=True, changes=True)
    calls = Script(["On it.", Use("look"), Use("send")])
    scripted.respond = lambda call: "Done." if call.used else calls
    outcomes = set()
    for number in itertools.count():
        toolbox.calls.clear()
        turn = submit(log.create_conversation(account, uuid.uuid4(), origin_surface="api")[0], "Go")
        try:
            with dying_at(number):
                go_on(turn)
            break
        except Killed:
            Reply.objects.filter(status="answering").update(
                leased_until=timezone.now() - timedelta(seconds=1)
            )
            sweeper.sweep()
        after = shown(go_on(turn))
        look, send = (step["status"] for step in after["steps"])
        assert (after["answer"], look, toolbox.calls.count(("send", None))) == ("On it.\n\nDone.", "done", 1)
        assert bool(after["notices"]) == (send == "unknown") == ("unknown" in scripted.calls[-1].results[1])
        outcomes.add((toolbox.calls.count(("look", None)), send))
    assert outcomes == {(1, "done"), (2, "done"), (1, "unknown")}
