"""Each fact that a model proposes is kept once, with the message that said it."""

import json
import re

import pytest

from conversations import log
from tests.support.in_process import ask, client_for
from tests.support.log_contents import exported

pytestmark = [pytest.mark.any_database, pytest.mark.slow]


def proposing(*quotes):
    return json.dumps({"facts": [{"text": quote, "quote": quote} for quote in quotes]})


def test_a_reply_with_an_object_for_each_message_is_read_to_its_end(memory, conversation):
    replies = [proposing(), proposing("I live in Leeds"), proposing("I am a nurse")]
    memory.model.respond_facts = lambda call: "\n".join(replies)
    ask(conversation, "What is 2+2?")
    ask(conversation, "I live in Leeds")
    memory.tell("I am a nurse")
    assert memory.statuses().keys() == {"I live in Leeds", "I am a nurse"}


def test_a_reply_that_breaks_off_after_an_empty_list_is_asked_for_again(memory):
    replies = iter([proposing() + proposing("I am a nurse")[:-5], proposing("I am a nurse")])
    memory.model.respond_facts = lambda call: next(replies)
    memory.tell("I am a nurse")
    memory.read()
    assert list(memory.statuses()) == ["I am a nurse"]


def test_a_model_that_quotes_every_line_of_the_request_learns_nothing_from_its_examples(memory):
    def quote_everything(call):
        return proposing(*re.findall(r"[\w' ]{8,}", call.prompt))

    memory.model.respond_facts = quote_everything
    memory.tell("I play viola")
    assert list(memory.statuses()) == ["I play viola"]


def test_a_quote_may_be_a_whole_line_of_the_request(memory):
    memory.model.respond_facts = lambda call: json.dumps(
        {"facts": [{"text": "Plays viola", "quote": call.question.splitlines()[-1]}]}
    )
    memory.tell("I play viola")
    assert [source["quote"] for fact in memory.facts() for source in fact["sources"]] == ["I play viola"]


@pytest.mark.parametrize("quote", ["sister", "my sister"])
def test_a_short_quote_that_another_message_holds_by_chance_does_not_outlive_its_source(memory, quote):
    memory.teach(quote, "Sister has epilepsy")
    ask(memory.conversation(), "Draft a card for my sister")
    source = memory.tell("My sister has epilepsy")
    assert [each["request_id"] for each in memory.facts()[0]["sources"]] == [str(source.request_id)]
    log.erase_turn(memory.account, source.request_id)
    assert memory.facts() == []


def test_a_fact_beside_a_remembered_sentence_is_kept_when_the_model_quotes_both(memory):
    message = "Remember that my locker is 12. I am allergic to peanuts."
    memory.teach(message, "Has locker 12")
    memory.tell(message, "Is allergic to peanuts")
    assert memory.statuses().keys() == {"my locker is 12.", "Is allergic to peanuts"}


@pytest.mark.parametrize(("old", "new"), [("Blood type is A+", "Blood type is A-"), ("Uses C++", "Uses C#")])
def test_facts_that_differ_only_in_a_sign_are_not_the_same(memory, old, new):
    memory.tell(f"Note: {old}", old)
    memory.tell(f"Sorry: {new}", new, old)
    assert memory.statuses() == {new: "current", old: "outdated"}


def test_an_imported_message_that_no_model_has_read_can_still_be_read(
    memory, conversation, run_import, other_account
):
    memory.teach("I am a nurse", "Is a nurse")
    ask(conversation, "Remember that my locker is 12. I am a nurse.")
    archive = exported(memory.account)
    run_import(archive)
    run_import(archive, to=other_account)
    assert client_for(other_account).get("/api/facts/history").json()["unread"] == 1
    memory.read()
    assert "Is a nurse" in memory.statuses()
