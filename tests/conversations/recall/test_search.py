import html
import re
import uuid
from datetime import timedelta
from itertools import chain

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations import log
from conversations.models import Reply
from conversations.recall.index import indexer, keys, passages
from conversations.recall.languages import words
from conversations.recall.models import Passage, Terms
from conversations.recall.search.query import SearchQuery, Text
from conversations.recall.search.snippets import Snippet
from tests.support.in_process import do_background_work, fill, submit
from tests.support.memory import filler_turns, search_results, upload_document

pytestmark = pytest.mark.slow


def marked(result):
    return re.findall("<mark>(.*?)</mark>", result["snippet_html"])


def test_a_turn_is_found_as_soon_as_it_is_stored(conversation, api):
    turn = submit(conversation, "The heron came back.")
    [result] = search_results(api, "herons")
    assert result["conversation_id"] == str(conversation.public_id)
    assert (result["request_id"], result["seq"], result["snippet"]) == (str(turn.request_id), 1, turn.text)


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        (
            "제주도에서 카드결제를 Django로 했다",
            {"제주": "제주", "결제": "결제", "결제를": "결제를", "결제는": "결제", "django": "Django"},
        ),
        ("새 차를 샀어", {"차": "차", "차는": "차"}),
        ("東京でラーメンを食べた猫", {"東京": "東京", "ラーメン": "ラーメン", "猫": "猫"}),
        (
            "Running to the Cafe\u0301 on Straße",
            {"runs": "Running", "café": "Cafe\u0301", "strasse": "Straße"},
        ),
        ("The lockers of ＡＣＭＥ 😀", {"lock": "lockers", "acme": "ＡＣＭＥ", "😀": "😀", "of": "of"}),
    ],
)
def test_a_word_is_found_and_marked_in_any_form(conversation, api, text, marks):
    fill(conversation, [("Something else", text)])
    assert {query: marked(*search_results(api, query)) for query in marks} == {
        query: [mark] for query, mark in marks.items()
    }


def test_every_word_must_be_there(conversation, api):
    fill(conversation, [("A particular red internal door. 사람이 많다. 서울 울산", None)])
    assert [
        search_results(api, query) for query in ("red window", "internet", "party", "사과", "서울산")
    ] == [[]] * 5


def test_the_phrase_comes_first_and_then_the_newest_with_one_result_a_turn(conversation, api):
    fill(
        conversation,
        [("A red door", "A red door it is"), ("The door is red", None), ("Red, that door", None)],
    )
    assert [result["seq"] for result in search_results(api, "red door")] == [1, 3, 2]
    assert [result["seq"] for result in search_results(api, "door", limit=2)] == [3, 2]


def seqs(results):
    return [result["seq"] for result in results]


def pages(api, query, **parameters):
    page = {"next": ""}
    while page["next"] is not None:
        page = api.get("/api/search", {"q": query, "cursor": page["next"], **parameters}).json()
        yield page["results"]


def fork(source, before_seq):
    return log.fork_conversation(
        source.account, uuid.uuid4(), source_id=source.public_id, before_seq=before_seq, origin_surface="api"
    )[0]


def test_a_title_is_found_once_and_only_by_its_owner(new_conversation, other_account, api):
    new_conversation("Mortgage", account=other_account)
    deleted, named, empty = (
        new_conversation(title) for title in ("Mortgage", "Our mortgages", "주택 Mortgage")
    )
    log.delete_conversation(deleted.account, deleted.public_id)
    erased, first, _ = fill(named, [("Hello", "Hi"), ("What rate?", "Four percent"), ("Thanks", None)])
    log.erase_turn(named.account, erased.request_id)
    results = search_results(api, "mortgage")
    assert [(each["request_id"], each["in_title"], marked(each)) for each in results] == [
        (str(first.request_id), True, ["mortgages"]),
        (None, True, ["Mortgage"]),
    ]
    assert search_results(api, "mor") == []
    assert len(search_results(api, "mortg", conversation=empty.public_id)) == 1

    fill(named, [("About that mortgage", None)])
    assert seqs(search_results(api, "mortgage", conversation=named.public_id)) == [4]


