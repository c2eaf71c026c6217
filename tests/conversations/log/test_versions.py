"""Editing a question makes a version, and all versions share one row."""

import random
import uuid
from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from conversations import answering, log, reading
from conversations.log import own_turns
from conversations.log.writing import writing
from conversations.models import Conversation, Reminder
from conversations.reminders import firing
from tests.conversations.log.forks import edit, fork
from tests.support.environment import ON_POSTGRESQL
from tests.support.in_process import ask, client_for, fill, signed_in, submit
from tests.support.log_contents import exported
from tests.support.person import new_id

pytestmark = pytest.mark.slow

TALK = [("One", "A"), ("Two", "B"), ("Three", "C")]


@pytest.fixture
def original(conversation):
    fill(conversation, TALK)
    return conversation


def rows(account, **filters):
    return reading.conversations(account, superseded=False, **filters).results


def pagers(api, conversation):
    turns = api.get(f"/api/conversations/{conversation.public_id}/turns").json()["results"]
    return {turn["seq"]: [uuid.UUID(each) for each in turn["versions"]] for turn in turns if turn["versions"]}


def ids(*conversations):
    return [each.public_id for each in conversations]


def remind(conversation):
    later = timezone.now() + timedelta(days=1)
    return {"id": new_id(), "conversation_id": conversation.public_id, "text": "Call Mum", "at": later}


def fire(api, conversation):
    made = api.post("/api/reminders", remind(conversation), format="json").json()
    reminder, now = Reminder.objects.get(public_id=made["id"]), timezone.now()
    with writing(conversation.account_id) as write:
        return own_turns.add(write, reminder, uuid.uuid4(), due_at=now, fired_at=now, words="Call Mum")


def test_an_edit_takes_over_the_row_and_a_fork_gets_its_own(api, account, original):
    source = {"conversation_id": str(original.public_id), "before_seq": 2}
    version, forked = (
        api.post("/api/conversations", {"id": new_id(), kind: source}, format="json").json()
        for kind in ("version_of", "fork_of")
    )
    assert (version["version_of"], version["is_fork"]) == (str(original.public_id), False)
    assert (forked["version_of"], forked["is_fork"]) == (None, True)

    def listed(query=""):
        return [each["id"] for each in api.get(f"/api/conversations{query}").json()["results"]]

    assert listed("?superseded=false") == [forked["id"], str(original.public_id)]
    api.post(
        f"/api/conversations/{version['id']}/turns", {"request_id": new_id(), "text": "2"}, format="json"
    )
    assert listed("?superseded=false") == [version["id"], forked["id"]]
    # A released client has no pager, so it is still given every version.
    assert len(listed()) == 3


@pytest.mark.any_database
def test_a_version_must_replace_a_question(api, original):
    past_the_end, first = ({"conversation_id": str(original.public_id), "before_seq": seq} for seq in (4, 1))
    for fields in ({"version_of": past_the_end}, {"version_of": first, "fork_of": first}):
        assert api.post("/api/conversations", {"id": new_id(), **fields}, format="json").status_code == 400
    assert Conversation.objects.count() == 1


def test_each_edited_question_pages_through_its_own_wordings(api, original):
    second = edit(original, 2, "Deux")
    fill(second, [("Trois", "D")])
    deeper = edit(second, 3, "Drei")
    third = edit(deeper, 2, "Zwei")
    fork(original, 2)

    assert pagers(api, original) == {2: ids(original, deeper, third)}
    assert pagers(api, second) == {2: ids(original, second, third), 3: ids(second, deeper)}
    api.post(f"/api/conversations/{second.public_id}/show")
    log.show_version(third.account, third.public_id)
    assert pagers(api, third) == {2: ids(original, second, third)}
    log.delete_conversation(second.account, second.public_id)
    assert pagers(api, deeper) == {2: ids(original, deeper, third)}


def test_paging_changes_the_version_that_opens_but_not_the_row_s_place(account, original):
    between = log.create_conversation(account, uuid.uuid4(), origin_surface="api")[0]
    edit(original, 2, "Deux")
    latest = log.create_conversation(account, uuid.uuid4(), origin_surface="api")[0]
    log.show_version(account, original.public_id)
    assert rows(account) == [latest, original, between]


def test_renaming_starring_and_archiving_act_on_the_row(account, original):
    version, forked = edit(original, 2, "Deux"), fork(original, 2)
    log.update_conversation(account, version.public_id, title="Trip", starred=True, archived=True)
    log.show_version(account, original.public_id)
    assert [(each, each.title) for each in rows(account, archived=True, starred=True)] == [(original, "Trip")]
    assert [(each, each.title, each.starred) for each in rows(account)] == [(forked, "", False)]

    submit(version, "Again")
    log.show_version(account, original.public_id)
    assert rows(account) == [original, forked]


