"""Imported memories and instructions wait for the person to accept them."""

from uuid import uuid4

import pytest

from conversations import facts, limits
from conversations.facts import memory_lists
from tests.support.exports import MAY_2024, chatgpt, said, zipped
from tests.support.in_process import ask, client_for
from tests.support.log_contents import exported
from tests.support.stored_text import every_row

MEMORY = "**Work context**\n\nMina is a nurse. She works with Dr. Kim.\n\n*Recent months*\n\n- Keeps bees"
CLAUDE = zipped(
    {"memories.json": [{"conversations_memory": MEMORY, "project_memories": {}, "account_uuid": "a"}]}
)


def waiting(api):
    return {each["text"]: each["id"] for each in api.get("/api/suggestions").json()["results"]}


def decide(api, **texts):
    ids = waiting(api)
    body = {verb: [ids[text] for text in chosen] for verb, chosen in texts.items()}
    return api.post("/api/suggestions/decisions", body, format="json")


def paste(api, text):
    return api.post("/api/suggestions", {"text": text}, format="json")


def known(api):
    return [(each["text"], each["imported_from"]) for each in api.get("/api/facts").json()["results"]]


def with_context(title, at, **content):
    hidden = {"is_visually_hidden_from_conversation": True}
    message = said(
        "user",
        content={"content_type": "user_editable_context", **content},
        metadata=hidden,
        create_time=None,
    )
    return chatgpt(title, message, said("user", "q"), create_time=MAY_2024 + at)


def test_no_model_sees_a_memory_until_it_is_accepted_and_then_it_names_its_source(
    run_import, api, conversation, scripted
):
    report = run_import(CLAUDE, "memories-000.zip")
    ask(conversation, "Do I keep bees?")
    before = str(scripted.calls)

    left = decide(api, accept=["Keeps bees"], decline=["She works with Dr. Kim."])
    ask(conversation, "Hello")

    assert (report.summary, report.notes) == (["3 memories and instructions to review"], [])
    assert "Keeps bees" not in before
    assert "Keeps bees" in str(scripted.calls[-1])
    assert "nurse" not in str(scripted.calls)
    assert "Dr. Kim" not in str(every_row())
    assert (left.json()["count"], known(api)) == (1, [("Keeps bees", "Claude")])


def test_what_was_decided_or_forgotten_is_never_offered_again_even_after_moving(
    run_import, account, other_account, api
):
    run_import(CLAUDE)
    decide(api, accept=["Keeps bees", "Mina is a nurse."], decline=["She works with Dr. Kim."])
    facts.forget_fact(account, account.facts.get(text="Keeps bees").public_id)
    paste(api, "Likes tea")
    run_import(exported(account), to=other_account)

    for each in (account, other_account):
        client = client_for(each)
        assert run_import(CLAUDE, to=each).summary == ["Nothing new", "3 memories were offered before"]
        assert paste(client, "* keeps bees.").json() == {"new": 0, "known": 1, "too_many": 0}
        assert (list(waiting(client)), known(client)) == (["Likes tea"], [("Mina is a nurse.", "Claude")])


def test_a_fact_that_is_known_or_forgotten_here_is_not_offered(run_import, account, api):
    ids = [facts.add_fact(account, uuid4(), text)[0].public_id for text in ("Mina is a nurse", "keeps bees")]
    facts.forget_fact(account, ids[1])
    run_import(CLAUDE)
    offered = list(waiting(api))

    facts.forget_fact(account, facts.add_fact(account, uuid4(), "She works with Dr Kim")[0].public_id)

    assert (offered, waiting(api)) == (["She works with Dr. Kim."], {})


def test_chatgpts_newest_instructions_are_offered_without_its_own_wording(run_import, account, api):
    account.instructions = "Use metric units."
    account.save()
    newest = with_context(
        "New",
        9,
        user_profile="The user provided the following information.\nUser profile:\n```Role: nurse```",
        user_instructions="The user provided the additional info:\n```Be brief.\nNo lists.```",
    )
    saved = said(
        "assistant",
        content={
            "content_type": "model_editable_context",
            "model_set_context": "1. [2024-01-02]. Has a cat.",
        },
    )
    older = [with_context("Old", 1, user_instructions="Be long."), chatgpt("Saved", saved, said("user", "q"))]

    run_import(zipped({"conversations-000.json": [newest], "conversations-001.json": older}))
    offered = list(waiting(api))
    decide(api, accept=offered)

    assert offered == ["Be brief.\nNo lists.", "Role: nurse", "Has a cat."]
    account.refresh_from_db()
    assert account.instructions == "Use metric units.\n\nBe brief.\nNo lists."
    assert str(account.facts.get(text="Has a cat.").said_at.date()) == "2024-01-02"


def test_instructions_that_do_not_fit_are_refused_and_go_on_waiting(run_import, api):
    run_import([with_context("Chat", 0, user_instructions="x" * 4001)])

    assert (decide(api, accept=["x" * 4001]).status_code, len(waiting(api))) == (413, 1)


def test_claudes_memory_files_name_their_subjects(run_import, api):
    front = "---\nname: x\naliases: []\n---\n"
    notes = {"/profile.md": "- [stated] Leads a team", "/people/jo-ann.md": "- [stated] Works with [[Mina]]"}

    run_import({"memory_files": [{"path": path, "content": front + text} for path, text in notes.items()]})

    assert list(waiting(api)) == ["Leads a team", "Jo ann: Works with Mina"]


def test_a_pasted_list_works_the_same_way_and_only_for_its_account(account, other_account, api):
    statuses = [paste(api, "- Vegan\n- 부산에 살아요").status_code for _ in range(2)]
    body = {"accept": list(waiting(api).values())}

    theirs = client_for(other_account).post("/api/suggestions/decisions", body, format="json")
    statuses += [api.post("/api/suggestions/decisions", body, format="json").status_code for _ in range(2)]

    assert (statuses, theirs.status_code) == ([201, 200, 200, 200], 404)
    assert sorted(known(api)) == [("Vegan", "pasted"), ("부산에 살아요", "pasted")]


def test_a_list_that_is_empty_or_past_a_limit_says_so(api, monkeypatch):
    monkeypatch.setattr(limits, "SUGGESTIONS", 2)

    assert [paste(api, text).status_code for text in (" \n# Memories\n", "x" * 100_001)] == [400, 413]
    assert paste(api, "a\nb\nc").json() == {"new": 2, "known": 0, "too_many": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffHere is what I know:\r\n```\r\n[2025-01-02] - Vegan\r\n\r\n---\r\n```", ["Vegan"]),
        (
            "## Home\n• **City:** Leeds\n2) Has a dog. His name is Bo.",
            ["City: Leeds", "Has a dog. His name is Bo."],
        ),
        (
            "**Never use emoji.**\n-5 °C is too cold\n3.5 GPA",
            ["Never use emoji.", "-5 °C is too cold", "3.5 GPA"],
        ),
        ("Is tall. " * 40, ["Is tall."] * 40),
        ("x" * 1500, ["x" * 1000, "x" * 500]),
    ],
    ids=range(5),
)
def test_a_list_loses_its_marks_and_headings_and_nothing_else(text, expected):
    assert [each.text for each in memory_lists.statements(text)] == expected
