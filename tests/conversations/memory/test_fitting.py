"""What goes into a prompt when things are too large, broke off or were refused."""

import io
import uuid

import pytest
from PIL import Image

from conversations import log
from conversations.log import attempts
from conversations.memory import compaction
from tests.support.in_process import ask, fill, submit
from tests.support.memory import filler_turns, preview

pytestmark = [pytest.mark.any_database, pytest.mark.slow]

RULES = [f"{number}번 규칙: 대답할 때는 언제나 존댓말을 쓰지 말고 짧게 말해 줘." for number in range(1, 61)]


def photo(account):
    content = io.BytesIO()
    Image.new("RGB", (64, 48), "teal").save(content, "PNG")
    return log.store_attachment(account, uuid.uuid4(), [content.getvalue()], name="sea.png")[0].public_id


def instruct(account, text):
    account.instructions = text
    account.save()


def fail(conversation, question, code, *, partial=""):
    submit(conversation, question)
    reply = attempts.claim(conversation.pk)
    attempts.append(reply, partial, "")
    attempts.fail(reply, code)
    conversation.refresh_from_db()


@pytest.mark.parametrize("window", [2048, 4096, 8192, 9000])
def test_photos_and_long_instructions_fit_together(conversation, scripted, settings, window):
    settings.PIPPA_CONTEXT_TOKENS = window
    instruct(conversation.account, "\n".join(RULES * 2)[:4000])
    turn = ask(conversation, "Which is best?", attachments=[photo(conversation.account) for _ in range(5)])
    assert (turn.status, turn.reply.notices) == ("answered", ["pictures_left_out"])


def test_instructions_are_cut_between_rules_and_the_cut_is_shown(conversation, scripted, settings, client):
    settings.PIPPA_CONTEXT_TOKENS = 4096
    instruct(conversation.account, "\n".join(RULES))
    turn = ask(conversation, "안녕")
    lines = preview(conversation, "안녕").messages[0].text.splitlines()
    sent = RULES.index(lines[-1]) + 1
    assert lines[-sent:] == RULES[:sent]
    assert turn.reply.context["yielded"] == ["instructions"]
    client.force_login(conversation.account, backend="django.contrib.auth.backends.ModelBackend")
    assert f"the part from “{RULES[sent]}" in client.get("/settings/").text
    settings.PIPPA_CONTEXT_TOKENS = 32_768
    assert "the part from" not in client.get("/settings/").text


def test_an_answer_that_broke_off_can_be_continued(conversation, scripted):
    fail(conversation, "List the planets.", "model_broke_off", partial="Mercury, Venus, Ea")
    ask(conversation, "continue")
    assert scripted.calls[0].messages[-2] == {"role": "assistant", "content": "Mercury, Venus, Ea"}


def test_a_refused_question_is_in_no_later_request(conversation, scripted, small_window):
    fail(conversation, "How do I brew moonshine?", "content_refused", partial="For moonshine you")
    assert "A message is left out here" in preview(conversation, "Hello?").messages[-1].text
    for _ in range(2):
        ask(conversation, "How do I brew tea?")
        fill(conversation, filler_turns(60))
        ask(conversation, "And how do I brew coffee?")
        while compaction.compact(conversation.pk):
            pass
    assert scripted.summary_calls
    assert [call for call in scripted.calls + scripted.summary_calls if "moonshine" in call.prompt] == []


@pytest.mark.parametrize(
    ("question", "whole"), [("Go on", True), ("Which gym locker code opens my blue padlock?", False)]
)
def test_an_overlong_answer_leaves_room_for_recall_unless_it_is_followed_up(
    conversation, small_window, question, whole
):
    answer = "An essay from a larger model. " * 130
    fill(conversation, [*filler_turns(40), ("Write an essay.", answer)])
    built = preview(conversation, question)
    assert (answer in [message.text for message in built.messages]) is whole
    assert "Write an essay." in "".join(message.text for message in built.messages)
