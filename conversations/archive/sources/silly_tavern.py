"""Import a SillyTavern chat: a line about the chat, then a line for each message with its swipes."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from django.utils import timezone
from pydantic import BeforeValidator, Field

from conversations.archive.sources import decoding
from conversations.archive.sources.arrivals import as_finding
from conversations.archive.sources.bundle import Member
from conversations.archive.sources.findings import Finding, Progress, Skipped
from conversations.archive.sources.shapes import OrDefault, Shape
from conversations.archive.sources.thread import File, Message, Thread, moment, text_file

NAME = "SillyTavern"

_NO_NAME = ("", "unused")
_STAMP = re.compile(r"(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s.*")


def _moment(value: Any) -> datetime | None:
    """Parse any of its forms of date. Two name no zone, and are taken to be in the account's."""
    with suppress(ValueError, TypeError, OverflowError):
        stamp = _STAMP.fullmatch(value)
        text, form = (
            (" ".join(stamp.groups()), "%Y %m %d %H %M %S")
            if stamp
            else (value.replace(" ", ""), "%B%d,%Y%I:%M%p")
        )
        return moment(datetime.strptime(text, form).replace(tzinfo=timezone.get_current_timezone()))
    return moment(value)


_When = Annotated[datetime | None, BeforeValidator(_moment)]


class _File(Shape):
    name: str = ""
    url: str = ""
    text: str = ""


class _Extra(Shape):
    model: Annotated[str, OrDefault] = ""
    reasoning: Annotated[str, OrDefault] = ""
    image: Annotated[str, OrDefault] = ""
    file: Annotated[_File | None, OrDefault] = None
    files: Annotated[list[_File], OrDefault] = Field(default_factory=list)
    media: Annotated[list[_File], OrDefault] = Field(default_factory=list)


class _Swipe(Shape):
    send_date: _When = None
    extra: Annotated[_Extra, OrDefault] = _Extra()


class _Message(_Swipe):
    mes: str
    name: str = ""
    is_user: bool = False
    is_system: bool = False
    """Also set on an ordinary message that is on show, but hidden from the model."""
    stamp: Annotated[str, OrDefault] = Field("", validation_alias="send_date")
    """As written, so that ids do not depend on the account's zone."""
    swipes: Annotated[list[str | None], OrDefault] = Field(default_factory=list)
    swipe_id: Annotated[int | None, OrDefault] = None
    swipe_info: Annotated[list[_Swipe | None], OrDefault] = Field(default_factory=list)


class _Header(Shape):
    character_name: str = ""
    create_date: Annotated[str, OrDefault] = ""
    chat_metadata: Annotated[dict[str, Any], OrDefault] = Field(default_factory=dict)


def recognises(item: dict[str, Any]) -> bool:
    return (
        {"user_name", "character_name"} <= item.keys()
        or "chat_metadata" in item
        or {"mes", "is_user"} <= item.keys()
    )


def read(member: Member, beside: Sequence[Member], progress: Progress) -> Iterator[Finding]:
    yield _finding(member)
    progress(1)


def _finding(member: Member) -> Finding:
    if member.size > decoding.RECORD_BYTES:
        return Skipped(member.path.name, "too_long")
    header, messages, broken = _lines(member)
    if broken and not messages:
        return Skipped(member.path.name, "broken")
    thread = _thread(header, messages)
    thread.title = thread.title or member.path.stem
    thread.left_out.update(("broken_lines", f"{member.path.name}:{number}") for number in broken)
    try:
        return as_finding(NAME, thread)
    except ValueError:
        return Skipped(member.path.name, "broken")


def _lines(member: Member) -> tuple[_Header, list[_Message], list[int]]:
    """Return the header, which a group's chat may lack, the messages, and the numbers of broken lines."""
    header, messages, broken = _Header(), list[_Message](), []
    for number, line in enumerate(decoding.lines(decoding.as_utf8(member)), start=1):
        try:
            match json.loads(line.data, strict=False):
                case dict(item) if not messages and "mes" not in item:
                    header = _Header.model_validate(item)
                case item:
                    messages.append(_Message.model_validate(item))
        except (ValueError, RecursionError):
            broken += [number] if line.data.strip() else []
    return header, messages, broken


def _thread(header: _Header, raws: list[_Message]) -> Thread:
    speakers = dict.fromkeys(raw.name for raw in raws if not (raw.is_user or raw.is_system))
    first = next(iter(speakers), "")
    character = first if header.character_name in _NO_NAME else header.character_name
    opening = next((raw.stamp for raw in raws if raw.is_user), "")
    key = header.create_date or header.chat_metadata.get("integrity") or opening
    thread = Thread(f"{character} {key}", character, _moment(header.create_date))
    thread.left_out.update(
        ("fields", name)
        for name in ("note_prompt", "scenario", "world_info")
        if header.chat_metadata.get(name)
    )
    for raw in raws:
        if raw.is_system and not (raw.is_user or raw.name in speakers or raw.name == character):
            thread.left_out["machinery", raw.name] += 1
        else:
            _add_swipes(thread, raw, "" if raw.is_user or raw.name in (first, character) else raw.name)
    return thread


def _add_swipes(thread: Thread, raw: _Message, speaker: str) -> None:
    """Add a message and its other swipes. `mes` is the one on show, with any edits."""
    parent = thread.messages[-1] if thread.messages else None
    texts = [text or "" for text in raw.swipes]
    by_text = texts.index(raw.mes) if raw.mes in texts else len(texts)
    shown = raw.swipe_id if raw.swipe_id is not None and 0 <= raw.swipe_id < len(texts) else by_text
    texts[shown : shown + 1] = [raw.mes]
    details = dict(enumerate(raw.swipe_info)) | {shown: raw}
    for number, text in enumerate(texts):
        swipe = details.get(number) or _Swipe(send_date=raw.send_date)
        # A swipe changes an answer's date, and the greeting's id must stay the same.
        key = raw.stamp if raw.is_user else "answer"
        message = Message(key, raw.is_user, swipe.send_date, model=swipe.extra.model, parent=parent)
        message.texts = [f"**{speaker}:** {text}" if speaker and text.strip() else text]
        message.reasoning, message.rank = [swipe.extra.reasoning], len(thread.messages) + len(thread.replaced)
        message.files = _files(swipe.extra) if number == shown else []
        (thread.messages if number == shown else thread.replaced).append(message)


def _files(extra: _Extra) -> list[File]:
    """Describe a message's files. They stay on its server, and the chat has at most their text."""
    picture = _File(url=extra.image) if extra.image else None
    files = [*filter(None, [extra.file, picture]), *extra.files, *extra.media]
    return [
        text_file(each.url or each.name, each.name, each.text)
        if each.text
        else File(each.url or each.name, each.name or each.url[-100:].rpartition("/")[2], None)
        for each in files
    ]
