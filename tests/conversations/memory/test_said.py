"""The person's own words stay in the prompt long after her answers have left it."""

import uuid

import pytest

from conversations import log
from conversations.llm import tokens
from conversations.memory import inspection
from tests.support.in_process import ask, do_background_work, fill
from tests.support.memory import preview
from tests.support.model_server import Script

pytestmark = pytest.mark.slow

ANSWER = "Here is a thorough answer to that. " * 60


@pytest.fixture(autouse=True)
def _window(settings, scripted):
    settings.PIPPA_CONTEXT_TOKENS, settings.PIPPA_REPLY_TOKENS = 16_384, 2048


def talk(conversation, count, start=1):
    return fill(conversation, [(f"I own gadget{number}x.", ANSWER) for number in range(start, start + count)])


def said_part(built):
    return next((part for part in built.parts if part.kind == "said"), None)


def test_every_earlier_message_is_sent_once_without_its_answer(conversation):
    turns = talk(conversation, 60)
    built = preview(conversation, "Which of my gadget7x is best?")
    text = "".join(message.text for message in built.messages[:-1])
    assert [text.count(f"- I own gadget{number}x.\n") for number in (1, 7, 30)] == [1, 1, 1]
    assert f"[{turns[0].created_at:%A %Y-%m-%d}]\n- I own gadget1x." in said_part(built).text
    assert "thorough" not in said_part(built).text
    assert said_part(built).last_seq + 1 == next(
        part.first_seq for part in built.parts if part.kind == "verbatim"
    )


def test_a_small_window_has_no_such_part(conversation, settings):
    settings.PIPPA_CONTEXT_TOKENS, settings.PIPPA_REPLY_TOKENS = 4096, 512
    talk(conversation, 60)
    assert said_part(preview(conversation, "Hello")) is None


def test_the_newest_that_fit_are_kept_and_a_paste_is_cut_to_its_ends(conversation):
    fill(conversation, [(f"Entry{number}x. " + "And so on. " * 30, "Yes.") for number in range(200)])
    fill(conversation, [("Read this: " + "lorem ipsum " * 3000 + "Is it fair?", "Yes.")])
    talk(conversation, 20)
    built = preview(conversation, "Hello")
    part = said_part(built)
    assert ("Entry199x" in part.text, "Entry1x" in part.text) == (True, False)
    assert "- Read this: lorem" in part.text
    assert "ipsum Is it fair?\n" in part.text
    assert 0.35 < part.tokens / built.budget.total <= 0.4


def test_it_changes_only_at_a_compaction(conversation, scripted):
    # A count from the provider would correct the estimate, and so change every share.
    scripted.respond = lambda call: Script(["Yes."], prompt_tokens=None)
    fill(conversation, [(f"Entry{number}x. " + "And so on. " * 30, "Yes.") for number in range(200)])
    ask(conversation, "Hello")
    do_background_work()
    for question in ("Hi", "A rather longer question. " * 20, "What about entry3x?"):
        ask(conversation, question)
    assert len({call.messages[0]["content"] for call in scripted.calls[1:]}) == 1


def test_it_gives_way_to_a_long_question_before_the_tail_does(conversation):
    fill(conversation, [(f"Entry{number}x. " + "And so on. " * 30, "Yes.") for number in range(200)])
    usual, squeezed = preview(conversation, "Hello"), preview(conversation, "word " * 3000)
    assert squeezed.yielded == ["said"]
    assert said_part(squeezed).tokens < said_part(usual).tokens - 2000
    assert squeezed.messages[1:-1] == usual.messages[1:-1]


def test_what_she_saw_shows_it_without_what_was_erased_since(conversation):
    turns = talk(conversation, 60)
    turn = ask(conversation, "Hello")
    log.erase_turn(conversation.account, turns[4].request_id)
    [text] = [part.text for part in inspection.for_turn(turn).parts if part.kind == "said"]
    assert ("gadget4x" in text, "gadget5x" in text) == (True, False)


@pytest.mark.parametrize(("window", "least", "most"), [(8192, 1500, 2500), (65_536, 7000, 8000)])
def test_recall_grows_with_the_window(conversation, settings, window, least, most):
    settings.PIPPA_CONTEXT_TOKENS = window
    other = log.create_conversation(conversation.account, uuid.uuid4(), origin_surface="api")[0]
    fill(other, [(f"Apples{' and pears' * 30} {number}", "Yes.") for number in range(200)])
    assert least < tokens.estimate(preview(conversation, "Apples?").messages[-1].text) < most + 50


def test_recall_stays_a_small_part_of_a_long_prompt(conversation, settings):
    settings.PIPPA_CONTEXT_TOKENS = 32_768
    fill(conversation, [(f"Apples{' and pears' * 30} {number}", "Yes.") for number in range(500)])
    built = preview(conversation, "Apples?")
    assert 0.12 < tokens.estimate(built.messages[-1].text) / built.tokens < 0.135
