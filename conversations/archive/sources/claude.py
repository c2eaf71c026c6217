"""Import Claude's export: each conversation is an array of messages, with its documents' text inline."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Annotated, Any

from pydantic import Field

from conversations.archive.sources import tree
from conversations.archive.sources.bundle import Member
from conversations.archive.sources.documents import Documents
from conversations.archive.sources.findings import LeftOut
from conversations.archive.sources.shapes import ConversationShape, OrDefault, Role, Shape, When
from conversations.archive.sources.thread import File, Message, Thread, text_file

# Before artifacts were a tool, they were tags in the answer.
_ARTIFACT = re.compile(r"(?<!`)<antArtifact\b([^<>]*+)>\n?(.*?)(?:</antArtifact>|\Z)", re.DOTALL)
_ARTIFACT_TITLE = re.compile(r'\btitle="([^"]+)"')
_THINKING = re.compile(r"<antThinking>([^<]*+)</antThinking>\s*")


class _Document(Shape):
    file_name: str = ""
    extracted_content: str = ""


class _Message(Shape):
    uuid: str = ""
    parent_message_uuid: str | None = None
    sender: Role = ""
    created_at: When = None
    text: str = ""
    content: list[dict[str, Any]] | str = Field(default_factory=list[dict[str, Any]])
    attachments: list[_Document] = Field(default_factory=list)
    files: list[_Document] = Field(default_factory=list)


class _Project(Shape):
    uuid: str = ""
    name: str = ""


class _Conversation(ConversationShape):
    uuid: str
    name: str = ""
    created_at: When = None
    is_starred: bool = False
    model: str = ""
    project_uuid: Annotated[str, OrDefault] = ""
    project: Annotated[_Project, OrDefault] = _Project()
    chat_messages: list[_Message]


class Claude:
    name = "Claude"

    def __init__(self, beside: Sequence[Member]) -> None:
        """Ignore `beside`: the export holds only files' names, and the text that was read from some."""

    @staticmethod
    def recognises(item: dict[str, Any]) -> bool:
        return "chat_messages" in item

    def thread(self, item: dict[str, Any]) -> Thread:
        chat = _Conversation.model_validate(item)
        thread = Thread(chat.uuid, chat.name, chat.created_at, chat.is_starred)
        thread.left_out.update(chat.unread())
        thread.project, thread.project_name = chat.project_uuid or chat.project.uuid, chat.project.name
        listed = chat.chat_messages
        places = _by_time(listed)
        parents = _parents([listed[place] for place in places])
        if parents:
            raws = {raw.uuid: (0, raw) for raw in listed}
        else:
            raws = {str(place): (place, listed[place]) for place in places}
            parents = tree.in_line(raws)

        def convert(key: str, documents: Documents) -> Message | None:
            place, raw = raws[key]
            if raw.sender not in ("human", "assistant"):
                thread.left_out["machinery", raw.sender] += 1
                return None
            message = _message(raw, documents, thread.left_out)
            message.model, message.place = chat.model, place
            return message

        tree.read(thread, parents, None, convert)
        return thread


def _by_time(messages: list[_Message]) -> list[int]:
    """Sort the messages' places by time. Within one time the two sides alternate, the person first."""
    keys: list[tuple[float, int, bool]] = []
    met: Counter[tuple[float, bool]] = Counter()
    at = 0.0
    for message in messages:
        at, answers = message.created_at.timestamp() if message.created_at else at, message.sender != "human"
        met[at, answers] += 1
        keys.append((at, met[at, answers], answers))
    places = list(range(len(keys)))
    # An answer's time may be just before its question's, or the same as the next question's.
    if [key[2] for key in keys] == [False, True] * (len(keys) // 2):
        times = [time for place in places[::2] for time in sorted([keys[place][0], keys[place + 1][0]])]
        if times == sorted(times):
            return places
    return sorted(places, key=keys.__getitem__)


def _parents(messages: list[_Message]) -> dict[str, str | None]:
    """Return the parents of messages that are sorted by time, or nothing if they name none."""
    by_id = {message.uuid: message for message in messages}
    if len(by_id) < len(messages) or not any(each.parent_message_uuid in by_id for each in messages):
        return {}
    parents = {each.uuid: each.parent_message_uuid for each in messages}
    # An answer is never a root, so one without a parent is from before Claude recorded them.
    if any(each.sender == "assistant" and not each.parent_message_uuid for each in messages):
        parents = {key: parents[key] or before for key, before in zip(by_id, [None, *by_id], strict=False)}
    return parents


def _message(raw: _Message, documents: Documents, left_out: LeftOut) -> Message:
    message = Message(raw.uuid, raw.sender == "human", raw.created_at)
    blocks = [{"type": "text", "text": raw.content}] if isinstance(raw.content, str) else raw.content
    artifacts = count()
    for number, block in enumerate(blocks):
        match block:
            case {"type": "text" | "voice_note", "text": str(text)}:
                message.texts.append(text)
            case {"type": "thinking", "thinking": str(thought)}:
                message.reasoning.append(thought)
            case {"type": "tool_use", "name": "artifacts", "input": {"content": str(work), **about}}:
                key = f"{raw.uuid} artifact {next(artifacts)}"
                identifier = str(about.get("id") or key)
                name = f"{about['title']}.txt" if about.get("title") else documents.name(identifier)
                documents.write(key, identifier, name or "artifact.txt", work)
            case {"type": "tool_use", "name": "create_file", "input": {"file_text": str(work), **about}}:
                key, path = f"{raw.uuid} block {number}", str(about.get("path") or "")
                documents.write(key, path or key, path.rpartition("/")[2] or "file", work)
            case {
                "type": "tool_use",
                "name": "artifacts" | "str_replace",
                "input": {"old_str": str(old), **edit},
            }:
                identifier, new = (
                    str(edit.get("id") or edit.get("path") or ""),
                    str(edit.get("new_str") or ""),
                )
                documents.replace(f"{raw.uuid} block {number}", identifier, old, new)
            case {"type": "tool_use" | "tool_result"}:
                left_out["machinery", str(block.get("name") or block["type"])] += 1
            case _:
                left_out["unknown_parts", str(block.get("type", ""))] += 1
    if not any(text.strip() for text in message.texts):
        message.texts = [raw.text]
    message.files = [*_files(raw), *documents.take_changed()]
    if not message.from_person and any(map(_ARTIFACT.search, message.texts)):
        _take_tagged_artifacts(message)
    return message


def _take_tagged_artifacts(message: Message) -> None:
    message.raw_texts, message.texts = message.texts, []
    for text in message.raw_texts:
        for attributes, work in _ARTIFACT.findall(text):
            title = _ARTIFACT_TITLE.search(attributes)
            key = f"{message.key} tag {len(message.files)}"
            message.files.append(text_file(key, f"{title[1] if title else 'artifact'}.txt", work))
        prose = _ARTIFACT.sub("", text)
        message.reasoning += _THINKING.findall(prose)
        message.texts.append(_THINKING.sub("", prose).strip())


def _files(raw: _Message) -> list[File]:
    read = {each.file_name for each in raw.attachments}
    documents = [*raw.attachments, *(each for each in raw.files if each.file_name not in read)]
    return [
        text_file(f"{raw.uuid} {number}", each.file_name, each.extracted_content)
        if each.extracted_content
        else File(f"{raw.uuid} {number}", each.file_name, None)
        for number, each in enumerate(documents)
    ]
