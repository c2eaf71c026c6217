"""Import ChatGPT's export: each conversation is a tree of nodes, with its pictures in the same zip."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, Field, ValidationError

from conversations.archive.sources import canvas, chatgpt_context, tree
from conversations.archive.sources.bundle import Member
from conversations.archive.sources.documents import Documents
from conversations.archive.sources.findings import LeftOut
from conversations.archive.sources.shapes import ConversationShape, OrDefault, Role, Shape, When
from conversations.archive.sources.thread import File, Message, Thread
from pippa.errors import Refusal

_CITATION = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201")
_OLDER_MARKS = re.compile("[\ue200-\ue206]|【[0-9:]+†[^【】]*】")
_ENTITY = re.compile(r'entity\ue202\["[^"]*", ?"([^"]*)"')
_LINK = re.compile("(?:url|video|navlist)\ue202([^\ue202]*)\ue202(https?://[^\ue202\\s]+)")
_WRITING = re.compile(
    r"""
      ^(?P<fence>`{3,}) .*? (?: ^(?P=fence) | \Z )  # Code may show the same marks, and stays as it is.
    | (?<!`) :::writing (?: \{ (?P<about>[^\n]*) \} | $ ) [ \t]* (?P<text>.*?) (?: ::: [ \t]* $ | \Z )
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_WRITING_HEADING = re.compile(r'\b(?:subject|title)="([^"]+)"')
_FILE_ID = re.compile(r"file[-_][A-Za-z0-9]+")
_CONTEXT_KINDS = ("user_editable_context", "model_editable_context")
_SIGNATURES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg", b"GIF8": ".gif", b"RIFF": ".webp"}


class _Author(Shape):
    role: Role = ""
    name: str = ""


class _Upload(Shape):
    id: str = ""
    name: str = ""


class _Metadata(Shape):
    model_slug: str = ""
    attachments: list[_Upload] = Field(default_factory=list)


class _Thought(Shape):
    summary: str = ""
    content: str = ""


class _Content(Shape):
    parts: list[Any] = Field(default_factory=list)
    text: str = ""
    language: str = ""
    thoughts: list[_Thought] = Field(default_factory=list)


class _Envelope(Shape):
    """The fields that tell whether the person saw a message. A tool's content may be of any shape."""

    author: _Author = _Author()
    recipient: str = "all"
    hidden: bool | None = Field(
        False, validation_alias=AliasPath("metadata", "is_visually_hidden_from_conversation")
    )
    kind: str | None = Field("text", validation_alias=AliasPath("content", "content_type"))
    instructions: Any = Field(None, validation_alias=AliasPath("metadata", "user_context_message_data"))

    @property
    def label(self) -> str:
        """Return the name under which the report lists it, if it is left out."""
        if self.instructions:
            return "user_editable_context"
        if self.kind in _CONTEXT_KINDS:
            return self.kind
        return self.recipient if self.recipient != "all" else self.author.name or self.author.role


class _Message(_Envelope):
    create_time: When = None
    content: _Content = _Content()
    metadata: _Metadata = _Metadata()


class _Node(Shape):
    parent: str | None = None
    message: dict[str, Any] | None = None

    @property
    def time(self) -> float:
        at = (self.message or {}).get("create_time")
        return at if isinstance(at, int | float) else 0


class _Conversation(ConversationShape):
    id: str = Field(validation_alias=AliasChoices("conversation_id", "id"))
    title: str = ""
    create_time: When = None
    is_archived: bool = False
    is_starred: bool = False
    is_do_not_remember: Annotated[bool, OrDefault] = False
    gizmo_id: Annotated[str, OrDefault] = ""
    mapping: dict[str, _Node]
    current_node: str | None = None


