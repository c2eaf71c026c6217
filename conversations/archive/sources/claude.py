"""Claude's export: each conversation is an array of messages, with the text of its documents inside."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from conversations.archive.bundle import Member
from conversations.archive.sources.shapes import Shape, When
from conversations.archive.sources.thread import File, Message, Thread, path_to, text_file


class _Document(Shape):
    file_name: str = ""
    extracted_content: str = ""


class _Message(Shape):
    uuid: str = ""
    parent_message_uuid: str | None = None
    sender: str = ""
    created_at: When = None
    text: str = ""
    content: list[dict[str, Any]] | str = Field(default_factory=list[dict[str, Any]])
    attachments: list[_Document] = Field(default_factory=list)
    files: list[_Document] = Field(default_factory=list)


class _Conversation(Shape):
    uuid: str
    name: str = ""
    created_at: When = None
    is_starred: bool = False
    model: str = ""
    chat_messages: list[_Message]


class Claude:
    name = "Claude"

    def __init__(self, beside: Sequence[Member]) -> None:
        """The export holds no files: only their names, and the text that was read from some."""

    @staticmethod
    def recognises(item: dict[str, Any]) -> bool:
        return "chat_messages" in item

    def thread(self, item: dict[str, Any]) -> Thread:
        chat = _Conversation.model_validate(item)
        thread = Thread(chat.uuid, chat.name, chat.created_at, chat.is_starred)
        visible = _newest_branch(chat.chat_messages)
        thread.left_out["branches"] = len(chat.chat_messages) - len(visible)
        for said in visible:
            if said.sender in ("human", "assistant"):
                thread.messages.append(_message(said, chat.model, thread.left_out))
            else:
                thread.left_out["machinery"] += 1
        return thread


def _newest_branch(messages: list[_Message]) -> list[_Message]:
    by_id = {message.uuid: message for message in messages}
    if len(by_id) < len(messages) or not any(each.parent_message_uuid in by_id for each in messages):
        return messages
    parents = {each.uuid: each.parent_message_uuid for each in messages}
    # An answer is never a root, so one without a parent is from before Claude recorded them.
    if any(each.sender == "assistant" and not each.parent_message_uuid for each in messages):
        parents = {key: parents[key] or before for key, before in zip(by_id, [None, *by_id], strict=False)}
    oldest_first = sorted(messages, key=lambda each: each.created_at.timestamp() if each.created_at else 0)
    return [by_id[key] for key in path_to(None, {each.uuid: parents[each.uuid] for each in oldest_first})]


def _message(said: _Message, model: str, left_out: Counter[str]) -> Message:
    message = Message(said.uuid, said.sender == "human", said.created_at, model=model)
    blocks = [{"type": "text", "text": said.content}] if isinstance(said.content, str) else said.content
    artifacts: list[File] = []
    for block in blocks:
        match block:
            case {"type": "text" | "voice_note", "text": str(text)}:
                message.texts.append(text)
            case {"type": "thinking", "thinking": str(thought)}:
                message.reasoning.append(thought)
            case {"type": "tool_use", "name": "artifacts", "input": {"content": str(work), **about}}:
                key, title = f"{said.uuid} artifact {len(artifacts)}", about.get("title") or "artifact"
                artifacts.append(text_file(key, f"{title}.txt", work))
            case {"type": "tool_use" | "tool_result"}:
                left_out["machinery"] += 1
            case _:
                left_out["unknown_parts"] += 1
    if not any(text.strip() for text in message.texts):
        message.texts = [said.text]
    message.files = [*_files(said), *artifacts]
    return message


def _files(said: _Message) -> list[File]:
    read = {each.file_name for each in said.attachments}
    documents = [*said.attachments, *(each for each in said.files if each.file_name not in read)]
    return [
        text_file(f"{said.uuid} {number}", each.file_name, each.extracted_content)
        if each.extracted_content
        else File(f"{said.uuid} {number}", each.file_name, None)
        for number, each in enumerate(documents)
    ]
