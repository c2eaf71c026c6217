"""Finding a day, a file, and words within filters."""

import uuid
from datetime import UTC, datetime

import pytest
from django.db.models import OuterRef, Subquery

from conversations import log
from conversations.log import projects
from conversations.models import Turn
from conversations.recall.models import Passage
from tests.conversations.log.forks import edit, fork
from tests.support.in_process import client_for, fill, signed_in, submit, upload
from tests.support.memory import search_results


@pytest.fixture
def diary(account, conversation):
    """Three turns, at 00:30 on the 2nd, the 3rd and the 10th of March in Seoul: the day before, in UTC."""
    account.time_zone = "Asia/Seoul"
    account.save()
    turns = fill(conversation, [("A heron", "Lovely"), ("A bird?", "A heron"), ("Heron again", "Good")])
    for turn, day in zip(turns, (1, 2, 9), strict=True):
        Turn.objects.filter(pk=turn.pk).update(created_at=datetime(2025, 3, day, 15, 30, tzinfo=UTC))
    Passage.objects.update(said_at=Subquery(Turn.objects.filter(pk=OuterRef("turn")).values("created_at")))
    return conversation


def test_a_date_opens_at_that_day_s_first_turn_or_the_nearest(api, account, diary):
    wanted = {"0001-01-01": 1, "2025-03-02": 1, "2025-03-03": 2, "2025-03-04": 3, "9999-12-31": 3}
    client, turns = signed_in(account), f"/api/conversations/{diary.public_id}/turns"
    assert {day: api.get(turns, {"date": day}).json()["results"][0]["seq"] for day in wanted} == wanted
    assert client.get(f"/c/{diary.public_id}", {"date": "2025-03-03"}).context["sought"] == 2
    assert api.get(turns, {"date": "March"}).status_code == 400


@pytest.mark.any_database
def test_a_date_in_an_empty_conversation_finds_nothing(api, conversation):
    turns = api.get(f"/api/conversations/{conversation.public_id}/turns", {"date": "2025-03-03"})
    assert turns.json()["results"] == []


def test_search_is_narrowed_by_day_and_by_who_spoke(api, diary):
    def found(**filters):
        return [each["seq"] for each in search_results(api, "heron", **filters)]

    assert found(since="2025-03-03") == [3, 2]
    assert found(until="2025-03-02", since="") == [1]
    assert found(since="2025-03-03", until="2025-03-03") == [2]
    assert found(since="0001-01-01", until="9999-12-31") == [3, 2, 1]
    assert (found(speaker="person"), found(speaker="pippa")) == ([3, 1], [2])
    assert api.get("/api/search", {"q": "heron", "speaker": "nobody"}).status_code == 400


def test_search_is_narrowed_to_a_project_titles_too(api, account, other_account, diary):
    project = projects.create_project(account, uuid.uuid4(), name="Birds")[0]
    inside, _outside = (
        log.create_conversation(account, uuid.uuid4(), origin_surface="api", title="Heron")[0] for _ in "ab"
    )

    def found():
        return [each["conversation_id"] for each in search_results(api, "heron", project=project.public_id)]

    assert found() == []
    projects.move_conversations(account, [inside.public_id, diary.public_id], project.public_id)
    assert found() == [str(inside.public_id), *[str(diary.public_id)] * 3]
    assert client_for(other_account).get("/api/search", {"project": project.public_id}).status_code == 404


def test_search_shows_versions_once_and_opens_the_one_last_used(api, account, conversation):
    fill(conversation, [("Hello", "Hi"), ("A ferry to Jeju", "Yes")])
    second = edit(conversation, 2, "A ferry to Mokpo")
    third = edit(second, 2, "A ferry to Busan")
    log.update_conversation(account, third.public_id, title="Islands")
    log.show_version(account, second.public_id)

    def found(words):
        return [(each["conversation_id"], each["superseded"]) for each in search_results(api, words)]

    assert found("hello") == found("islands") == found("Mokpo") == [(str(second.public_id), False)]
    assert len(found("ferry")) == 1
    assert found("Jeju") == [(str(conversation.public_id), True)]


def test_files_are_listed_once_each_with_their_room_and_their_place(
    api, account, other_account, conversation
):
    small, large, _unsent, in_files = (
        upload(conversation, f"{size}.txt", b"x" * size) for size in (1, 900, 5, 70)
    )
    turn = submit(conversation, "", attachments=[large, small])
    log.cancel_turn(account, turn.request_id)
    fork(conversation, 2)
    project = projects.create_project(account, uuid.uuid4(), name="Birds", attachments=[in_files])[0]

    def listed(order):
        page = {"next": ""}
        while page["next"] is not None:
            page = api.get("/api/attachments", {"order": order, "limit": 2, "cursor": page["next"]}).json()
            assert (page["count"], page["size"]) == (3, 971)
            yield from page["results"]

    assert [each["attachment"]["size"] for each in listed("newest")] == [70, 900, 1]
    in_turn, in_project = (str(conversation.public_id), None), (None, str(project.public_id))
    places = [(each["conversation_id"], each["project_id"]) for each in listed("largest")]
    assert places == [in_turn, in_project, in_turn]
    assert client_for(other_account).get("/api/attachments").json()["count"] == 0
    assert api.get("/api/attachments", {"cursor": "x"}).status_code == 400

    log.erase_turn(account, turn.request_id)
    assert api.get("/api/attachments").json()["size"] == 70
