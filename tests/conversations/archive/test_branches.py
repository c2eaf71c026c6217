"""Edited questions come in as versions, and regenerated answers as attempts."""

import json
import random
from pathlib import Path

import pytest

from conversations import log
from conversations.archive.sources import tree as trees
from conversations.browsing import pagers
from conversations.log.versions import show_version
from tests.conversations.archive.reading import attempts, path, paths
from tests.support.exports import chatgpt, claude, libre_chat, open_webui, tree
from tests.support.in_process import ask
from tests.support.log_contents import all_columns, attached_files, exported, turns, visible
from tests.support.stored_text import every_row

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parent / "samples"
EDITED = ("q1 a1 q2 a2 q3 a3", "q1 a1 q2b old", "q1 a1 q2b new")


def chat(*branches):
    return [tree(chatgpt, "Chat", *branches)]


def version(account, words):
    return next(each for each in visible(account) if path(each) == words)


@pytest.mark.parametrize("product", [chatgpt, claude, open_webui, libre_chat])
def test_edits_are_versions_of_one_row_and_regenerated_answers_are_attempts(
    run_import, account, api, product
):
    report = run_import([tree(product, "Chat", *EDITED)])

    assert paths(account) == ["*q1 a1 q2b new", "q1 a1 q2 a2 q3 a3"]
    shown, earlier = visible(account)
    assert attempts(shown) == [["a1"], ["old", "new"]]
    assert (earlier.version_of, earlier.fork_before_seq) == (shown.public_id, 2)
    listed = api.get("/api/conversations?superseded=false").json()["results"]
    assert [each["id"] for each in listed] == [str(shown.public_id)]
    assert (report.summary, report.notes) == (
        ["1 new conversation", "4 turns", "1 other version", "1 other answer"],
        [],
    )


def test_an_older_attempt_that_was_on_show_is_shown_and_continued_from(run_import, account, scripted):
    run_import(chat("q1 first", "q1 second", "q1 first"))

    [conversation] = visible(account)
    assert (path(conversation), attempts(conversation)) == ("q1 first", [["first", "second"]])
    ask(conversation, "Go on")
    assert "first" in str(scripted.calls[-1])
    assert "second" not in str(scripted.calls[-1])


def test_what_followed_a_replaced_answer_is_a_version_that_shows_that_answer(run_import, account):
    run_import(chat("q1 old q2 a2", "q1 new"))

    assert paths(account) == ["*q1 new", "q1 old q2 a2"]
    new, old = visible(account)
    for each in (new, old):
        assert [pager.ids for pager in pagers.for_turns(turns(each)).values()] == [
            [old.public_id, new.public_id]
        ]


def test_a_later_export_extends_the_branch_that_went_on_and_shows_it(run_import, account):
    run_import(chat(*EDITED))

    report = run_import(chat(*EDITED, "q1 a1 q2 a2 q3 a3 q4 a4"))

    assert paths(account) == ["*q1 a1 q2 a2 q3 a3 q4 a4", "q1 a1 q2b new"]
    assert report.summary == ["1 conversation brought up to date", "1 turn"]


def test_importing_again_leaves_the_version_and_the_turns_of_the_person(run_import, account, scripted):
    run_import(chat(*EDITED))
    ask(version(account, "q1 a1 q2b new"), "Here")
    show_version(account, version(account, "q1 a1 q2 a2 q3 a3").public_id)
    before = all_columns(account)

    report = run_import(chat(*EDITED))

    assert (report.summary[0], all_columns(account)) == ("Nothing new", before)


