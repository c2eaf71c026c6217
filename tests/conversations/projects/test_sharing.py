"""What a project's conversations give and take."""

import random

import pytest

from conversations.recall.retrieval import sources
from tests.conversations.projects.conftest import DETAIL, report
from tests.support.connections import HOME, finish_jobs, home, hosted, received, second_server  # noqa: F401
from tests.support.in_process import ask, run_jobs

pytestmark = pytest.mark.slow


def test_its_own_conversations_come_first_however_many_others_match(desk, settings):
    settings.PIPPA_CONTEXT_TOKENS = 1024
    desk.start(None, *(f"The garden budget is {number} pounds." for number in range(150)))
    project = desk.project()
    desk.start(project, "The garden budget is Quillon pounds.")
    desk.start(None, *(f"The garden budget is {number} euros." for number in range(150)))
    assert "Quillon" in desk.prompt(desk.start(project), "What is the garden budget?")
    assert "Quillon" not in desk.prompt(desk.start(), "What is the garden budget?")


def test_a_large_project_still_recalls_its_oldest_conversation_and_nothing_else(desk, monkeypatch):
    monkeypatch.setattr(sources, "MOST_IN_PROJECT_SCOPE", 2)
    project = desk.project(kept_apart=True)
    for said in ("My parrot is Quillon.", "Tea", "Coffee", "Milk"):
        desk.start(project, said)
    desk.start(None, "My parrot eats millet.")
    sent = desk.prompt(desk.start(project), "Tell me about my parrot")
    assert ("Quillon" in sent, "millet" in sent) == (True, False)


@pytest.mark.any_database
def test_it_recalls_within_itself_by_meaning_and_by_date(desk, settings, scripted, account):
    settings.PIPPA_EMBEDDINGS = "openai:vectors"
    scripted.embed = lambda text: [1.0, 0.0] if "kitten" in text or "cat" in text else [0.0, 1.0]
    account.recall_across = False
    account.save()
    project = desk.project()
    desk.start(project, "My kitten is Quillon.")
    desk.start(None, "My kitten eats millet.")
    run_jobs("embed")
    for question in ("Any cat news?", "What did we talk about today?"):
        sent = desk.prompt(desk.start(project), question)
        assert ("Quillon" in sent, "millet" in sent) == (True, False)


def test_moving_in_withdraws_what_it_gave_and_moving_out_gives_it_back(desk, memory):
    memory.tell("I am allergic to peanuts", "Is allergic to peanuts")
    told = memory.tell("I live in Busan", "Lives in Busan").conversation
    project = desk.project(kept_apart=True)
    desk.move(project, told)
    assert list(memory.statuses()) == ["Is allergic to peanuts"]
    assert "Busan" not in desk.prompt(desk.start(), "Where do I live?")
    inside = desk.prompt(desk.start(project), "Where do I live, and am I allergic?")
    assert ("I live in Busan" in inside, "peanuts" in inside) == (True, False)
    memory.tell("I drive a tractor", "Drives a tractor", within=desk.start(project))
    desk.move(None, told)
    assert set(memory.statuses()) == {"Is allergic to peanuts", "Lives in Busan"}


@pytest.mark.any_database
def test_after_any_changes_each_conversation_has_just_what_it_may(desk):
    chance = random.Random(1)
    apart = {desk.project(files={"f.txt": f"The password is file{number}x."}): False for number in range(2)}
    files = {project: f"file{number}x" for number, project in enumerate(apart)}
    chats = {desk.start(None, f"The password is chat{number}x."): f"chat{number}x" for number in range(4)}
    place, alone = dict.fromkeys(chats), dict.fromkeys(chats, False)

    def is_open(chat):
        return not (alone[chat] or apart.get(place[chat]))

    for _ in range(14):
        chat, project, action = chance.choice(list(chats)), chance.choice(list(apart)), chance.random()
        if action < 0.55:
            place[chat] = project if action < 0.45 else None
            desk.move(place[chat], chat)
        elif action < 0.8:
            apart[project] = desk.change(project, kept_apart=not apart[project])["kept_apart"]
        else:
            alone[chat] = not alone[chat]
            desk.call("patch", f"conversations/{chat.public_id}", {"kept_apart": alone[chat]})
        for reader in (chat, chance.choice(list(chats))):
            together = [each for each in chats if place[each] and place[each] == place[reader]]
            expected = {
                chats[reader],
                *(chats[each] for each in together if not (alone[each] or alone[reader])),
            }
            expected |= {chats[each] for each in chats if is_open(each) and is_open(reader)}
            expected |= {
                files[each]
                for each in files
                if each == place[reader] or (is_open(reader) and not apart[each])
            }
            sent = desk.prompt(reader, "What is the password?")
            assert {word for word in (*files.values(), *chats.values()) if word in sent} == expected


@pytest.mark.any_database
def test_its_conversations_follow_its_model_unless_they_have_their_own(desk, scripted):
    scripted.models = ["test", "summary"]
    project = desk.project(model="openai:summary")
    started, moved, chosen = desk.start(project), desk.start(), desk.start(project, model="openai:test")
    desk.move(project, moved)
    assert [desk.shown(each, "model")[0] for each in (started, moved, chosen)] == [
        *["openai:summary"] * 2,
        "openai:test",
    ]
    desk.move(None, moved)
    assert desk.shown(moved, "model") == ("",)
    desk.change(project, model="")
    assert [desk.shown(each, "model")[0] for each in (started, chosen)] == ["", "openai:test"]


def test_a_private_project_reaches_only_private_models(desk, hosted, home):  # noqa: F811
    files = {"parrot.txt": "Quillon eats millet.", "report.pdf": report().replace("Chapter", "Quillon")}
    project = desk.project(files=files, instructions="Call me Quillon.", model=HOME)
    finish_jobs()
    question = "What eats millet, and where is the spare key to the boathouse?"
    ask(desk.start(project), question)
    assert all(each in home.calls[-1].prompt for each in ("Quillon eats", "Call me", DETAIL))
    assert home.summary_calls or len(home.calls) > 1
    assert ask(desk.start(project, model="openai:test"), question).reply.notices == ["project_private"]
    ask(desk.start(), question)
    finish_jobs()
    assert "Quillon" not in received(hosted)

    refused = desk.api.patch(f"/api/projects/{project}", {"model": ""})
    assert refused.json()["error"]["code"] == "confirmation_required"
    desk.call("delete", f"projects/{project}")
    assert desk.shown(desk.start(project), "private", "model") == (True, HOME)
