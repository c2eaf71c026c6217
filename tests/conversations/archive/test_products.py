import base64
import json
from datetime import UTC, datetime

import pytest

from pippa.errors import Refusal
from tests.conversations.archive.reading import rows
from tests.support.exports import MAY_2024, chatgpt, claude, libre_chat, open_webui, picture, said, zipped
from tests.support.in_process import ask, do_background_work
from tests.support.log_contents import all_exchanges, attached_files, exchanges_of, turns, visible

pytestmark = pytest.mark.any_database

EACH = pytest.mark.parametrize("product", [chatgpt, claude, open_webui, libre_chat])
SIDES = {
    chatgpt: lambda person, text: said("user" if person else "assistant", text),
    claude: lambda person, text: {"sender": "human" if person else "assistant", "text": text},
    open_webui: lambda person, text: {"role": "user" if person else "assistant", "content": text},
    libre_chat: lambda person, text: {"isCreatedByUser": person, "text": text},
}


def only_turn(account):
    [conversation] = visible(account)
    [turn] = turns(conversation)
    return turn


@pytest.mark.parametrize(
    ("product", "name"),
    [(chatgpt, "ChatGPT"), (claude, "Claude"), (open_webui, "Open WebUI"), (libre_chat, "LibreChat")],
)
def test_each_product_is_told_by_its_contents_and_keeps_titles_and_dates(run_import, account, product, name):
    report = run_import([product("제주 여행", "Where to?", "Jeju.")], "whatever.txt")

    assert (report.sources, all_exchanges(account)) == ([name], [("제주 여행", [("Where to?", "Jeju.")])])
    [conversation] = visible(account)
    moments = [conversation.created_at, conversation.updated_at, only_turn(account).created_at]
    assert {each.date().isoformat() for each in moments} == {"2024-05-08"}
    assert conversation.origin_surface == "import"


@EACH
def test_two_messages_in_a_row_from_one_side_lose_nothing(run_import, account, scripted, product):
    sides = zip([False, True, True, False, False, True], "abcdef", strict=True)

    run_import([product("Chat", *(SIDES[product](*side) for side in sides))])

    [conversation] = visible(account)
    assert exchanges_of(conversation) == [("", "a"), ("b", ""), ("c", "d\n\ne"), ("f", "")]
    assert ask(conversation, "And now?").status == "answered"


@EACH
def test_a_broken_conversation_is_reported_by_name_and_the_rest_come_in(run_import, account, product):
    misshapen = product("Misshapen", "q", "a") | {"mapping": 7, "chat_messages": 7, "chat": 7, "messages": 7}
    misshapen = {name: misshapen[name] for name in product("", "q")}
    items = [
        json.dumps(each) for each in (product("Good", "q", "a"), misshapen, product("Also good", "q", "a"))
    ]
    unparsable = json.dumps(product("Unparsable", "q", "a")).replace('"q"', "oops")

    report = run_import(f"[{unparsable}, null, {', '.join(items)}]".encode())

    assert [title for title, _ in all_exchanges(account)] == ["Good", "Also good"]
    assert [name.partition(" (")[0] for name in report.names["broken"]] == ["Unparsable", "Misshapen"]


@EACH
def test_importing_again_adds_only_what_is_new(run_import, account, product):
    run_import([product("Old", "q", "a"), product("Goes on", "q", "a", "r")])

    report = run_import(
        [product("Old", "q", "a"), product("Goes on", "q", "a", "r", "b", "s", "c"), product("New", "q")]
    )

    assert (report.new, report.extended, report.unchanged, report.turns) == (1, 1, 1, 2)
    assert all_exchanges(account)[1] == ("Goes on", [("q", "a"), ("r", "b"), ("s", "c")])


@EACH
def test_half_an_emoji_spoils_nothing_around_it(run_import, account, product):
    item = json.dumps([product("TEXT", "TEXT", "a\0")]).replace(
        "TEXT", r"a\ud83d b \ude00 \ud83d\ud83d\ude00"
    )

    run_import(item.encode())

    assert all_exchanges(account) == [
        ("a\ufffd b \ufffd \ufffd😀", [("a\ufffd b \ufffd \ufffd😀", "a\ufffd")])
    ]