@pytest.mark.any_database
@pytest.mark.parametrize("seed", range(6))
def test_exports_of_a_growing_tree_lose_nothing_and_repeat_cleanly(run_import, account, seed):
    chance, branches = random.Random(seed), ["q0 a0"]
    for number in range(1, 9):
        words = chance.choice(branches).split()
        kept = words[: chance.choice([len(words), chance.randrange(len(words))])]
        branches.append(" ".join([*kept, *([] if len(kept) % 2 else [f"q{number}"]), f"a{number}"]))
        if number % 2 == 0:
            run_import(chat(*branches))
            assert [each for each in paths(account) if each[0] == "*"] == [f"*{branches[-1]}"]
    before = all_columns(account)

    assert (run_import(chat(*branches)).summary[0], all_columns(account)) == ("Nothing new", before)
    here = [each.lstrip("*") for each in paths(account)]
    assert len(set(here)) == len(here)
    for branch in branches:
        asked, _, answer = branch.rpartition(" ")
        holder = next(each for each in visible(account) if f"{path(each)} ".startswith(f"{asked} "))
        assert answer in attempts(holder)[len(asked.split()) // 2]


def test_an_erased_turn_is_in_no_version_and_a_deleted_version_stays_deleted(run_import, account):
    branches = ("qsecret a1 q2 a2", "qsecret other", "qsecret a1 q2b a2b", "qsecret a1 q2c a2c")
    run_import(chat(*branches))
    log.erase_turn(account, turns(visible(account)[0])[0].request_id)
    log.delete_conversation(account, version(account, "q2 a2").public_id)

    report = run_import(chat("qsecretly a0", *branches, "qsecret a1 q2d a2d"))

    assert paths(account) == ["*q2d a2d", "q2b a2b", "q2c a2c"]
    assert "secret" not in str(every_row())
    assert report.counts == {"deleted_versions": 2}


def test_versions_and_attempts_survive_an_export(run_import, account, other_account):
    run_import(chat(*EDITED))

    run_import(exported(account), to=other_account)

    assert all_columns(other_account) == all_columns(account)


def test_each_branch_has_the_document_as_its_own_edits_left_it(run_import, account):
    item = tree(claude, "Chat", "q1 a1 q2 a2", "q1 a1 q2b a2b")
    calls = {"a1": {"content": "Dear X", "title": "Letter"}, "a2": {"old_str": "X", "new_str": "Jo"}}
    calls["a2b"] = {"old_str": "X", "new_str": "Al"}
    for message in item["chat_messages"]:
        if call := calls.get(message["uuid"]):
            message["content"] = [{"type": "tool_use", "name": "artifacts", "input": {"id": "l", **call}}]

    run_import([item])

    assert [attached_files(turns(each)[1]) for each in visible(account)] == [
        [("Letter.txt", b"Dear Al")],
        [("Letter.txt", b"Dear Jo")],
    ]


def test_a_broken_message_that_was_not_on_show_costs_only_itself(run_import, account):
    [item] = chat("q1 old", "q1 new")
    item["mapping"]["old"]["message"]["author"] = 7

    assert (run_import([item]).counts, paths(account)) == ({"branches": 1}, ["*q1 new"])


@pytest.mark.any_database
def test_an_edit_at_every_turn_grows_only_to_the_limit_and_says_so(run_import, account, monkeypatch):
    monkeypatch.setattr(trees, "MOST_GROWTH", 2)
    shown = [f"q{number} a{number}" for number in range(20)]
    edits = [" ".join([*shown[:number], f"qe{number} e{number}"]) for number in range(20)]

    report = run_import(chat(*edits, " ".join(shown)))

    assert account.turns.count() <= (1 + 2) * 40
    assert " ".join([*shown[:19], "qe19 e19"]) in paths(account)
    assert report.counts["branches"] == 2 * (20 - report.versions) > 0
    assert report.kinds["too_many_versions"] == {"Chat": 1}


def test_attempts_past_the_limit_are_counted_and_the_one_on_show_is_kept(run_import, account, monkeypatch):
    monkeypatch.setattr(trees, "MOST_ATTEMPTS", 2)

    report = run_import(chat("q a", "q b", "q c", "q d", "q a"))

    assert attempts(visible(account)[0]) == [["a", "c", "d"]]
    assert report.counts == {"too_many_versions": 1, "branches": 1}


def test_what_the_first_release_left_out_is_added_to_what_it_imported(run_import, account):
    """Pippa 0.1.0 imported `whole/`, and then exported `imported-by-0.1.0.zip`."""
    run_import((SAMPLES / "imported-by-0.1.0.zip").read_bytes())
    before = set(account.turns.values_list("request_id", "conversation", "text", "reply__text"))
    exports = [json.loads(each.read_text()) for each in sorted((SAMPLES / "whole").iterdir())]

    reports = [run_import(each) for each in exports]
    after = all_columns(account)

    assert [(each.new, each.extended, each.turns, each.versions, each.attempts) for each in reports] == [
        (0, 1, 2, 1, 1)
    ] * 3
    assert before < set(account.turns.values_list("request_id", "conversation", "text", "reply__text"))
    assert paths(account) == ["*q1 a1 q2b new"] * 3 + ["q1 a1 q2 a2 q3 a3"] * 3
    assert [(bool(each.project), each.kept_apart) for each in visible(account)] == [
        (True, True),
        (False, False),
        (True, False),
    ] * 2
    assert ([run_import(each).summary[0] for each in exports], all_columns(account)) == (
        ["Nothing new"] * 3,
        after,
    )
