"""Small exports in each product's shape."""

import io
import json
import uuid
import zipfile
from itertools import pairwise

from PIL import Image

MAY_2024 = 1715176560.25
NO_PARENT = "00000000-0000-0000-0000-000000000000"


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    """Values that are not bytes are written as JSON."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return buffer.getvalue()


def picture(colour="teal"):
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8), colour).save(buffer, "PNG")
    return buffer.getvalue()


def id_of(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def log_records(title, *exchanges):
    """Ids follow from the title and the questions, so saying the same again is a repeat."""
    opening = {"type": "conversation", "id": id_of(title), "title": title, "origin_surface": "phone"}
    turn = {"type": "turn", "conversation_id": id_of(title), "created_at": "2024-05-09T08:00:00+09:00"}
    return [
        {**opening, "created_at": "2024-05-08T13:56:00Z"},
        *({**turn, "request_id": id_of(text), "text": text, "answer": answer} for text, answer in exchanges),
    ]


def jsonl(records, **options):
    records = [{"type": "pippa", "version": 1}, *records]
    return "".join(f"{json.dumps(record, **options)}\n" for record in records).encode()


def said(role, *parts, content_type="text", **fields):
    """One of ChatGPT's messages."""
    return {"author": {"role": role}, "content": {"content_type": content_type, "parts": parts}, **fields}


def chatgpt(title, *messages, **fields):
    """Strings take turns as the person's and ChatGPT's. The nodes are named n0, n1 and so on."""
    mapping, parent = {"root": {"parent": None, "message": None}}, "root"
    for number, message in enumerate(messages):
        if isinstance(message, str):
            message = said(("user", "assistant")[number % 2], message)
        mapping[f"n{number}"] = {"parent": parent, "message": {"create_time": MAY_2024 + number, **message}}
        parent = f"n{number}"
    about = {"id": id_of(str(title)), "title": title, "create_time": MAY_2024}
    return {**about, "mapping": mapping, "current_node": parent, **fields}


def claude(name, *messages):
    chat_messages = [
        {
            "uuid": f"m{number}",
            "sender": ("human", "assistant")[number % 2],
            "created_at": f"2024-05-08T13:{number:02}:00.000000Z",
            **({"text": message, "content": []} if isinstance(message, str) else message),
        }
        for number, message in enumerate(messages)
    ]
    about = {"uuid": id_of(name), "name": name, "created_at": "2024-05-08T13:00:00Z"}
    return {**about, "chat_messages": chat_messages}


def open_webui(title, *messages, **fields):
    listed = [
        {
            "id": f"m{number}",
            "parentId": f"m{number - 1}" if number else None,
            "role": ("user", "assistant")[number % 2],
            "timestamp": int(MAY_2024) + number,
            **({"content": message} if isinstance(message, str) else message),
        }
        for number, message in enumerate(messages)
    ]
    history = {"messages": {each["id"]: each for each in listed}, "currentId": listed[-1]["id"]}
    chat = {"title": title, "timestamp": int(MAY_2024 * 1000), "history": history, "messages": listed}
    return {"id": id_of(title), "title": title, "chat": chat, **fields}


def tree(product, title, *paths):
    """A conversation with branches, the last of them on show. Each path is the words of its messages.

    Words that begin with "q" are the person's. A message's id is its words, and its time is the order
    in which the paths first name it.
    """
    parents = {word: before for path in paths for before, word in pairwise([None, *path.split()])}
    nodes = [
        (word, parent, word[0] == "q", int(MAY_2024) + n) for n, (word, parent) in enumerate(parents.items())
    ]
    return _TREES[product](title, nodes, paths[-1].split()[-1])


def _chatgpt_tree(title, nodes, leaf):
    mapping = {
        word: {"parent": parent, "message": said("user" if mine else "assistant", word, create_time=at)}
        for word, parent, mine, at in nodes
    }
    return chatgpt(title, mapping=mapping, current_node=leaf)


def _claude_tree(title, nodes, leaf):
    listed = [
        {"uuid": word, "parent_message_uuid": parent or "root", "sender": "human" if mine else "assistant"}
        | {"text": word, "created_at": at + 3600 * (word == leaf)}
        for word, parent, mine, at in nodes
    ]
    return claude(title, *listed)


def _open_webui_tree(title, nodes, leaf):
    listed = [
        {
            "id": word,
            "parentId": parent,
            "role": "user" if mine else "assistant",
            "content": word,
            "timestamp": at,
        }
        for word, parent, mine, at in nodes
    ]
    item = open_webui(title, *listed)
    item["chat"]["history"]["currentId"] = leaf
    return item


def _libre_chat_tree(title, nodes, leaf):
    listed = [
        {"messageId": word, "parentMessageId": parent or NO_PARENT, "isCreatedByUser": mine, "text": word}
        | {"createdAt": at + 3600 * (word == leaf)}
        for word, parent, mine, at in nodes
    ]
    return libre_chat(title, *listed)


def libre_chat(title, *messages):
    listed = [
        {
            "messageId": f"m{number}",
            "parentMessageId": f"m{number - 1}" if number else NO_PARENT,
            "isCreatedByUser": not number % 2,
            "createdAt": "2024-05-08T13:56:00.000Z",
            **({"text": message} if isinstance(message, str) else message),
        }
        for number, message in enumerate(messages)
    ]
    about = {"endpoint": "openAI", "exportAt": "14:02:11 GMT+0900", "branches": True, "recursive": False}
    return {"conversationId": id_of(title), "title": title, **about, "messages": listed}


def silly_tavern(character, *messages, **header):
    """Strings take turns as the character's and the person's."""
    lines = [
        {"user_name": "Mina", "character_name": character, "create_date": "2025-06-03@16h04m00s", **header}
    ]
    for number, message in enumerate(messages):
        speaker = {"name": "Mina" if number % 2 else character, "is_user": bool(number % 2)}
        fields = {"mes": message} if isinstance(message, str) else message
        lines.append({**speaker, "send_date": "June 3, 2025 4:05pm", **fields})
    return "\n".join(json.dumps(line, ensure_ascii=False) for line in lines).encode()


_TREES = {
    chatgpt: _chatgpt_tree,
    claude: _claude_tree,
    open_webui: _open_webui_tree,
    libre_chat: _libre_chat_tree,
}
