"""`read_attachment` reaches every word of a file that the conversation may draw on."""

import json
import re
import unicodedata

import pytest

from conversations import log
from conversations.llm import tokens
from conversations.models import Attachment
from conversations.tools import references
from conversations.tools.base import ToolError
from conversations.tools.read_attachment import READ_ATTACHMENT
from tests.support.in_process import upload
from tests.support.samples import sideways_photo

pytestmark = pytest.mark.slow


def attach(own, name, content, within=None, **read_as):
    within = within or own.conversation()
    id = upload(within, name, content if isinstance(content, bytes) else content.encode())
    turn = own.turn("See this.", within, attachments=[id])
    Attachment.objects.filter(public_id=id).update(**read_as)
    return turn


def read(own, turn, name, **arguments):
    return own.text(own.call(turn, "read_attachment", name=name, **arguments))


def test_it_starts_at_the_page_asked_for_and_says_what_it_has_not_read(own):
    text = "".join(f"[Page {n}]\n{f'clause{n}x ' * 60}\n\n" for n in (1, 2, 4, 5, 6, 7))
    turn = attach(own, "lease.txt", text, notes={"unread_pages": [3]})
    own.room = 600
    step = own.call(turn, "read_attachment", name="lease.txt", from_page=3)
    found = own.text(step)
    assert set(re.findall(r"clause(\d)x", found)) == {"4", "5"}
    assert all(each in found for each in ["Pages 4 to 5 of 7", "from_page=6", "Page 3 was not read"])
    assert not re.search("lease|clause", json.dumps([step.result, step.references]))
    with pytest.raises(ToolError, match="ends at page 7"):
        read(own, turn, "lease.txt", from_page=8)


@pytest.mark.parametrize("opening", ["", "[Page 1]\n"], ids=["no pages", "one long page"])
def test_following_its_notes_reads_every_word_once_within_the_room(own, opening):
    text = opening + "".join(f"{n}번째 줄 😀\n" for n in range(400)).strip()
    turn = attach(own, "긴 글.txt", text)
    own.room, page, spans = 1200, 1, []
    while page and len(spans) < 12:
        step = own.call(turn, "read_attachment", name="긴 글.txt", from_page=page)
        [part] = references.parsed(step.references)
        spans.append(text[part.start : part.end])
        assert spans[-1].strip() in own.text(step)
        assert tokens.estimate(own.text(step)) <= own.room
        page = int((re.findall(r"from_page=(\d+)", step.result) or [0])[0])
    assert ("".join(spans), len(spans) > 2) == (text, True)


def test_a_name_means_the_newest_file_and_one_of_this_conversation_first(own):
    here = own.conversation()
    attach(own, "Résumé.txt", "The first draft", here)
    turn = attach(own, unicodedata.normalize("NFD", "Résumé.txt"), "The second draft", here)
    attach(own, "Résumé.txt", "A later one, elsewhere")
    assert all("second draft" in read(own, turn, name) for name in ("Résumé.txt", " résumé"))
    assert "A later one" in read(own, own.turn(), "Résumé.txt")


@pytest.mark.parametrize("closed", ["kept apart", "reader kept apart", "private", "switch", "account"])
def test_a_file_that_recall_may_not_draw_on_is_not_read_or_named(own, account, other_account, closed):
    there = own.conversation(
        account=other_account if closed == "account" else account,
        kept_apart=closed == "kept apart",
        private=closed == "private",
    )
    attach(own, "diary.txt", "Dear diary", there)
    account.recall_across = closed != "switch"
    account.save()
    with pytest.raises(ToolError) as raised:
        read(own, own.turn(within=own.conversation(kept_apart=closed == "reader kept apart")), "diary")
    assert "diary" not in str(raised.value)


def test_erasing_the_file_empties_the_stored_result(own, account):
    source = attach(own, "diary.txt", "Dear diary")
    step = own.call(own.turn(), "read_attachment", name="diary.txt")
    assert "Dear diary" in own.text(step)
    log.erase_turn(account, source.request_id)
    assert "diary" not in own.text(step)


def test_a_photo_is_shown_again_until_it_is_erased_and_only_to_a_model_that_sees(own, account):
    source, turn = attach(own, "cat.jpg", sideways_photo("JPEG")), own.turn()
    step = own.call(turn, "read_attachment", name="cat.jpg")
    assert [image.content_type for image in references.pictures(turn, step.references)] == ["image/jpeg"]
    with pytest.raises(ToolError, match="cannot see"):
        READ_ATTACHMENT.run(own.context(turn, most_pictures=0), {"name": "cat.jpg"})
    log.erase_turn(account, source.request_id)
    assert references.pictures(turn, step.references) == []


def test_an_unreadable_file_is_explained(own):
    turn = attach(own, "secret.txt", "x", reading="unreadable", problem="locked")
    with pytest.raises(ToolError, match="needs a password"):
        read(own, turn, "secret.txt")
