import io

import pytest
from PIL import Image

from conversations import answering
from tests.support.in_process import ask, fresh, submit, upload
from tests.support.model_server import Failure

pytestmark = pytest.mark.any_database


@pytest.fixture
def photo(conversation):
    content = io.BytesIO()
    Image.new("RGB", (64, 48), "teal").save(content, "PNG")
    return upload(conversation, "sea.png", content.getvalue())


def test_a_document_is_read_and_then_replayed_like_any_turn(conversation, scripted):
    ask(conversation, "", attachments=[upload(conversation, "lease.txt", b"The rent is 740.")])
    ask(conversation, "How much?")
    assert all("The rent is 740." in call.prompt for call in scripted.calls)


def test_a_photo_stays_in_view_for_a_follow_up(conversation, scripted, photo):
    ask(conversation, "What is this?", attachments=[photo])
    ask(conversation, "And its colour?")
    assert [Image.open(io.BytesIO(call.images[0])).format for call in scripted.calls] == ["JPEG", "JPEG"]


@pytest.mark.parametrize("declared", [True, False])
def test_pippa_says_so_when_her_model_cannot_see(conversation, scripted, photo, declared):
    if declared:
        scripted.sees_images = False
    scripted.respond = lambda call: (
        Failure(400, "This model does not support image input.") if call.images else "Hm."
    )
    turn = ask(conversation, "What is this?", attachments=[photo])
    assert (turn.answer, turn.reply.notices) == ("Hm.", ["cannot_see"])
    assert ask(conversation, "Never mind").reply.notices == []


def test_a_file_that_cannot_be_read_breaks_no_turn(conversation, scripted):
    turn = ask(conversation, "Read this", attachments=[upload(conversation, "a.pdf", b"%PDF-1.7 broken")])
    assert (turn.status, turn.attachments[0].reading) == ("answered", "unreadable")
    assert ask(conversation, "Later").status == "answered"


def test_an_answer_waits_only_so_long_for_a_reading(conversation, scripted, monkeypatch):
    monkeypatch.setattr("conversations.answering.attachment_wait.READING_SECONDS", 0.2)
    turn = submit(conversation, "Read this", attachments=[upload(conversation, "slow.txt", b"Words")])
    answering.answer_pending(conversation.pk)
    assert (fresh(turn).status, fresh(turn).reply.notices) == ("answered", ["unread"])
