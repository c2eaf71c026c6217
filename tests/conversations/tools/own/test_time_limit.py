"""Her own tools run on the worker's thread, and are still bounded in time."""

import pytest

from conversations.models import Turn
from conversations.tools.base import Result
from tests.support.in_process import ask
from tests.support.model_script import Use
from tests.support.tools import statuses


@pytest.mark.any_database
@pytest.mark.parametrize(("changes", "status"), [(False, "failed"), (True, "done")])
def test_one_that_reads_is_ended_at_the_limit_and_one_that_changes_is_left_to_finish(
    conversation, scripted, toolbox, monkeypatch, changes, status
):
    monkeypatch.setattr("conversations.tools.base.STEP_SECONDS", -1)
    toolbox.add("count", lambda context, arguments: Result(str(Turn.objects.count())), changes=changes)
    scripted.queue(Use("count"), "Answered.")
    turn = ask(conversation, "Count")
    assert (statuses(turn), turn.answer) == ([status], "Answered.")
