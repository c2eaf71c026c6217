"""All that an export holds comes in or is reported, and importing again corrects an earlier misreading."""

import json
from itertools import permutations

import pytest

from conversations import log
from conversations.archive.report import Report
from conversations.archive.sources import chatgpt as chatgpt_source
from conversations.archive.sources import claude as claude_source
from conversations.archive.sources import documents
from pippa.errors import Refusal
from tests.support.exports import (
    chatgpt,
    claude,
    id_of,
    jsonl,
    log_records,
    open_webui,
    picture,
    said,
    zipped,
)
from tests.support.in_process import ask
from tests.support.log_contents import all_exchanges, attached_files, exchanges_of, turns, visible

pytestmark = pytest.mark.any_database

PAIRS = [("q1", "a1"), ("q2", "a2")]
EMAIL = 'Here:\n\n:::writing{variant="email" id="1" subject="Rent"}\nDear Kim,\n:::\n\nSend it.'


def listed(report):
    return [name for note in report.notes for name in note.names]


def files_by_turn(account):
    return [attached_files(turn) for turn in turns(visible(account)[0])]


def timed(minutes, order=range(4), name="Chat"):
    chat = claude(name, "q1", "a1", "q2", "a2")
    for message, minute in zip(chat["chat_messages"], minutes, strict=True):
        message["created_at"] = minute and f"2024-05-08T13:0{minute}:00Z"
    return chat | {"chat_messages": [chat["chat_messages"][place] for place in order]}


def output(text, *before):
    return {"content": "", "output": [*before, {"type": "message", "content": [{"text": text}]}]}


