"""A conversation and its forks are one family for erasing, keeping apart and, on request, deleting."""

import uuid

import pytest

from conversations import log
from conversations.log import files, forking
from conversations.log.conversations import offer_title
from conversations.models import Attachment, Conversation, Turn
from tests.conversations.log.forks import begin_fork, fork
from tests.support.exports import chatgpt, claude, id_of, jsonl, log_records
from tests.support.in_process import do_background_work, fill, fresh, submit
from tests.support.log_contents import all_exchanges, exchanges_of, exported, visible
from tests.support.memory import upload_document
from tests.support.person import new_id
from tests.support.stored_text import every_row

pytestmark = pytest.mark.slow

PIN = "pin4711"


def say(conversation, text, **fields):
    return log.cancel_turn(conversation.account, submit(conversation, text, **fields).request_id)


def edit(turn, text):
    file_ids = [each.public_id for each in turn.attachments]
    return say(fork(turn.conversation, turn.seq), text, attachments=file_ids)


def erase(turn):
    log.erase_turn(turn.account, turn.request_id)


def kept_apart(account):
    return [each.kept_apart for each in visible(account)]


def test_erasing_a_copy_reaches_the_original_and_other_forks_across_a_deleted_one(account, conversation):
    fill(conversation, [(PIN, "Noted"), ("Two", "2")])
    middle, sibling = fork(conversation, 3), fork(conversation, 2)
    last = fork(middle, 3)
    log.delete_conversation(account, middle.public_id)
    erase(last.turns.get(seq=1))
    assert PIN not in every_row()
    assert [exchanges_of(each) for each in (conversation, sibling)] == [[("", ""), ("Two", "2")], [("", "")]]


def test_erasing_leaves_another_accounts_import_of_the_same_turn(
    run_import, account, other_account, conversation
):
    (told,) = fill(conversation, [(PIN, "Noted")])
    run_import(exported(account), to=other_account)
    erase(told)
    assert all_exchanges(other_account) == [("", [(PIN, "Noted")])]


@pytest.mark.parametrize("batches", [0, 1])
def test_erasing_reaches_a_fork_that_is_still_filling(conversation, monkeypatch, scripted, batches):
    told, _ = fill(conversation, [(PIN, "Noted"), ("Two", "2")])
    offer_title(told, PIN)
    monkeypatch.setattr(forking, "BATCH_TURNS", 1)
    begin_fork(conversation, 3, monkeypatch, batches)
    erase(told)
    assert PIN not in every_row()
    do_background_work()
    assert [exchanges_of(each) for each in visible(conversation.account)] == [[("", ""), ("Two", "2")]] * 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("erased", [0, 1], ids=["the original", "the edit"])
def test_an_erased_turns_file_goes_from_its_other_version_and_no_import_brings_it_back(
    run_import, account, conversation, scripted, erased
):
    original = say(conversation, "Read this", attachments=[upload_document(account, "bank.txt", PIN)])
    versions = [original, edit(original, "Read this again")]
    do_background_work()
    backup = exported(account)
    erase(versions.pop(erased))
    for _ in ("after the erase", "after the import"):
        assert (fresh(versions[0]).text, fresh(versions[0]).attachments) == (versions[0].text, [])
        assert PIN not in every_row()
        assert not list(files.folder().iterdir())
        run_import(backup)


def test_a_version_that_was_nothing_but_the_erased_file_is_erased(account, conversation):
    original = say(conversation, "Read this", attachments=[upload_document(account, "bank.txt", PIN)])
    edited = edit(original, "")
    erase(original)
    assert fresh(edited).status == "erased"


def test_a_file_stays_in_a_conversation_outside_the_family(account, conversation):
    file_id = upload_document(account, "menu.txt", "Soup")
    stranger = log.create_conversation(account, uuid.uuid4(), origin_surface="api")[0]
    elsewhere = say(stranger, "Read this", attachments=[file_id])
    erase(say(conversation, "Read this", attachments=[file_id]))
    assert [each.public_id for each in fresh(elsewhere).attachments] == [file_id]


def test_a_file_goes_from_an_edit_that_was_made_in_another_product(run_import, account):
    attached = {"attachments": [{"file_name": "bank.txt", "extracted_content": PIN}]}
    for key in ("first", "edited"):
        run_import([claude("Bank", {"uuid": key, "text": f"The {key} question", **attached}, "Read.")])
    assert Attachment.objects.count() == 2
    erase(Turn.objects.get(text="The first question"))
    assert not Attachment.objects.exists()


def test_a_fork_that_arrives_later_lacks_what_was_erased_even_if_its_source_is_deleted(
    run_import, account, other_account, conversation
):
    fill(conversation, [(PIN, "Noted"), ("Two", "2")])
    run_import(exported(account), to=other_account)
    middle = fork(conversation, 3)
    fork(middle, 3)
    log.delete_conversation(account, middle.public_id)
    (theirs,) = visible(other_account)
    erase(theirs.turns.get(seq=1))
    log.update_conversation(other_account, theirs.public_id, kept_apart=True)
    log.delete_conversation(other_account, theirs.public_id)

    run_import(exported(account), to=other_account)

    assert all_exchanges(other_account) == [("", [("", ""), ("Two", "2")])]
    assert kept_apart(other_account) == [True]


