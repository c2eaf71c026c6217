import uuid

import pytest
from django.db import connection

from conversations import log
from conversations.recall.languages import words
from conversations.recall.models import Passage, Terms
from tests.support.in_process import ask, do_background_work, fill
from tests.support.memory import add_old_turns, filler_turns, recalled, search_results, upload_document
from tests.support.stored_text import every_row

pytestmark = [pytest.mark.usefixtures("small_window"), pytest.mark.slow]

SECRET = "xylophonequartz"


def test_no_summary_index_row_title_or_later_prompt_keeps_an_erased_turns_words(
    conversation, account, scripted, settings, api
):
    settings.PIPPA_EMBEDDINGS = "openai:embedder"
    scripted.respond_summary = lambda call: f"About {SECRET}" if SECRET in call.question else "Other things"
    scripted.queue(f"I have {SECRET}.")
    told = ask(
        conversation, f"My password is {SECRET}", attachments=[upload_document(account, "key.txt", SECRET)]
    )
    fill(conversation, filler_turns(60))
    asked = ask(conversation, "What is my password?")
    do_background_work()
    fork, _ = log.fork_conversation(
        account, uuid.uuid4(), source_id=conversation.public_id, before_seq=62, origin_surface="api"
    )
    conversation.refresh_from_db()
    assert SECRET in conversation.title
    assert conversation.summaries.filter(text__contains=SECRET).exists()
    assert SECRET in api.get(f"/api/turns/{asked.request_id}/context").text

    assert api.delete(f"/api/turns/{told.request_id}").status_code == 204

    rows = every_row()
    assert SECRET not in rows
    assert words.fingerprint(words.stem(SECRET)) not in rows
    assert SECRET not in api.get(f"/api/turns/{asked.request_id}/context").text
    assert search_results(api, SECRET) == []
    scripted.calls.clear()
    scripted.summary_calls.clear()
    for each in (conversation, fork):
        ask(each, "What is my password?")
    do_background_work()
    assert not any(SECRET in call.prompt for call in scripted.calls + scripted.summary_calls)


@pytest.mark.any_database
@pytest.mark.django_db(transaction=True)
def test_the_full_text_index_keeps_no_term_of_an_erased_turn(conversation):
    def segments():
        with connection.cursor() as cursor:
            return b"".join(block for (block,) in cursor.execute("SELECT block FROM recall_terms_data"))

    # A term is stored without the beginning that it shares with the one before it.
    term = words.fingerprint(words.stem(SECRET))[2:].encode()
    told, _ = fill(conversation, [(SECRET, None), ("Something else", None)])
    assert term in segments()
    log.erase_turn(conversation.account, told.request_id)
    do_background_work()
    assert term not in segments()


def test_a_deleted_conversation_leaves_nothing_in_the_index(conversation, api):
    fill(conversation, [(SECRET, "Noted."), *filler_turns(520)])
    log.delete_conversation(conversation.account, conversation.public_id)
    assert search_results(api, SECRET) == []
    do_background_work()
    assert (Passage.objects.count(), Terms.objects.count()) == (0, 0)


def test_a_displaced_answer_is_neither_found_nor_recalled(conversation, scripted, api):
    add_old_turns(conversation)
    scripted.queue("Try Porto.", "Try Ghent.")
    turn = ask(conversation, "Which city?")
    log.retry_turn(conversation.account, turn.request_id, 1)
    ask(conversation, "Thanks")
    add_old_turns(conversation)
    assert (len(search_results(api, "Porto")), len(search_results(api, "Ghent"))) == (0, 1)
    assert "Porto" not in recalled(conversation, "Porto or Ghent?")