def test_the_words_may_be_anywhere_in_one_turn(conversation, api):
    long = "A ferry. " + "Routine. " * 500 + "To Mokpo."
    fill(conversation, [("Which ferry?", "From Mokpo."), ("A ferry", None), ("Mokpo", None), (long, None)])
    results = search_results(api, "ferry Mokpo")
    assert [(each["seq"], marked(each)) for each in results] == [(seq, ["ferry", "Mokpo"]) for seq in (4, 1)]


def test_what_was_said_today_comes_before_any_number_of_imported_turns(new_conversation, api):
    today, imported = new_conversation(), new_conversation()
    fill(today, [("A heron today", None)])
    fill(imported, [("A heron", None)] * 1100)
    Passage.objects.filter(turn__conversation=imported).update(said_at=timezone.now() - timedelta(days=400))
    assert [each["snippet"] for each in search_results(api, "heron", limit=2)] == ["A heron today", "A heron"]


def test_an_old_match_is_not_hidden_by_newer_near_misses(conversation, api):
    near_miss = ("The company door is red, with red doors behind a hundred door mats", None)
    fill(conversation, [("My computer is by the red door", None), *[near_miss] * 250])
    assert seqs(search_results(api, "compu")) == [1]
    assert seqs(search_results(api, "red door", limit=2)) == [1, 251]


@pytest.mark.parametrize(
    ("one", "other"), [("allergy", "allergic"), ("pregnant", "pregnancy"), ("economy", "economical")]
)
def test_a_related_word_is_found_after_the_word_itself(conversation, api, one, other):
    fill(conversation, [(f"I bought {one}", None), (f"I bought {other}", None)])
    assert [marked(each) for each in search_results(api, one)] == [[one], [other]]
    assert seqs(search_results(api, f"buy {other}")) == [2, 1]


def test_a_turn_that_forks_copied_is_one_result_on_any_page(new_conversation, api):
    original = new_conversation("Heron")
    fill(original, [("A heron", "Yes"), ("A heron", "Yes"), ("Herons", "Yes")])
    fork(fork(original, 4), 3)
    assert [seqs(page) for page in pages(api, "heron", limit=1)] == [[3], [2], [1]]
    log.delete_conversation(original.account, original.public_id)
    assert seqs(search_results(api, "heron")) == [3, 2, 1]


def test_pages_give_every_match_once_while_turns_come_and_go(conversation, api):
    turns = fill(
        conversation, [("A red door", None), ("The door is red", None), ("A red doorway", None)] * 100
    )
    paging = pages(api, "red door", limit=70)
    first = next(paging)
    fill(conversation, [("A red door", None)] * 3)
    log.erase_turn(conversation.account, turns[first[-1]["seq"] - 1].request_id)
    assert seqs(chain(first, *paging)) == [seq for last in (298, 299, 300) for seq in range(last, 0, -3)]


@pytest.mark.parametrize("cursor", ["x", "1_2", "1_2_3_4", "1_2_" + "9" * 5000])
def test_a_cursor_from_elsewhere_is_refused(api, cursor):
    assert api.get("/api/search", {"q": "heron", "cursor": cursor}).json()["error"]["code"] == "invalid"


def test_search_covers_all_of_ones_own_conversations_and_nobody_elses(new_conversation, other_account, api):
    mine = [new_conversation("One"), new_conversation("Two")]
    theirs = new_conversation(account=other_account)
    for conversation in (*mine, theirs):
        fill(conversation, [("A heron", None)])
    assert [result["title"] for result in search_results(api, "heron")] == ["Two", "One"]
    assert [result["title"] for result in search_results(api, "heron", conversation=mine[0].public_id)] == [
        "One"
    ]
    assert api.get("/api/search", {"q": "heron", "conversation": theirs.public_id}).status_code == 404