class ChatGPT:
    name = "ChatGPT"

    def __init__(self, beside: Sequence[Member]) -> None:
        self._files = {match[0]: each for each in beside if (match := _FILE_ID.match(each.path.name))}

    @staticmethod
    def recognises(item: dict[str, Any]) -> bool:
        return "mapping" in item

    def thread(self, item: dict[str, Any]) -> Thread:
        chat = _Conversation.model_validate(item)
        thread = Thread(chat.id, chat.title, chat.create_time, chat.is_starred, chat.is_archived)
        thread.kept_apart, thread.project = chat.is_do_not_remember, chat.gizmo_id
        thread.left_out.update(chat.unread())
        parents = {
            key: chat.mapping[key].parent
            for key in sorted(chat.mapping, key=lambda key: chat.mapping[key].time)
        }
        tree.read(thread, parents, chat.current_node, partial(self._convert, chat, thread))
        return thread

    def _convert(self, chat: _Conversation, thread: Thread, key: str, documents: Documents) -> Message | None:
        if (raw := chat.mapping[key].message) is None:
            return None
        envelope = _Envelope.model_validate(raw)
        role, shown = envelope.author.role, not envelope.hidden and envelope.recipient == "all"
        memories = chatgpt_context.read(self.name, raw, chat.create_time)
        thread.memories += memories
        if shown and role in ("user", "assistant") and envelope.kind not in _CONTEXT_KINDS:
            return self._message(key, _Message.model_validate(raw), thread.left_out)
        if shown and role == "tool" and (pictures := self._generated_pictures(raw)):
            return Message(key, from_person=False, files=pictures)
        if envelope.recipient in canvas.CALLS and (written := _canvas_message(key, raw, documents)):
            return written
        thread.left_out["machinery", envelope.label] += not memories
        return None

    def _generated_pictures(self, raw: dict[str, Any]) -> list[File]:
        """Return the pictures that ChatGPT generated, the only tool output that the person saw."""
        try:
            return [file for file in self._attachments(_Message.model_validate(raw)) if file.contents]
        except ValidationError:
            return []

    def _message(self, key: str, raw: _Message, left_out: LeftOut) -> Message:
        message = Message(key, raw.author.role == "user", raw.create_time, model=raw.metadata.model_slug)
        message.files, content = self._attachments(raw), raw.content
        match raw.kind:
            case "thoughts":
                message.reasoning = [
                    text for each in content.thoughts for text in (each.summary, each.content)
                ]
            case "reasoning_recap":
                pass
            case "code":
                message.texts = [_fenced(content.text, content.language)]
            case _:
                message.texts = [content.text, *(_words(part, left_out) for part in content.parts)]
                left_out["unknown_parts", raw.kind or ""] += not (content.text or content.parts)
        if not message.from_person:
            message.texts = [_without_citations(text) for text in message.texts]
            if any(":::writing" in text for text in message.texts):
                message.raw_texts = message.texts
                message.texts = [_WRITING.sub(_unwrapped, text) for text in message.texts]
        return message

    def _attachments(self, raw: _Message) -> list[File]:
        pointers = [str(part.get("asset_pointer")) for part in raw.content.parts if _is_picture(part)]
        names = {
            match[0]: "" for pointer in pointers if (match := _FILE_ID.search(pointer.partition("//")[2]))
        }
        names |= {upload.id: upload.name for upload in raw.metadata.attachments if upload.id}
        return [self._file(file_id, name) for file_id, name in names.items()]

    def _file(self, file_id: str, name: str) -> File:
        member = self._files.get(file_id)
        if member is None:
            return File(file_id, name or file_id, None)
        member.used = True
        return File(file_id, name or file_id + _suffix(member), member.chunks)


def _canvas_message(key: str, raw: dict[str, Any], documents: Documents) -> Message | None:
    with suppress(ValidationError):
        call = _Message.model_validate(raw)
        canvas.replay(key, call.content.text or "".join(map(str, call.content.parts)), documents)
        if files := documents.take_changed():
            return Message(key, False, call.create_time, files=files, model=call.metadata.model_slug)
    return None


def _unwrapped(block: re.Match[str]) -> str:
    """Return a writing block's text, under its subject or title unless it repeats that."""
    if block["fence"]:
        return block[0]
    heading, text = _WRITING_HEADING.search(block["about"] or ""), block["text"].strip("\n")
    if heading and heading[1] not in text.partition("\n")[0]:
        return f"**{heading[1].strip()}**\n\n{text}"
    return text


def _is_picture(part: object) -> bool:
    return isinstance(part, dict) and part.get("content_type") == "image_asset_pointer"


def _words(part: object, left_out: LeftOut) -> str:
    match part:
        case str(text) | {"text": str(text)} | {"audio_transcription": {"text": str(text)}}:
            return text
    kind = str(part.get("content_type", "")) if isinstance(part, dict) else ""
    left_out["unknown_parts", kind] += part is not None and not _is_picture(part)
    return ""


def _fenced(code: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{'' if language == 'unknown' else language}\n{code}\n{fence}" if code.strip() else ""


def _without_citations(text: str) -> str:
    """Remove citations, but keep the names and links that the same marks wrap in a sentence."""

    def kept(citation: re.Match[str]) -> str:
        if entity := _ENTITY.match(citation[2]):
            return citation[1] + entity[1]
        link = _LINK.match(citation[2])
        return f"{citation[1]}[{link[1]}]({link[2]})" if link else ""

    return _OLDER_MARKS.sub("", _CITATION.sub(kept, text))


def _suffix(member: Member) -> str:
    """Return a file's extension, from its first bytes if need be: newer exports call every file `.dat`."""
    if member.path.suffix not in ("", ".dat"):
        return member.path.suffix
    with suppress(Refusal):
        start = next(member.chunks(), b"")
        return next((suffix for mark, suffix in _SIGNATURES.items() if start.startswith(mark)), "")
    return ""
