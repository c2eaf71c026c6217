import unicodedata
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from conversations import log
from conversations.llm import tokens
from conversations.recall.index import indexer
from tests.support.in_process import ask, do_background_work, fill
from tests.support.memory import add_old_turns, filler_turns, parts, preview, recalled, upload_document

pytestmark = [pytest.mark.usefixtures("small_window"), pytest.mark.slow]

TOLD_AND_ASKED = [
    ("We were hiking near the glaciers.", "Which glacier did I hike to?"),
    ("I bought it at the flea market.", "Where did I buy it?"),
    ("I am allergic to peanuts.", "What was my allergy?"),
    ("Meet Zoë at the CAFÉ.", "who is zoe"),
    (unicodedata.normalize("NFD", "Réservé à Besançon."), "Besançon?"),
    ("Will has the spare key.", "What did I say about Will?"),
    ("Моя собака любит сыр.", "Что давать собаке?"),
    ("제주도에서 카드결제를 Django로 했다", "결제는 어떻게 했더라?"),
    ("우리 차는 파란색이야.", "차가 뭐였지?"),
    ("고양이가 생선을 훔쳤어.", "내 고양이 기억나?"),
    (unicodedata.normalize("NFD", "서울에서 만나자."), "서울 어디였지?"),
    ("うちの猫はタマという名前です。", "猫について教えて"),
    ("ロッカーの暗証番号は四四七一です。", "ﾛｯｶｰは何番？"),
    ("我的护照在抽屉里。", "护照放哪儿了？"),
]


def test_what_was_said_once_is_recalled_from_other_words_in_any_language(conversation):
    fill(conversation, [each for told, _ in TOLD_AND_ASKED for each in [*filler_turns(5), (told, "Noted.")]])
    fill(conversation, filler_turns(40))
    missed = [asked for told, asked in TOLD_AND_ASKED if told not in recalled(conversation, asked)]
    assert missed == []


def test_what_the_summaries_lost_reaches_the_model_word_for_word_with_its_date(conversation, scripted):
    [told] = add_old_turns(conversation, ("My locker code is 4471.", "I will keep it safe."))
    ask(conversation, "Hello")
    do_background_work()
    turn = ask(conversation, "What opens my locker?")
    assert f"[{told.created_at:%A %Y-%m-%d}]\n" in scripted.calls[-1].question
    assert "User: My locker code is 4471.\nPippa: I will keep it safe.\n" in scripted.calls[-1].question
    assert {("recalled", 3, 3)} < set(parts(turn))
    assert {"summary", "verbatim"} < {kind for kind, _, _ in parts(turn)}


def test_the_preview_is_the_prompt_that_the_model_gets(conversation, scripted, api):
    add_old_turns(conversation, ("My locker code is 4471.", "Noted."))
    question = "A long story about the locker, and a novelty?"
    shown = api.post(f"/api/conversations/{conversation.public_id}/context", {"text": question}).json()
    turn = ask(conversation, question)
    assert shown["messages"][:-1] == scripted.calls[-1].messages[:-1]
    assert shown["parts"] == api.get(f"/api/turns/{turn.request_id}/context").json()["parts"]


@pytest.mark.parametrize(
    ("told", "asked", "follow_ups"),
    [
        (
            "I saw the eclipse in Chile in 2019.",
            "Did I see an eclipse?",
            ["and when was that?", "and where?"],
        ),
        ("2019년에 칠레에서 일식을 봤어.", "내가 일식 본 적 있나?", ["그게 언제였지?"]),
    ],
)
def test_a_follow_up_leans_on_the_turns_before_it(conversation, scripted, told, asked, follow_ups):
    add_old_turns(conversation, (told, "Lovely."))
    ask(conversation, asked)
    for question in follow_ups:
        ask(conversation, question)
        assert told in scripted.calls[-1].question


def test_the_reply_to_a_match_is_recalled_though_it_shares_no_word(conversation):
    add_old_turns(conversation, ("I got a hamster.", "What is the hamster called?"), ("Biscuit.", "Sweet."))
    assert "User: Biscuit." in recalled(conversation, "What did I name the hamster?")


@pytest.mark.parametrize("question", ["What happened on 3 March 2021?", "2021년 3월에 무슨 일 있었지?"])
def test_a_question_that_names_a_date_recalls_what_was_said_then(conversation, question):
    [told] = add_old_turns(conversation, ("The roof leaked.", "Oh no."))
    conversation.turns.update(created_at=datetime(2022, 8, 20, tzinfo=UTC))
    conversation.turns.filter(pk=told.pk).update(created_at=datetime(2021, 3, 4, 12, tzinfo=UTC))
    indexer.rebuild()
    assert "[Thursday 2021-03-04]\nUser: The roof leaked." in recalled(conversation, question)


