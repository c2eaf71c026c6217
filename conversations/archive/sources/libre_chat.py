"""Import LibreChat's export: one conversation a file, with its messages in a list or nested in a tree."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import AliasChoices, Field

from conversations.archive.sources import tree
from conversations.archive.sources.bundle import Member
from conversations.archive.sources.documents import Documents
from conversations.archive.sources.findings import LeftOut
from conversations.archive.sources.shapes import ConversationShape, OrDefault, Shape, When
from conversations.archive.sources.thread import File, Message, Thread, text_file

_THINKING = re.compile(r"\s*:::thinking\s(.*?)\n:::\s*", re.DOTALL)


class _File(Shape):
    filename: str = ""
    text: Annotated[str, OrDefault] = ""


class _Message(Shape):
    id: str = Field("", alias="messageId")
    parent: str | None = Field(None, alias="parentMessageId")
    from_person: bool = Field(False, alias="isCreatedByUser")
    created_at: When = Field(None, alias="createdAt")
    model: Annotated[str, OrDefault] = ""
    error: Annotated[bool, OrDefault] = False
    text: str = ""
    content: list[Any] | str = ""
    files: Annotated[list[_File], OrDefault] = Field(default_factory=list)
    attachments: Annotated[list[_File], OrDefault] = Field(default_factory=list)
    children: list[Any] = Field(default_factory=list)


class _Conversation(ConversationShape):
    id: str = Field("", alias="conversationId")
    title: str = ""
    created_at: When = Field(None, alias="createdAt")
    archived: bool = Field(False, alias="isArchived")
    messages: list[Any] = Field(validation_alias=AliasChoices("messagesTree", "messages"))


class LibreChat:
    name = "LibreChat"

    def __init__(self, beside: Sequence[Member]) -> None:
        """Ignore `beside`: files stay on its server, and the export has at most their text."""

    @staticmethod
    def recognises(item: dict[str, Any]) -> bool:
        return "conversationId" in item and bool(item.keys() & {"messages", "messagesTree"})

    def thread(self, item: dict[str, Any]) -> Thread:
        chat = _Conversation.model_validate(item)
        raws = {raw.id: raw for raw in _flattened(chat.messages)}
        key = chat.id if chat.id not in ("", "new") else next(iter(raws), "")
        thread = Thread(key, chat.title, chat.created_at, archived=chat.archived)
        thread.left_out.update(chat.unread())
        if any(raw.parent for raw in raws.values()):
            by_time = sorted(
                raws.values(), key=lambda raw: raw.created_at.timestamp() if raw.created_at else 0
            )
            parents = {raw.id: raw.parent for raw in by_time}
        else:
            parents = tree.in_line(raws)

        def convert(key: str, documents: Documents) -> Message:
            return _message(raws[key], thread.left_out)

        # The export does not say which branch was on show.
        tree.read(thread, parents, None, convert)
        return thread


def _flattened(items: list[Any]) -> Iterator[_Message]:
    waiting: list[tuple[Any, str | None]] = [(item, None) for item in reversed(items)]
    number = 0
    while waiting:
        item, parent = waiting.pop()
        if item is not None:
            raw, number = _Message.model_validate(item), number + 1
            raw.id, raw.parent = raw.id or str(number), parent or raw.parent
            waiting += [(child, raw.id) for child in reversed(raw.children)]
            yield raw


def _message(raw: _Message, left_out: LeftOut) -> Message:
    message = Message(raw.id, raw.from_person, raw.created_at, model=raw.model)
    files = [*raw.files, *(each for each in raw.attachments if each.filename)]
    for part in [{"type": "text", "text": raw.content}] if isinstance(raw.content, str) else raw.content:
        match part:
            case {"type": "tool_call" | "error" as kind}:
                left_out["machinery", kind] += 1
            case {"text": str(text) | {"value": str(text)}}:
                message.texts.append(text)
            case {"think": str(thought) | {"value": str(thought)}}:
                message.reasoning.append(thought)
            case {"image_file": {"filename": str(name)}}:
                files.append(_File(filename=name))
            case dict():
                left_out["unknown_parts", str(part.get("type", ""))] += 1
    if raw.error and not raw.from_person:
        left_out["machinery", "error"] += 1
    elif not "".join(message.texts).strip():
        thinking = None if raw.from_person else _THINKING.match(raw.text)
        message.texts = [raw.text[thinking.end() :] if thinking else raw.text]
        message.reasoning += [thinking[1].strip()] if thinking else []
    for number, file in enumerate(files):
        key = f"{raw.id} {number}"
        message.files.append(
            text_file(key, file.filename, file.text) if file.text else File(key, file.filename, None)
        )
    return message