def test_deleting_one_version_by_its_route_leaves_the_row_to_the_one_used_before(api, account, original):
    second, third = edit(original, 2, "Deux"), edit(original, 2, "Zwei")
    api.delete(f"/api/conversations/{third.public_id}")
    assert rows(account) == [second]


@pytest.mark.any_database
def test_deleting_on_the_desktop_takes_every_version_and_names_their_reminders(api, account, original):
    api.post("/api/reminders", remind(original), format="json")
    version, forked = edit(original, 2, "Deux"), fork(original, 2)
    client, url = signed_in(account), f"/c/{version.public_id}/delete"
    asked = client.get(url)
    assert asked.context["relatives"] == [forked]
    assert [each.text for each in asked.context["own_reminders"]] == ["Call Mum"]
    client.post(url)
    assert list(Conversation.objects.visible()) == [forked]


def test_an_answer_that_was_edited_away_does_not_mark_the_row(scripted, account, original):
    submit(original, "A typo")
    version = edit(original, 4, "No typo")
    answering.answer_pending(original.pk)
    assert not Conversation.objects.filter(unseen=True).exists()
    ask(version, "And?")
    assert reading.unseen_conversations(account) == ids(version)


def test_a_reminder_in_any_version_marks_the_row_until_it_is_seen(api, account, original):
    version = edit(original, 2, "Deux")
    first, second = fire(api, original), fire(api, version)
    assert reading.unseen_conversations(account) == ids(version)
    log.mark_seen(account, second.request_id)
    assert reading.unseen_conversations(account) == ids(original) == ids(*rows(account))
    log.mark_seen(account, first.request_id)
    assert reading.unseen_conversations(account) == []


@pytest.mark.any_database
@pytest.mark.parametrize("private", [False, True])
def test_a_reminder_follows_an_edit_unless_it_would_stop_being_private(api, account, original, private):
    api.post("/api/reminders", remind(original), format="json")
    version = edit(original, 2, "Deux")
    Conversation.objects.filter(pk=original.pk).update(private=private)
    Reminder.objects.update(next_at=timezone.now())
    firing.fire_due()
    holder = original if private else version
    assert rows(account) == [holder] == [Reminder.objects.get().turns.get().conversation]


def test_versions_travel_in_an_export(api, account, other_account, run_import, original):
    second = edit(original, 2, "Deux")
    third = edit(second, 2, "Zwei")
    edit(third, 1, "Eins")
    log.show_version(account, third.public_id)
    log.delete_conversation(account, second.public_id)
    run_import(exported(account), to=other_account)

    assert ids(*rows(other_account)) == ids(third)
    assert pagers(client_for(other_account), third) == pagers(api, third) != {}


def test_the_database_lets_a_row_show_only_one_version(original):
    edit(original, 2, "Deux")
    with pytest.raises(IntegrityError), transaction.atomic():
        Conversation.objects.update(superseded=False)


@pytest.mark.any_database
@pytest.mark.skipif(ON_POSTGRESQL, reason="PostgreSQL scans a table this small.")
def test_the_list_and_a_row_s_versions_are_read_by_index(account, original):
    with CaptureQueriesContext(connection) as queries:
        rows(account)
    with connection.cursor() as cursor:
        plan = str(cursor.execute(f"EXPLAIN QUERY PLAN {queries[0]['sql']}").fetchall())
    assert "conversations_by_activity" in plan
    assert "TEMP B-TREE" not in plan
    assert "conversations_by_version" in reading.versions(original).visible().explain()


@pytest.mark.parametrize("seed", range(3))
def test_after_any_sequence_one_version_is_listed_and_all_can_be_paged_to(api, account, original, seed):
    chance = random.Random(seed)
    for number in range(14):
        versions = list(Conversation.objects.visible().order_by("pk"))
        chosen, roll = chance.choice(versions), chance.random()
        if roll < 0.6:
            fill(edit(chosen, chance.randint(1, chosen.turn_count), f"Edit {number}"), TALK[:1])
        elif roll < 0.8 or len(versions) == 1:
            log.show_version(account, chosen.public_id)
        else:
            log.delete_conversation(account, chosen.public_id)
        assert len(rows(account)) == 1
    reached, waiting = set(), ids(*rows(account))
    while waiting:
        reached.add(each := waiting.pop())
        offered = pagers(api, reading.conversation(account, each)).values()
        waiting = list({*waiting, *(other for pager in offered for other in pager)} - reached)
    assert reached == set(ids(*Conversation.objects.visible()))