def test_a_rare_word_is_not_drowned_by_turns_that_share_the_commoner_ones(conversation):
    crowd = [
        (f"Red wooden garden chair {number}.", f"Red wooden garden table {number}.") for number in range(60)
    ]
    add_old_turns(conversation, ("The shed is behind the barn.", "Noted."), *filler_turns(300), *crowd)
    assert "behind the barn" in recalled(conversation, "Where is the red wooden garden shed?")


@pytest.mark.parametrize(("model", "sent"), [("openai:test", True), ("local:a/model", False)])
def test_the_built_in_model_is_spared_faint_matches(conversation, settings, model, sent):
    settings.PIPPA_MODEL = model
    crowd = [(f"The code for day {number}.", "Fine.") for number in range(60)]
    add_old_turns(conversation, ("My locker code is 4471.", "Noted."), *filler_turns(4), *crowd)
    text = recalled(conversation, "What is my locker code?")
    assert ("4471" in text, "The code for day" in text) == (True, sent)


def test_a_question_with_a_subject_of_its_own_does_not_drag_in_the_last_one(conversation):
    otters = "Sea otters swim in cold rivers."
    add_old_turns(conversation, ("My gym locker code is 4471.", "Noted."), *filler_turns(4), (otters, "Yes."))
    for between, question in (([], "My gym locker code?"), ([("Hello", "Hi.")], "My locker code?")):
        fill(conversation, [("Do sea otters swim in cold rivers?", "They do."), *between])
        text = recalled(conversation, question)
        assert ("4471" in text, otters in text) == (True, False)


def test_common_words_find_the_turn_that_has_them_together(conversation):
    apart = [(f"Sam rang {number}.", f"The garden grew {number}.") for number in range(150)]
    add_old_turns(conversation, *apart, ("Sam dug up the garden.", "Well."), *apart, *filler_turns(400))
    assert "Sam dug up the garden." in recalled(conversation, "What about Sam and the garden?")


def test_a_fact_inside_a_very_long_turn_is_recalled_in_its_piece(conversation):
    filler = "Nothing much happens here. " * 2000
    add_old_turns(conversation, (f"{filler}The vault opens with 9182. {filler}", "Read it."))
    assert "The vault opens with 9182." in recalled(conversation, "How does the vault open?")


def test_a_document_larger_than_the_window_is_recalled_in_pieces_now_and_later(conversation, scripted):
    lines = [f"Clause {number} is routine.\n" for number in range(3000)]
    lines[1234] = "The deposit is 950 euros.\n"
    lease = upload_document(conversation.account, "lease.txt", "".join(lines))
    for attachments in ([lease], []):
        ask(conversation, "How large is the deposit?", attachments=attachments)
        assert "The deposit is 950 euros." in scripted.calls[-1].question
        assert "lease.txt" in scripted.calls[-1].question
        fill(conversation, filler_turns(40))


def test_nothing_that_is_in_the_prompt_already_is_recalled(conversation):
    [pinned] = add_old_turns(conversation, ("The locker is blue.", "Noted."))
    log.pin_turn(conversation.account, pinned.request_id, True)
    fill(conversation, [("The locker is tall.", "Noted.")])
    text = "".join(message.text for message in preview(conversation, "The locker?").messages)
    assert (text.count("The locker is blue."), text.count("The locker is tall.")) == (1, 1)


def test_recall_is_capped_in_a_large_window_and_changes_only_the_last_message(conversation, settings):
    settings.PIPPA_CONTEXT_TOKENS = 16_384
    fill(conversation, [(f"Apples {number} " * 40, f"Pears {number} " * 40) for number in range(120)])
    apples, pears = preview(conversation, "Apples?"), preview(conversation, "Pears?")
    assert apples.messages[:-1] == pears.messages[:-1]
    assert 1500 < tokens.estimate(apples.messages[-1].text) < 2550


def test_recall_is_the_first_to_give_way_and_the_list_says_so(conversation):
    add_old_turns(conversation, ("My locker code is 4471.", "Noted."))
    built = preview(conversation, "Locker? " + "On and on. " * 420)
    assert built.yielded[0] == "recall"
    assert "recalled" not in {part.kind for part in built.parts}


def test_a_longer_log_takes_no_more_queries(conversation):
    counts = []
    for _ in range(2):
        add_old_turns(conversation, ("My locker code is 4471.", "Noted."), *filler_turns(300))
        with CaptureQueriesContext(connection) as queries:
            assert "4471" in recalled(conversation, "A long story about my locker?")
        counts.append(len(queries))
    assert counts[1] <= counts[0]