def test_chatgpt_shows_only_the_visible_thread(run_import, account):
    chat = chatgpt(
        None,
        said("system", "You are ChatGPT"),
        said("user", content={"content_type": "user_editable_context", "user_profile": "I like tea"}),
        said("user", "unseen", metadata={"is_visually_hidden_from_conversation": True}),
        said("user", "Weather in Seoul?"),
        said("assistant", "search('Seoul')", recipient="web"),
        said("tool", content={"content_type": "new_tool", "text": {"results": 12}}),
        said("assistant", content={"content_type": "thoughts", "thoughts": [{"content": "Look it up."}]}),
        said("assistant", content={"content_type": "reasoning_recap", "content": "Thought for 2s"}),
        said("assistant", "Sunny. \ue200cite\ue202turn0search1\ue201", metadata={"model_slug": "gpt-4o"}),
    )
    chat["mapping"]["later"] = {
        "parent": "n3",
        "message": said("assistant", "Rain.", create_time=MAY_2024 + 99),
    }

    report = run_import([chat])

    turn = only_turn(account)
    assert all_exchanges(account) == [("Weather in Seoul?", [("Weather in Seoul?", "Sunny.")])]
    assert (turn.reply.reasoning, turn.reply.model) == ("Look it up.", "gpt-4o")
    assert turn.created_at == datetime.fromtimestamp(MAY_2024 + 3, UTC)
    assert report.counts == {"machinery": 4}


def test_chatgpt_without_a_current_node_gives_its_newest_branch(run_import, account):
    chat = chatgpt("Chat", "q", "older", current_node=None)
    newer = {"parent": "n0", "message": said("assistant", "newer", create_time=MAY_2024 + 99)}
    chat |= {"conversation_id": chat.pop("id"), "mapping": {"newer": newer, **chat["mapping"]}}

    run_import([chat])

    assert only_turn(account).answer == "newer"


def test_chatgpt_nodes_that_form_a_loop_are_a_broken_conversation(run_import):
    chat = chatgpt("Loop", "q", "a")
    chat["mapping"]["n0"]["parent"] = "n1"

    report = run_import([chat, chatgpt("Nothing said")])

    assert report.names == {"broken": ["Loop (its messages form a loop)"], "empty": ["Nothing said"]}


def test_chatgpt_voice_code_and_named_things_keep_their_words(run_import, account):
    spoken = {"content_type": "audio_transcription", "text": "Where to?"}
    named = 'Go to \ue200entity\ue202["city","Busan",0]\ue201.'
    report = run_import(
        [
            chatgpt(
                "Chat",
                said("user", spoken, {"content_type": "hologram"}, content_type="multimodal_text"),
                said("assistant", named),
                said("assistant", content={"content_type": "code", "language": "python", "text": "go()"}),
            )
        ]
    )

    assert all_exchanges(account) == [("Chat", [("Where to?", "Go to Busan.\n\n```python\ngo()\n```")])]
    assert report.counts == {"unknown_parts": 1}


def test_chatgpt_pictures_come_along_and_missing_ones_are_reported(run_import, account):
    def pointers(*addresses):
        return [{"content_type": "image_asset_pointer", "asset_pointer": each} for each in addresses]

    sent = pointers("file-service://file-AAA", "sediment://file_00bb", "file-service://file-gone")
    uploads = {"attachments": [{"id": "file-AAA", "name": "고양이.png"}]}
    chat = chatgpt(
        "Cat",
        said("user", *sent, "Draw her", content_type="multimodal_text", metadata=uploads),
        said("tool", *pointers("file-service://file-DDD"), content_type="multimodal_text"),
        said("assistant", "Here."),
    )
    pictures = {
        "file-AAA-cat.png": "red",
        "file_00bb.dat": "blue",
        "dalle-generations/file-DDD-1.png": "green",
    }

    report = run_import(
        zipped({"conversations.json": [chat]} | {name: picture(each) for name, each in pictures.items()})
    )
    do_background_work()

    turn = only_turn(account)
    assert (turn.text, turn.answer) == ("Draw her", "Here.")
    assert attached_files(turn) == [
        ("고양이.png", picture("red")),
        ("file_00bb.png", picture("blue")),
        ("file-DDD.png", picture("green")),
    ]
    assert {each.reading for each in turn.attachments} == {"picture"}
    assert (report.files, report.names["missing"]) == (3, ["file-gone (Cat)"])


def test_chatgpt_in_numbered_parts_comes_in_whole(run_import, account):
    parts = {f"conversations-00{number}.json": [chatgpt(f"Part {number}", "q", "a")] for number in (1, 0)}

    run_import(
        zipped({"user.json": {"id": "user-1"}, "file-abc-upload.json": [chatgpt("An upload", "q")], **parts})
    )

    assert [title for title, _ in all_exchanges(account)] == ["Part 0", "Part 1"]


