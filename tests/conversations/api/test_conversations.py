import json

import pytest

from conversations.models import Conversation, Reply, Summary, Turn
from pippa.accounts.models import Surface
from tests.support.in_process import ask, client_for, do_background_work, fill
from tests.support.person import new_id


def test_creating_again_changes_nothing(api):
    conversation_id = new_id()
    first = api.post("/api/conversations", {"id": conversation_id.upper(), "title": "Trip"})
    again = api.post(
        "/api/conversations", {"id": conversation_id, "title": "Other", "origin_surface": "phone"}
    )
    assert (first.status_code, again.status_code) == (201, 200)
    assert again.json() == first.json()
    assert (first.json()["id"], first.json()["title"]) == (conversation_id, "Trip")
    assert api.get(f"/api/conversations/{conversation_id.upper()}").json() == first.json()


def test_every_surface_lists_conversations_born_on_any_other(account, client):
    for surface in (Surface.PHONE, Surface.CLI):
        client_for(account, surface).post("/api/conversations", {"id": new_id()})
    client.force_login(account)
    client.post("/api/conversations", {"id": new_id()}, "application/json")
    listed = client_for(account).get("/api/conversations").json()["results"]
    assert [each["origin_surface"] for each in listed] == ["desktop", "cli", "phone"]

    for surface in (Surface.PHONE, Surface.CLI, Surface.DESKTOP):
        caller = client if surface == Surface.DESKTOP else client_for(account, surface)
        assert len(caller.get("/api/conversations").json()["results"]) == 3
        for each in listed:
            question = json.dumps({"request_id": new_id(), "text": "Go on"})
            sent = caller.post(
                f"/api/conversations/{each['id']}/turns", question, content_type="application/json"
            )
            assert (sent.status_code, sent.json().get("surface")) == (201, surface)


def test_the_origin_never_changes(api, conversation):
    changed = api.patch(
        f"/api/conversations/{conversation.public_id}", {"origin_surface": "phone", "title": "Hi"}
    )
    assert (changed.json()["origin_surface"], changed.json()["title"]) == ("api", "Hi")


def test_pages_list_each_conversation_once_latest_activity_first(api):
    ids = [api.post("/api/conversations", {"id": new_id()}).json()["id"] for _ in range(7)]
    Conversation.objects.update(updated_at=Conversation.objects.first().updated_at)
    api.post(f"/api/conversations/{ids[2]}/turns", {"request_id": new_id(), "text": "Hello"})
    listed, cursor = [], ""
    while cursor is not None:
        page = api.get("/api/conversations", {"limit": 3, "cursor": cursor}).json()
        listed += [each["id"] for each in page["results"]]
        cursor = page["next"]
    assert listed == [ids[2], *reversed(ids[:2] + ids[3:])]


def test_an_archived_conversation_is_listed_apart_until_it_goes_on(api, conversation):
    path = f"/api/conversations/{conversation.public_id}"
    api.patch(path, {"archived": True, "starred": True})
    assert api.get("/api/conversations").json()["results"] == []
    assert len(api.get("/api/conversations?archived=true&starred=true").json()["results"]) == 1
    api.post(f"{path}/turns", {"request_id": new_id(), "text": "Again"})
    assert len(api.get("/api/conversations").json()["results"]) == 1


def test_a_title_keeps_what_can_be_stored(api):
    body = f'{{"id": "{new_id()}", "title": "a\\ud83d b\\u0000 😀"}}'
    assert api.post("/api/conversations", body, content_type="application/json").json()["title"] == "a� b� 😀"


def test_a_deleted_conversation_cannot_be_brought_back(api, conversation, scripted):
    turn = ask(conversation, "My secret")
    path = f"/api/conversations/{conversation.public_id}"
    assert [api.delete(path).status_code for _ in range(2)] == [204, 204]
    late = [
        api.post("/api/conversations", {"id": str(conversation.public_id)}),
        api.post(f"{path}/turns", {"request_id": str(turn.request_id), "text": "My secret"}),
        api.get(f"{path}/turns"),
        api.get(f"/api/turns/{turn.request_id}"),
    ]
    assert [(each.status_code, each.json()["error"]["code"]) for each in late] == [
        *[(410, "conversation_deleted")] * 3,
        (410, "turn_deleted"),
    ]
    do_background_work()
    assert api.get("/api/conversations").json()["results"] == []
    assert Conversation.objects.get().title == ""


@pytest.mark.slow
def test_deleting_a_long_conversation_leaves_only_ids(api, conversation):
    fill(conversation, [("Question", "Answer")] * 1100)
    conversation.summaries.create(first_seq=1, last_seq=10, text="Summary")
    api.delete(f"/api/conversations/{conversation.public_id}")
    do_background_work()
    assert set(Turn.objects.values_list("text", "status")) == {("", "erased")}
    assert not Reply.objects.exists()
    assert not Summary.objects.exists()


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("get", "conversations/{conversation}", None),
        ("patch", "conversations/{conversation}", {"title": "Mine"}),
        ("delete", "conversations/{conversation}", None),
        ("get", "conversations/{conversation}/turns", None),
        ("post", "conversations/{conversation}/turns", {"request_id": new_id(), "text": "Hi"}),
        ("post", "conversations/{conversation}/context", {"text": "Hi"}),
        ("get", "turns/{turn}", None),
        ("patch", "turns/{turn}", {"pinned": True}),
        ("delete", "turns/{turn}", None),
        ("get", "turns/{turn}/events", None),
        ("get", "turns/{turn}/context", None),
        ("get", "turns/{turn}/attempts", None),
        ("post", "turns/{turn}/cancel", None),
        ("post", "turns/{turn}/retry", {"attempt": 1}),
    ],
)
def test_accounts_see_nothing_of_each_other(api, conversation, scripted, other_account, method, path, body):
    turn = ask(conversation, "Private")
    url = "/api/" + path.format(conversation=conversation.public_id, turn=turn.request_id)
    other = client_for(other_account)
    assert getattr(other, method)(url, body).status_code == 404
    assert other.get("/api/conversations").json()["results"] == []
    assert getattr(api, method)(url, body).status_code != 404


def test_two_accounts_may_mint_the_same_ids(conversation, other_account):
    [turn] = fill(conversation, [("Private", "Very")])
    other = client_for(other_account)
    assert other.post("/api/conversations", {"id": str(conversation.public_id)}).status_code == 201
    question = {"request_id": str(turn.request_id), "text": "Mine"}
    stored = other.post(f"/api/conversations/{conversation.public_id}/turns", question)
    assert (stored.status_code, stored.json()["seq"]) == (201, 1)
