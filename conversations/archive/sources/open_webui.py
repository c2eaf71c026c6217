"""Import Open WebUI's export: each chat is a map of messages, with its pictures inline as data URLs."""

import html
import mimetypes
import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, Any

from pydantic import AliasPath, Field

from conversations.archive.sources import tree
from conversations.archive.sources.bundle import Member
from conversations.archive.sources.documents import Documents
from conversations.archive.sources.findings import LeftOut
from conversations.archive.sources.shapes import ConversationShape, OrDefault, Role, Shape, When
from conversations.archive.sources.thread import File, Message, Thread, text_file
from pippa.errors import Refusal

_DETAILS = re.compile(
    r'<details type="(reasoning|tool_calls|code_interpreter)"[^>]*+>'
    r'((?:(?!<details type=").)*?)</details>\s*',
    re.DOTALL,
)
_SUMMARY = re.compile(r"\A\s*<summary>.*?</summary>", re.DOTALL)
_THINK = re.compile(r"\s*<think>(.*?)</think>\s*", re.DOTALL)
_DATA_URL = re.compile(r"data:([\w/.+-]+);base64,")


class _File(Shape):
    name: str = ""
    url: str = ""
    text: str | None = Field(default=None, validation_alias=AliasPath("file", "data", "content"))


class _Message(Shape):
    id: str = ""
    parent: str | None = Field(default=None, alias="parentId")
    role: Role = ""
    content: str | list[dict[str, Any]] = ""
    output: Any = None
    """From version 0.10 an answer is here alone, as the items of OpenAI's Responses API."""
    timestamp: When = None
    model: str = ""
    files: list[_File] = Field(default_factory=list)


class _History(Shape):
    messages: dict[str, _Message] = Field(default_factory=dict)
    current: str | None = Field(default=None, alias="currentId")


class _Chat(ConversationShape):
    id: str = ""
    title: str = ""
    timestamp: When = None
    history: _History = _History()
    messages: list[Any] = Field(default_factory=list)
    """The visible thread once more. It is read only in chats from before there was a history."""


class _Item(ConversationShape):
    id: str = ""
    title: str = ""
    created_at: When = None
    pinned: bool = False
    archived: bool = False
    folder_id: Annotated[str, OrDefault] = ""
    chat: _Chat


class OpenWebUI:
    name = "Open WebUI"

    def __init__(self, beside: Sequence[Member]) -> None:
        """Ignore `beside`: the export is one file."""

    @staticmethod
    def recognises(item: dict[str, Any]) -> bool:
        return "chat" in item or "history" in item or {"messages", "models"} <= item.keys()

    def thread(self, item: dict[str, Any]) -> Thread:
        outer = _Item.model_validate(item if "chat" in item else {"chat": item})
        chat = outer.chat
        thread = Thread("", outer.title or chat.title, outer.created_at or chat.timestamp)
        thread.starred, thread.archived, thread.project = outer.pinned, outer.archived, outer.folder_id
        thread.left_out.update([*outer.unread(), *chat.unread()])
        raws, parents = _messages(chat)
        leaf = chat.history.current

        def convert(key: str, documents: Documents) -> Message | None:
            own_key, raw = raws[key]
            if raw.role in ("user", "assistant"):
                return _message(own_key, raw, thread.left_out)
            thread.left_out["machinery", raw.role] += 1
            return None

        tree.read(thread, parents, leaf, convert)
        # Old exports give every chat the id "" or "local".
        ids = [each for each in (outer.id, chat.id) if each not in ("", "local")]
        opening = [raws[key] for key in tree.path_to(leaf, parents)[:1]]
        thread.key = [*ids, *(f"{key} {raw.timestamp} {raw.content}" for key, raw in opening), thread.title][
            0
        ]
        return thread


def _messages(chat: _Chat) -> tuple[dict[str, tuple[str, _Message]], dict[str, str | None]]:
    """Return each message with its own key, and each one's parent, oldest first."""
    known = chat.history.messages
    if not known:
        listed = {str(n): (raw.id, raw) for n, raw in enumerate(map(_Message.model_validate, chat.messages))}
        return listed, tree.in_line(listed)
    times = {key: raw.timestamp.timestamp() if raw.timestamp else 0 for key, raw in known.items()}
    parents = {key: known[key].parent for key in sorted(known, key=times.__getitem__)}
    return {key: (key, raw) for key, raw in known.items()}, parents


def _message(key: str, raw: _Message, left_out: LeftOut) -> Message:
    message = Message(key, raw.role == "user", raw.timestamp, model=raw.model)
    files = list(raw.files)
    for part in [{"text": raw.content}] if isinstance(raw.content, str) else raw.content:
        match part:
            case {"text": str(text)}:
                message.texts.append(text if message.from_person else _answer(text, message, left_out))
            case {"image_url": {"url": str(url)}}:
                files.append(_File(url=url))
            case _:
                left_out["unknown_parts", str(part.get("type", ""))] += 1
    # Versions that fill in both say the same in each, and an edit changes only `content`.
    if isinstance(raw.output, list) and not "".join(message.texts).strip():
        _read_output(raw.output, message, left_out)
    message.files = [_file(f"{key} {number}", each) for number, each in enumerate(files)]
    return message


def _read_output(items: list[Any], message: Message, left_out: LeftOut) -> None:
    thoughts: list[str] = []
    for item in items:
        match item:
            case {"type": "message"}:
                message.texts.append(
                    _answer("".join(_texts(item.get("content"), left_out)), message, left_out)
                )
            case {"type": "reasoning"}:
                thoughts += _texts(item.get("content") or item.get("summary"), left_out)
            case {"type": str(kind)}:
                left_out["machinery", str(item.get("name") or kind)] += 1
            case _:
                left_out["unknown_parts", "output"] += 1
    message.reasoning = message.reasoning or thoughts


def _texts(parts: object, left_out: LeftOut) -> Iterator[str]:
    for part in parts if isinstance(parts, list) else [parts or ""]:
        match part:
            case str(text) | {"text": str(text)} | {"refusal": str(text)}:
                yield text
            case _:
                left_out["unknown_parts", str(part.get("type", "")) if isinstance(part, dict) else ""] += 1


def _answer(text: str, message: Message, left_out: LeftOut) -> str:
    """Return the text without its collapsed sections, and move reasoning to the message's own field."""
    for kind, inside in _DETAILS.findall(text):
        if kind == "reasoning":
            quoted = _SUMMARY.sub("", inside).strip()
            message.reasoning.append(re.sub(r"(?m)^> ?", "", html.unescape(quoted)))
        else:
            left_out["machinery", kind] += 1
    text = _DETAILS.sub("", text)
    if thought := _THINK.match(text):
        message.reasoning.append(thought[1].strip())
        return text[thought.end() :]
    return text


def _file(key: str, file: _File) -> File:
    if address := _DATA_URL.match(file.url):
        name = file.name or "picture" + (mimetypes.guess_extension(address[1]) or "")
        return File(key, name, partial(_decoded, file.url[address.end() :]))
    if file.text:
        return text_file(key, file.name, file.text)
    return File(key, file.name or file.url, None)


def _decoded(data: str) -> list[bytes]:
    try:
        return [b64decode(data)]
    except ValueError as error:
        raise Refusal("damaged", str(error)) from None