def test_claude_prefers_text_blocks_and_keeps_thinking_documents_and_artifacts(run_import, account):
    question = {
        "text": "Sum it up",
        "attachments": [{"file_name": "lease.pdf", "extracted_content": "Rent is 900."}],
        "files": [{"file_name": "lease.pdf"}, {"file_name": "door.jpg"}],
    }
    blocks = [
        {"type": "thinking", "thinking": "Find the rent."},
        {"type": "text", "text": "900."},
        {"type": "tool_use", "name": "artifacts", "input": {"title": "Letter", "content": "Dear landlord"}},
        {"type": "tool_result", "content": []},
        {"type": "something_new"},
    ]

    report = run_import(
        [claude("Lease", question, {"text": "This block is not supported", "content": blocks})]
    )

    turn = only_turn(account)
    assert (turn.text, turn.answer, turn.reply.reasoning) == ("Sum it up", "900.", "Find the rent.")
    assert attached_files(turn) == [("lease.pdf.txt", b"Rent is 900."), ("Letter.txt", b"Dear landlord")]
    assert report.names["missing"] == ["door.jpg (Lease)"]


@pytest.mark.parametrize("root", [None, "00000000-0000-4000-8000-000000000000"])
def test_claude_with_branches_shows_the_newest_leaf(run_import, account, root):
    tree = [("human", "first try", root), ("assistant", "no", "m0"), ("human", "edited", root)]
    tree += [("assistant", "newest", "m2"), ("assistant", "older", "m2")]
    chat = claude(
        "Chat", *({"sender": who, "text": text, "parent_message_uuid": up} for who, text, up in tree)
    )
    chat["chat_messages"][3]["created_at"] = "2024-06-01T00:00:00Z"

    report = run_import([chat])

    assert (rows(account), report.counts) == ([[("edited", "newest")]], {})


def test_claude_messages_from_before_parents_were_recorded_stay_in_the_thread(run_import, account):
    run_import([claude("Chat", "old", "older style", {"text": "new", "parent_message_uuid": "m1"})])

    assert all_exchanges(account) == [("Chat", [("old", "older style"), ("new", "")])]


def test_claude_in_several_zips_comes_in_from_one_zip_of_them(run_import, account):
    parts = {
        f"conversations-00{n}.zip": zipped({"conversations.json": [claude(f"Part {n}", "q")]}) for n in (0, 1)
    }

    run_import(zipped(parts))

    assert [title for title, _ in all_exchanges(account)] == ["Part 0", "Part 1"]


def test_claudes_manifest_says_which_zips_to_download(run_import):
    names = ["projects-000.zip", "conversations-000.zip", "conversations-001.zip"]
    manifest = {
        "data_files": [{"export_url": "https://claude.example/x", "filename": each} for each in names]
    }

    with pytest.raises(
        Refusal, match=r"Download conversations-000\.zip, conversations-001\.zip, projects-000"
    ):
        run_import(manifest, "manifest-4f2a.json")


def test_open_webui_follows_the_current_id_and_folds_reasoning_away(run_import, account):
    thought = (
        '<details type="reasoning" done="true">\n<summary>Thought</summary>\n&gt; 6 &lt; 7\n</details>\n42'
    )
    chat = open_webui("Sums", "q", {"content": thought, "model": "qwen3"}, pinned=True, archived=True)
    other = {"parentId": "m0", "role": "assistant", "content": "41", "timestamp": MAY_2024 + 99}
    chat["chat"]["history"]["messages"]["other"] = other

    run_import([chat])

    turn = only_turn(account)
    assert (turn.answer, turn.reply.reasoning, turn.reply.model) == ("42", "6 < 7", "qwen3")
    assert (turn.conversation.starred, turn.conversation.archived) == (True, True)


def test_open_webui_pictures_inside_the_export_come_along(run_import, account):
    inside = f"data:image/png;base64,{base64.b64encode(picture()).decode()}"
    files = [
        {"type": "image", "url": each}
        for each in (inside, "/api/v1/files/7/content", "data:image/png;base64,A")
    ]

    report = run_import([open_webui("Cat", {"content": "Look", "files": files}, "A cat.")])

    assert attached_files(only_turn(account)) == [("picture.png", picture())]
    assert report.counts == {"missing": 1, "damaged": 1}


def test_old_open_webui_chats_without_ids_stay_apart_and_repeat_cleanly(run_import, account):
    bare = [open_webui("Chat", text, "a")["chat"] | {"id": "", "models": []} for text in ("one", "two")]
    del bare[1]["history"]

    run_import(bare)
    run_import(bare)

    assert all_exchanges(account) == [("Chat", [("one", "a")]), ("Chat", [("two", "a")])]
