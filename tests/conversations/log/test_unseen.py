"""What Pippa says is marked until a screen has shown it."""

import uuid

import pytest

from conversations import log, reading
from conversations.log import attempts, signals
from conversations.log.writing import writing
from conversations.models import Conversation, Turn
from conversations.streams.followers import AccountFollower
from tests.support.in_process import client_for, fill, signed_in, submit
from tests.support.log_contents import exported


def answer(conversation, text="Hello"):
    turn = submit(conversation, text)
    attempts.finish(attempts.claim(conversation.pk), text="Hi")
    return turn


def is_marked(api, conversation):
    return api.get(f"/api/conversations/{conversation.public_id}").json()["unseen"]


def see(api, turn):
    return api.post(f"/api/turns/{turn.request_id}/seen")


def test_an_answer_is_marked_until_any_device_has_shown_it(account, api, conversation):
    turn = answer(conversation)
    assert is_marked(api, conversation)
    elsewhere = AccountFollower(account)

    assert see(client_for(account, "phone"), turn).json()["unseen"] is False

    assert not is_marked(api, conversation)
    assert [event.data["unseen"] for event in elsewhere.poll() if event.name == "conversation"] == [False]
    assert see(api, turn).status_code == 200
    assert elsewhere.poll() == []


def test_seeing_a_turn_counts_for_earlier_ones_and_not_for_later_ones(api, conversation):
    _, second, third = (answer(conversation) for _ in range(3))

    assert see(api, second).json()["unseen"] is True

    assert list(Turn.objects.unseen()) == [third]


def test_a_reader_of_one_turns_stream_has_seen_no_other(account, conversation):
    first, second = answer(conversation), answer(conversation)
    log.mark_seen(account, second.request_id, earlier_too=False)
    assert list(Turn.objects.unseen()) == [first]


def test_a_report_that_came_before_the_answer_does_not_cover_it(api, conversation):
    see(api, submit(conversation, "Hello"))
    attempts.finish(attempts.claim(conversation.pk), text="Hi")
    assert is_marked(api, conversation)


def test_a_failure_is_marked_and_a_stopped_answer_is_not(account, api, conversation):
    log.cancel_turn(account, submit(conversation, "Never mind").request_id)
    assert not is_marked(api, conversation)

    submit(conversation, "Hello")
    attempts.fail(attempts.claim(conversation.pk), "worker_lost")
    assert is_marked(api, conversation)


@pytest.mark.parametrize(
    ("signal", "finished", "marked"),
    [("reminder_fired", True, True), ("reminder_fired", False, False), ("consent_requested", False, True)],
)
def test_a_reminder_and_a_request_for_consent_are_marked_once_there_is_something_to_see(
    account, api, conversation, signal, finished, marked
):
    turn = fill(conversation, [("", "Pills")])[0] if finished else submit(conversation, "Hello")
    with writing(account.pk) as write:
        getattr(signals, signal).send(Turn, write=write, turn=turn, steps=[])
    assert is_marked(api, conversation) is marked


def test_erasing_the_last_unseen_turn_takes_the_mark_away(account, api, conversation):
    first, second = answer(conversation), answer(conversation)

    log.erase_turn(account, second.request_id)
    assert is_marked(api, conversation)
    log.erase_turn(account, first.request_id)
    assert not is_marked(api, conversation)


def test_forks_and_imports_mark_nothing(account, other_account, conversation, run_import):
    turn = answer(conversation)

    log.fork_conversation(
        account, uuid.uuid4(), source_id=conversation.public_id, before_seq=2, origin_surface="api"
    )
    run_import(exported(account), to=other_account)

    assert Turn.objects.count() == 4
    assert list(Turn.objects.unseen()) == [turn]
    assert list(Conversation.objects.filter(unseen=True)) == [conversation]


def test_another_account_cannot_clear_a_mark(api, other_account, conversation):
    assert see(client_for(other_account), answer(conversation)).status_code == 404
    assert is_marked(api, conversation)
    assert reading.unseen_conversations(other_account) == []


@pytest.mark.any_database
def test_the_desktop_marks_the_row_and_counts_it_until_it_is_archived(account, conversation):
    browser = signed_in(account)
    submit(conversation, "Hello")
    before = browser.get("/desktop/sidebar").context["listing"].stamp
    attempts.finish(attempts.claim(conversation.pk), text="Hi")

    assert 'aria-label="Something new"' in browser.get("/desktop/sidebar", {"stamp": before}).text
    assert browser.get("/desktop/pulse").json()["unseen"] == [str(conversation.public_id)]
    log.update_conversation(account, conversation.public_id, archived=True)
    assert browser.get("/desktop/pulse").json()["unseen"] == []