def test_keeping_apart_is_one_value_for_the_family(api, account, conversation):
    fill(conversation, [("One", "1")])
    copy = fork(conversation, 2)
    log.create_conversation(account, uuid.uuid4(), origin_surface="api")
    api.patch(f"/api/conversations/{copy.public_id}", {"kept_apart": True})
    fork(conversation, 2)
    assert kept_apart(account) == [True, True, False, True]
    api.patch(f"/api/conversations/{conversation.public_id}", {"kept_apart": False})
    assert kept_apart(account) == [False] * 4


def test_a_newer_export_forks_into_the_family_without_a_title_that_was_cleared(run_import, account):
    run_import([chatgpt(f"About {PIN}", PIN, "Noted", "Two", "2")])
    (held,) = visible(account)
    erase(held.turns.get(seq=1))
    log.update_conversation(account, held.public_id, kept_apart=True, title="")
    run_import([chatgpt(f"About {PIN}", PIN, "Noted", "Two, edited", "2")])
    assert kept_apart(account) == [True, True]
    assert PIN not in every_row()


@pytest.mark.parametrize("order", ["ABC", "CBA", "CAB"])
def test_a_file_without_family_keys_makes_one_family_in_any_order(run_import, account, order):
    marks = {"A": {}, "B": {"fork_of": id_of("A")}, "C": {"fork_of": id_of("B"), "kept_apart": True}}
    run_import(jsonl([log_records(name)[0] | marks[name] for name in order]))
    assert kept_apart(account) == [True] * 3
    assert len({each.family for each in visible(account)}) == 1


def test_a_new_conversation_or_fork_takes_every_field_that_can_be_changed(api, account, scripted):
    fields = {"title": "Diary", "starred": True, "archived": True, "kept_apart": True, "model": "openai:test"}
    plain = api.post("/api/conversations", {"id": new_id()}).json()
    for more in ({}, {"fork_of": {"conversation_id": plain["id"], "before_seq": 1}}):
        made = api.post("/api/conversations", {"id": new_id(), **fields, **more}).json()
        assert fields.items() <= made.items()
    assert kept_apart(account) == [True] * 3


def test_neither_a_repeat_nor_a_new_fork_ends_keeping_apart(api, account):
    first = api.post("/api/conversations", {"id": new_id(), "kept_apart": True}).json()["id"]
    repeat = api.post("/api/conversations", {"id": first, "kept_apart": False, "model": "openai:withdrawn"})
    source = {"conversation_id": first, "before_seq": 1}
    api.post("/api/conversations", {"id": new_id(), "kept_apart": False, "fork_of": source})
    assert (repeat.status_code, kept_apart(account)) == (200, [True, True])


def test_a_new_conversation_with_a_model_that_is_not_on_offer_is_refused(api, scripted):
    assert api.post("/api/conversations", {"id": new_id(), "model": "openai:other"}).status_code == 400
    assert not Conversation.objects.exists()


def test_deleting_takes_one_conversation_unless_its_family_is_asked_for(
    api, account, conversation, monkeypatch
):
    fill(conversation, [(PIN, "Noted")])
    first, second = fork(conversation, 2), fork(conversation, 2)
    stranger = log.create_conversation(account, uuid.uuid4(), origin_surface="api")[0]
    begin_fork(second, 2, monkeypatch, batches=1)

    api.delete(f"/api/conversations/{first.public_id}")
    relatives = api.get(f"/api/conversations/{second.public_id}/family").json()["results"]
    assert [each["id"] for each in relatives] == [str(conversation.public_id)]

    for _ in range(2):
        assert api.delete(f"/api/conversations/{second.public_id}?family=true").status_code == 204
    assert visible(account) == [stranger]
    assert PIN not in every_row()


def test_after_an_erase_the_titles_that_were_given_are_offered_for_clearing(api, conversation, scripted):
    told, later = fill(conversation, [(PIN, "Noted"), ("Two", "2")])
    offer_title(later, "Made from another turn")
    named = fork(conversation, 3)
    api.patch(f"/api/conversations/{named.public_id}", {"title": f"About {PIN}"})
    erase(told)

    (offered,) = api.get(f"/api/turns/{told.request_id}/titles").json()["results"]
    api.patch(f"/api/conversations/{offered['id']}", {"title": ""})
    do_background_work()

    assert [each.title for each in visible(conversation.account)] == [
        "Made from another turn",
        "A short summary",
    ]


@pytest.mark.parametrize("spaces", [" ", "\t\n", "\u3000"])
def test_a_rename_to_spaces_is_refused_and_changes_nothing(api, conversation, spaces):
    path = f"/api/conversations/{conversation.public_id}"
    before = api.patch(path, {"title": "Diary"}).json()
    assert api.patch(path, {"title": spaces, "starred": True}).status_code == 400
    assert api.get(path).json() == before
