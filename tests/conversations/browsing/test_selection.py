"""Archiving and deleting many conversations at once."""

import re
import uuid

import pytest

from conversations import limits, log, reading
from conversations.log import erasing
from conversations.models import Conversation, Reminder, Turn
from tests.conversations.log.forks import edit, fork
from tests.support.environment import ROOT
from tests.support.in_process import fill
from tests.support.person import new_id


@pytest.fixture
def theirs(other_account):
    return log.create_conversation(other_account, uuid.uuid4(), origin_surface="api")[0]


@pytest.fixture
def version(conversation):
    fill(conversation, [("One", "A"), ("Two", "B")])
    return edit(conversation, 2, "Deux")


def post(api, action, *chosen, **fields):
    body = {"conversation_ids": [new_id(), *(each.public_id for each in chosen)], **fields}
    return api.post(f"/api/conversations/{action}", body, format="json")


def test_archiving_takes_every_version_but_no_fork_and_nothing_of_another_account(api, version, theirs):
    fork(version, 2)
    assert post(api, "archive", version, theirs).status_code == 204
    assert set(Conversation.objects.filter(archived=True)) == set(reading.versions(version))
    post(api, "archive", version, archived=False)
    assert not Conversation.objects.filter(archived=True).exists()


def test_deleting_says_which_reminders_go_and_can_be_repeated(api, conversation, version, theirs):
    reminder = {"id": new_id(), "conversation_id": conversation.public_id, "text": "Tea", "cron": "0 8 * * *"}
    api.post("/api/reminders", reminder, format="json")
    preview = post(api, "delete", version, theirs, dry_run=True).json()
    assert set(preview["conversation_ids"]) == {str(conversation.public_id), str(version.public_id)}
    assert [each["text"] for each in preview["reminders"]] == ["Tea"]
    assert Conversation.objects.visible().count() == 3

    assert post(api, "delete", version, theirs).json() == preview
    assert list(Conversation.objects.visible()) == [theirs]
    assert not Turn.objects.exclude(text="").exists()
    assert Reminder.objects.get().status == "ended"
    assert post(api, "delete", version).json() == {"conversation_ids": [], "reminders": []}


def test_a_deletion_that_was_cut_off_leaves_the_row_and_is_finished_by_a_repeat(
    account, version, monkeypatch
):
    discard = erasing.discard

    def dying(write, each):
        if each == version:
            raise ConnectionError
        discard(write, each)

    with monkeypatch.context() as patch:
        patch.setattr(erasing, "discard", dying)
        with pytest.raises(ConnectionError):
            log.delete_conversations(account, [version.public_id])
    assert list(Conversation.objects.visible()) == list(Conversation.objects.listed()) == [version]
    log.delete_conversations(account, [version.public_id])
    assert not Conversation.objects.visible().exists()


@pytest.mark.any_database
def test_a_batch_past_the_limit_is_refused_and_the_browsers_send_none(api, conversation):
    assert post(api, "delete", *[conversation] * limits.SELECTION).status_code == 400
    assert Conversation.objects.visible().exists()
    [batch] = re.findall(r"BATCH = (\d+)", (ROOT / "static/shared/selection.js").read_text())
    assert int(batch) == limits.SELECTION
