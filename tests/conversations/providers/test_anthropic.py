import pytest

from conversations.providers import Image, Problem, ProviderError, embed
from tests.conversations.providers.calls import ask, refusal
from tests.support.model_server import Script

pytestmark = [pytest.mark.any_database, pytest.mark.parametrize("kind", ["anthropic"]), pytest.mark.slow]


def blocks(call):
    return call.body["system"] + [block for message in call.body["messages"] for block in message["content"]]


def test_all_but_the_question_is_cached_and_still_counted(model, address):
    model.queue(Script(["Hi"], prompt_tokens=8000))
    end = ask(address, "First", "One", "Second", "Two", "Third")[-1]
    cached = [block["text"] for block in blocks(model.calls[0]) if "cache_control" in block]
    assert cached == ["You are Pippa.", "Two"]
    assert end.prompt_tokens == 8000


def test_a_background_prompt_pays_for_no_cache(model, address):
    ask(address, "Summarise this.", background=True)
    assert not any("cache_control" in block for block in blocks(model.calls[0]))


def test_no_blank_text_is_sent(model, address):
    ask(address, "First", " \n", "", images=(Image("image/png", b"png"),))
    assert [block.get("text", "a photo") for block in blocks(model.calls[0])] == [
        "You are Pippa.",
        "First",
        "a photo",
    ]


def test_a_declined_answer_is_not_taken_for_a_whole_one(model, address):
    model.queue(Script(["Well"], finish="refusal"))
    assert refusal(address).problem is Problem.CONTENT_REFUSED


def test_embedding_says_that_there_is_no_such_model(address):
    with pytest.raises(ProviderError, match="no embedding models"):
        embed(address, ["a cat"])
