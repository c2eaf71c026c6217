"""What is particular to LibreChat's and SillyTavern's exports."""

import json
from datetime import UTC, datetime

import pytest

from conversations.archive.sources import decoding
from tests.conversations.archive.reading import attempts, paths, rows
from tests.support.exports import libre_chat, silly_tavern, tree, zipped
from tests.support.in_process import ask
from tests.support.log_contents import all_exchanges, attached_files, turns, visible

pytestmark = pytest.mark.any_database


def test_libre_chat_nested_reads_as_its_flat_form_does(run_import, account):
    flat = tree(libre_chat, "Chat", "q1 a1 q2 a2", "q1 a1 q2b a2b")
    messages = {each["messageId"]: each | {"children": []} for each in flat["messages"]}
    for message in list(messages.values())[1:]:
        messages[message["parentMessageId"]]["children"].append(message)

    run_import({"conversationId": flat["conversationId"], "messagesTree": [messages["q1"]]})

    assert paths(account) == ["*q1 a1 q2b a2b", "q1 a1 q2 a2"]
    assert run_import(flat).summary[0] == "Nothing new"


def test_libre_chat_nested_deeper_than_json_can_parse_comes_in_whole(run_import, account):
    messages = libre_chat("Long", *(f"{{{number}]" for number in range(520)))["messages"]
    nested = "".join(json.dumps(each)[:-1] + ', "children": [' for each in messages) + "]}" * len(messages)

    run_import(f'{{"conversationId": "c", "title": "Long", "messagesTree": [{nested}]}}'.encode())

    [talk] = rows(account)
    assert (len(talk), talk[-1]) == (260, ("{518]", "{519]"))


def test_libre_chat_parts_files_and_errors(run_import, account):
    files = [{"filename": "lease.pdf", "text": "Rent is 900."}, {"filename": "door.png", "width": 8}]
    parts = [{"type": "think", "think": "Look."}, None, {"type": "tool_call", "tool_call": {}}]
    parts += [
        {"type": "text", "text": "900"},
        {"type": "text", "text": {"value": "a month"}},
        {"type": "hum"},
    ]
    answer = {"text": "", "content": parts, "model": "gpt-5", "tokenCount": 4}

    report = run_import(
        libre_chat("Lease", {"text": "Rent?", "files": files}, answer, "And?", {"text": "429", "error": True})
    )

    first = turns(visible(account)[0])[0]
    assert rows(account) == [[("Rent?", "900\n\na month"), ("And?", "")]]
    assert (first.reply.reasoning, first.reply.model) == ("Look.", "gpt-5")
    assert attached_files(first) == [("lease.pdf.txt", b"Rent is 900.")]
    assert report.kinds == {"machinery": {"tool_call": 1, "error": 1}, "unknown_parts": {"hum": 1}}
    assert report.names["missing"] == ["door.png (Lease)"]


def swiped(*texts, shown, **fields):
    return {"mes": texts[shown], "swipes": texts, "swipe_id": shown, **fields}


def test_silly_taverns_character_speaks_first_and_swipes_are_attempts(run_import, account, scripted):
    details = [{"extra": {"model": "mistral"}}, None]
    chat = silly_tavern(
        "Sera",
        swiped("Hi.", "Hail!", shown=1),
        "Who?",
        swiped("Me.", "Us.", "Nobody.", shown=1, mes="Us, edited.", swipe_info=details),
    )

    report = run_import(chat, "Sera - 2025-06-03@16h04m00s.jsonl")

    [conversation] = visible(account)
    assert all_exchanges(account) == [("Sera", [("", "Hail!"), ("Who?", "Us, edited.")])]
    assert attempts(conversation) == [["Hi.", "Hail!"], ["Me.", "Us, edited.", "Nobody."]]
    assert turns(conversation)[1].replies.get(attempt=1).model == "mistral"
    assert (report.sources, report.attempts, report.notes) == (["SillyTavern"], 3, [])
    assert ask(conversation, "And now?").status == "answered"


def test_silly_tavern_goes_on_from_another_swipe_in_the_same_conversation(run_import, account):
    run_import(silly_tavern("Sera", swiped("Hi.", "Hail!", shown=1)))

    report = run_import(
        silly_tavern("Sera", swiped("Hi.", "Hail!", "Yo.", shown=0, send_date=1), "Who?", "Me.")
    )

    assert all_exchanges(account) == [("Sera", [("", "Hi."), ("Who?", "Me.")])]
    assert (report.turns, report.attempts) == (1, 1)


@pytest.mark.parametrize(
    "written",
    [
        1748934300000,
        "2025-06-03T07:05:00.000Z",
        "June 3, 2025 4:05pm",
        "June 3, 2025 4:05 PM",
        "2025-6-3 @16h 05m 00s 12ms",
    ],
)
def test_silly_taverns_dates_are_read_in_the_persons_zone(run_import, account, written):
    account.time_zone = "Asia/Seoul"

    run_import(silly_tavern("Sera", {"mes": "Hi.", "send_date": written}))

    assert account.turns.get().created_at == datetime(2025, 6, 3, 7, 5, tzinfo=UTC)


def test_silly_tavern_keeps_other_speakers_and_hidden_messages_and_names_the_rest(run_import, account):
    hidden, notice = {"mes": "Psst", "is_system": True}, {"mes": "Help", "is_system": True, "name": "System"}
    chat = silly_tavern("Sera", "Hi.", hidden, notice, {"mes": "Boo.", "name": "Tom", "is_user": False})

    report = run_import(chat + b'\n{"name": "Sera", "mes": "cut sh', "group.jsonl")

    assert rows(account) == [[("", "Hi."), ("Psst", "**Tom:** Boo.")]]
    assert report.kinds == {"machinery": {"System": 1}, "broken_lines": {"group.jsonl:6": 1}}


def test_a_zip_of_silly_taverns_chats_repeats_cleanly_with_old_and_new_headers(run_import, account):
    newer = {"character_name": "unused", "create_date": None, "chat_metadata": {"integrity": "7f"}}
    chats = {
        "chats/Sera/1.jsonl": silly_tavern("Sera", "Hi.", "One"),
        "chats/Sera/2.jsonl": silly_tavern("Sera", "Hi.", "Two", **newer),
    }

    reports = [run_import(zipped(chats)) for _ in range(2)]

    assert [(each.new, each.unchanged, each.counts) for each in reports] == [(2, 0, {}), (0, 2, {})]
    assert [title for title, _ in all_exchanges(account)] == ["Sera", "Sera"]


def test_nesting_past_the_limit_costs_only_its_conversation(run_import, monkeypatch):
    monkeypatch.setattr(decoding, "MOST_NESTED_BRACKETS", 2000)
    depth = 100_000  # From Python 3.14, only the size of the stack limits `json`.
    deep = '{"conversationId": "c", "messagesTree": [' + '{"children": [' * depth + "]}" * (depth + 1)

    report = run_import(f"[{deep}, {json.dumps(libre_chat('Chat', 'q', 'a'))}]".encode())

    assert (report.new, report.counts) == (1, {"broken": 1})