def test_whatever_is_typed_is_data(conversation, api):
    fill(conversation, [("cats <script>alert(1)</script> near dogs", None)])
    for query in (
        '"cats',
        "cats*",
        "(cats) AND",
        "NEAR(cats dogs)",
        "cats & !dogs",
        "^cats:",
        "cats\0",
        "-cats'",
    ):
        [result] = search_results(api, query)
        assert "&lt;script&gt;" in result["snippet_html"]
    for query in ("", " ", '"', "*", "%", "\\", "cats OR birds", "u1", "v1", "terms:cats"):
        assert search_results(api, query) == []


def test_a_search_past_the_limit_is_refused(api):
    assert api.get("/api/search", {"q": "a" * 501}).json()["error"]["code"] == "invalid"


def test_a_document_is_found_by_name_and_by_its_words_once_it_is_read(conversation, scripted, api):
    text = "Routine. " * 500 + "The deposit is 950 euros. " + "Routine. " * 500
    submit(conversation, "Read this", attachments=[upload_document(conversation.account, "lease.txt", text)])
    assert len(search_results(api, "lease")) == 1
    do_background_work()
    [result] = search_results(api, "deposit")
    assert "The deposit is 950 euros." in result["snippet"]
    assert len(result["snippet"]) < 250


def test_files_with_more_pieces_than_keys_are_indexed_to_their_ends(conversation, scripted, api, monkeypatch):
    monkeypatch.setattr(keys, "MOST_PIECES", 32)
    texts = {f"{number}.csv": "1234567,89\n" * 200 + f"last{number}" for number in range(10)}
    files = [upload_document(conversation.account, name, text) for name, text in texts.items()]
    monkeypatch.setattr(
        "conversations.attachments.extract_job._extract",
        lambda file: {"reading": "document", "text": texts[file.name]},
    )
    submit(conversation, "Read these", attachments=files)
    do_background_work()
    assert all(seqs(search_results(api, f"last{number}")) == [1] for number in range(10))
    held = Passage.objects.exclude(file_name="").order_by("pk")
    assert "".join(passage.text for passage in held) == "".join(texts.values())
    assert max(keys.piece(passage.pk) for passage in held) < 31


def test_an_upgrade_indexes_what_the_first_release_left_out(conversation, api):
    broken_off, long = fill(conversation, [("Tell me", None), ("A heron", "Yes")])
    Reply.objects.filter(turn=broken_off).update(text="The heron is")
    long.passages.all().delete()
    last_key = keys.of_turn(conversation.pk, long.seq) + keys.MOST_PIECES - 1
    long.passages.create(pk=last_key, said_at=long.created_at, text="Cut short")
    assert search_results(api, "heron") == []
    indexer.catch_up()
    assert seqs(search_results(api, "heron")) == [2, 1]


@pytest.mark.parametrize("lost", [Passage, Terms])
def test_dropping_the_index_loses_nothing(conversation, api, lost):
    fill(conversation, filler_turns(510))
    before = search_results(api, "topic505x")
    lost.objects.all().delete()
    assert (search_results(api, "topic505x"), indexer.missing()) == ([], 510)
    assert indexer.rebuild() == 510
    assert (search_results(api, "topic505x"), indexer.missing()) == (before, 0)


SCRIPTS = st.text(st.sampled_from("aZ9é\u0301ßİﬁ가를\u1100猫はｶﾞกि😀<&'. \n"), max_size=60)


@pytest.mark.any_database
@settings(max_examples=200)
@given(SCRIPTS | st.text(max_size=60))
def test_any_text_is_indexed_under_every_term_that_a_search_for_it_asks_for(text):
    held = words.fingerprints(text).split()
    for condition in chain.from_iterable(SearchQuery(text).tiers()):
        assert condition.is_met_by(Text(text))
        assert set(map(words.fingerprint, chain.from_iterable(condition.lookups))) <= set(held)


@pytest.mark.any_database
@settings(max_examples=100)
@given(SCRIPTS, st.integers(1, 60))
def test_cutting_and_marking_never_change_the_text(text, times):
    assert "".join(passages.cut(text * times)) == text * times
    if spans := SearchQuery(text).spans(text):
        snippet = Snippet.around(text, spans)
        assert html.unescape(re.sub("</?mark>", "", snippet.html)).split() == text.split()