def tool(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def canvas(call, **arguments):
    return said("assistant", json.dumps(arguments), recipient=f"canmore.{call}_textdoc")


def canvas_edit(pattern, replacement):
    return canvas("update", updates=[{"pattern": pattern, "replacement": replacement}])


def test_claudes_messages_are_paired_by_time_however_they_are_listed(run_import, account):
    run_import([timed([1, 1, 2, 2], order, str(order)) for order in permutations(range(4))])

    assert [exchanges_of(each) for each in visible(account)] == [PAIRS] * 24


@pytest.mark.parametrize(
    "minutes", [[1, 1, 1, 1], [1, 2, 2, 3], [2, 1, 4, 3], [None] * 4, [1, None, 2, None]]
)
def test_claudes_messages_in_order_stay_so_when_times_tie_or_are_missing(run_import, account, minutes):
    run_import([timed(minutes)])

    assert all_exchanges(account) == [("Chat", PAIRS)]


def test_claudes_answer_goes_to_the_question_of_its_time_and_not_to_an_unanswered_one(run_import, account):
    run_import([timed([1, 1, 2, 2], [0, 3, 2])])

    assert all_exchanges(account) == [("Chat", [("q1", ""), ("q2", "a2")])]


def test_mismatched_pairs_come_in_again_once_and_without_what_was_erased(run_import, account, monkeypatch):
    export = [timed([1, 1, 2, 2], [0, 3, 2, 1])]
    with monkeypatch.context() as earlier:
        earlier.setattr(claude_source, "_by_time", lambda messages: range(len(messages)))
        run_import(export)
    assert all_exchanges(account) == [("Chat", [("q1", "a2"), ("q2", "a1")])]
    assert run_import(export).names == {"reordered": ["Chat"]}
    assert (run_import(export).unchanged, exchanges_of(visible(account)[1])) == (1, PAIRS)

    export = [timed([1, 1, 2, 2], [1, 0, 3, 2], "Flipped")]
    with monkeypatch.context() as earlier:
        earlier.setattr(claude_source, "_by_time", lambda messages: range(len(messages)))
        run_import(export)
    log.erase_turn(account, turns(visible(account)[-1])[0].request_id)
    run_import(export)

    assert exchanges_of(visible(account)[-1]) == [("q1", ""), ("q2", "a2")]


def test_a_role_is_read_whatever_its_case(run_import, account):
    run_import([claude("Claude", {"sender": "Human ", "text": "q"}, "a")])
    run_import([open_webui("Open WebUI", {"role": "USER", "content": "q"}, "a")])
    run_import([chatgpt("ChatGPT", said("User", "q"), "a")])

    assert [exchanges_of(each) for each in visible(account)] == [[("q", "a")]] * 3


def test_open_webui_output_items_give_the_answer_and_the_reasoning(run_import, account):
    thought = {"type": "reasoning", "content": [{"type": "output_text", "text": "France."}]}
    both = output("As first written.") | {"content": "As edited."}

    report = run_import(
        [
            open_webui(
                "Chat", "q", output("Paris.", thought, {"type": "function_call", "name": "maps"}), "r", both
            )
        ]
    )

    assert all_exchanges(account) == [("Chat", [("q", "Paris."), ("r", "As edited.")])]
    assert turns(visible(account)[0])[0].reply.reasoning == "France."
    assert listed(report) == ["maps: 1"]


def test_lost_answers_are_filled_in_though_the_conversation_has_gone_on_here(run_import, account, scripted):
    run_import([open_webui("Chat", "q1", "", "q2", "")])
    later = ask(visible(account)[0], "And now?")
    export = [open_webui("Chat", "q1", output("a1"), "q2", output("a2"))]

    assert (run_import(export).extended, run_import(export).unchanged) == (1, 1)
    assert all_exchanges(account) == [("Chat", [*PAIRS, ("And now?", later.answer)])]


@pytest.mark.parametrize(
    ("empty", "answered", "warns"), [(2, 0, True), (3, 9, True), (1, 1, False), (3, 40, False)]
)
@pytest.mark.parametrize("product", [chatgpt, claude, open_webui, log_records])
def test_many_empty_answers_are_warned_of(run_import, product, empty, answered, warns):
    pairs = [(f"q{number}", "a" * (number >= empty)) for number in range(empty + answered)]
    sides = [side for pair in pairs for side in pair]

    report = run_import(
        jsonl(log_records("Chat", *pairs)) if product is log_records else [product("Chat", *sides)]
    )

    assert [note.count for note in report.notes if note.warning] == [empty] * warns


def test_claudes_files_and_artifacts_are_attached_as_each_answer_left_them(run_import, account):
    first = [
        tool("create_file", path="/mnt/outputs/plan.md", file_text="Go on Monday."),
        tool("str_replace", path="/mnt/outputs/plan.md", old_str="Monday", new_str="Friday"),
        tool("artifacts", command="create", id="x", title="Letter", content="Dear Kim"),
    ]
    second = [tool("artifacts", command="update", id="x", old_str="Kim", new_str="Lee")]
    third = '<antThinking>Easy.</antThinking>\nSee:\n<antArtifact title="Poem">\nRoses</antArtifact>'

    run_import([claude("Chat", "q", {"content": first}, "r", {"content": second}, "s", third)])

    assert files_by_turn(account) == [
        [("plan.md", b"Go on Friday."), ("Letter.txt", b"Dear Kim")],
        [("Letter.txt", b"Dear Lee")],
        [("Poem.txt", b"Roses")],
    ]
    assert exchanges_of(visible(account)[0])[2] == ("s", "See:")


def test_a_file_that_was_dropped_joins_those_that_came_in(run_import, account):
    artifact = tool("artifacts", title="Letter", content="Dear Kim")
    run_import([claude("Chat", "q", {"content": [artifact]}, "r", "", "s", "a")])
    plan = tool("create_file", path="plan.md", file_text="Go.")

    run_import([claude("Chat", "q", {"content": [plan, artifact]}, "r", {"content": [plan]}, "s", "a")])

    assert len(visible(account)) == 1
    assert files_by_turn(account) == [
        [("Letter.txt", b"Dear Kim"), ("plan.md", b"Go.")],
        [("plan.md", b"Go.")],
        [],
    ]


def test_chatgpts_canvas_is_attached_and_an_edit_that_cannot_be_applied_keeps_its_words(run_import, account):
    calls = [
        canvas("create", name="Letter", type="document", content="One.\nTwo."),
        canvas_edit(".*", "Bins.\nMonday."),
        canvas_edit(r"Monday\.", "Friday."),
        canvas_edit("(a+)+$", "Yours"),
    ]

    report = run_import([chatgpt("Chat", *(each for call in calls for each in (said("user", "q"), call)))])

    assert files_by_turn(account) == [
        [("Letter.md", b"One.\nTwo.")],
        [("Letter.md", b"Bins.\nMonday.")],
        [("Letter.md", b"Bins.\nFriday.")],
        [("Letter.md (edit).txt", b"Yours")],
    ]
    assert (report.counts, listed(report)) == ({"edits": 1}, ["Letter.md: 1"])


def test_edits_cannot_swell_a_document_without_bound(run_import, monkeypatch):
    monkeypatch.setattr(documents, "EDITED_CHARACTERS", 1000)
    doubling = [{"pattern": "a", "replacement": "aa", "multiple": True}] * 20

    report = run_import(
        [chatgpt("Chat", "q", canvas("create", content="a"), canvas("update", updates=doubling))]
    )

    assert report.counts == {"edits": 12}


def test_a_writing_block_is_unwrapped_even_where_it_came_in_raw(run_import, account, monkeypatch):
    export = [chatgpt("Chat", "q", EMAIL, EMAIL, ":::writing{id=2}\nCut sho")]
    with monkeypatch.context() as earlier:
        earlier.setattr(chatgpt_source, "_unwrapped", lambda block: block[0])
        run_import(export)

    run_import(export)

    assert all_exchanges(account) == [
        ("Chat", [("q", "Here:\n\n**Rent**\n\nDear Kim,\n\nSend it."), (EMAIL, "Cut sho")])
    ]


def test_code_that_shows_a_writing_block_stays_as_it_is(run_import, account):
    shown = "Use `:::writing{id=1}`:\n```\n:::writing{id=1}\nHi\n:::\n```"

    run_import([chatgpt("Chat", "q", shown, "r", ":::writing{id=2}\n```\ngo()\n```\n:::")])

    assert all_exchanges(account) == [("Chat", [("q", shown), ("r", "```\ngo()\n```")])]


def test_the_report_names_all_that_no_reader_took_each_time(run_import):
    chat = chatgpt(
        "Chat",
        said("user", content={"content_type": "user_editable_context", "user_instructions": "Be brief"}),
        said(
            "user",
            {"content_type": "image_asset_pointer", "asset_pointer": "x://file-A"},
            {"content_type": "scent"},
        ),
        said("assistant", "search()", recipient="web"),
        said("assistant", "a"),
        voice="cove",
        update_time=1,
    )
    beside = {"file-B.png": picture(), "projects/1.json": {"name": "Home"}, "memories.json": [{"a": 1}]}
    export = zipped({"conversations.json": [chat], "file-A.png": picture(), "empty.json": [], **beside})

    for _ in range(2):
        assert listed(Report.load(json.loads(json.dumps(run_import(export).dump())))) == [
            *("memories.json", "projects/1.json", "file-B.png"),
            *("web: 1", "scent: 1", "voice: 1"),
        ]


def test_a_file_that_no_turn_of_a_log_names_is_reported(run_import):
    stray = f"files/{id_of('stray')}.txt"

    assert listed(run_import(zipped({"log.jsonl": jsonl(log_records("Trip", *PAIRS)), stray: b"x"}))) == [
        stray
    ]


def test_a_zip_without_conversations_says_what_it_holds(run_import):
    with pytest.raises(Refusal, match=r"no conversations, only users\.json"):
        run_import(zipped({"users.json": [{"full_name": "Mina"}]}))


def test_a_download_cut_inside_a_letter_is_not_blamed_on_its_encoding(run_import, account):
    whole = json.dumps([chatgpt("First", "q", "a"), chatgpt("둘", "q")], ensure_ascii=False).encode()

    with pytest.raises(Refusal, match="cut short"):
        run_import(whole[: whole.index("둘".encode()) + 1], "conversations.json")

    assert all_exchanges(account) == [("First", [("q", "a")])]
