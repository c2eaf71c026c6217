"""Import Pippa's own format. Every line is validated before the first is imported.

The lines are copied to a scratch file and only their offsets are kept, so conversations may be of any
length, and their turns may be interleaved, as they are when a script appends them as they happen.
"""

import json
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any
from uuid import UUID

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, ValidationError

from conversations.archive.sources import decoding
from conversations.archive.sources.bundle import Member, scratch_file
from conversations.archive.sources.findings import (
    Facts,
    Finding,
    Found,
    FoundProject,
    Instructions,
    Progress,
    Remark,
    Suggestions,
    complaint,
)
from conversations.facts.moving import FactRecord
from conversations.facts.suggestions import SuggestionRecord
from conversations.log.importing import Arrival
from conversations.log.importing.projects import ProjectRecord
from conversations.log.importing.records import ConversationRecord, Text, TurnRecord
from conversations.log.importing.types import Contents
from conversations.reminders.moving import ReminderRecord
from pippa.errors import Refusal

NAME = "Pippa"
VERSION = 1
CHECKING_SHARE = 0.15


class _TurnParent(BaseModel):
    conversation_id: UUID


class _Account(BaseModel):
    instructions: Text = Field("", max_length=4000)


@dataclass
class _Entry:
    record: ConversationRecord | None = None
    first_line: int = 0
    empty_answers: int = 0
    offsets: "array[int]" = field(default_factory=lambda: array("q"))


def recognises(item: dict[str, Any]) -> bool:
    return item.get("type") in ("pippa", "conversation", "turn", "fact", "project")


def read(member: Member, beside: Sequence[Member], progress: Progress) -> Iterator[Finding]:
    with scratch_file() as scratch:
        index = _Index(member, scratch)
        index.build(progress)
        yield from index.other_findings
        files, total, done = _files(beside, index.attachment_ids), max(scratch.tell(), 1), 0
        yield from (FoundProject(record, files) for record in index.projects)

        def turns(offsets: Sequence[int]) -> Iterator[TurnRecord]:
            nonlocal done
            seen = set()
            for offset in offsets:
                scratch.seek(offset)
                line = scratch.readline()
                done += len(line)
                progress(CHECKING_SHARE + (1 - CHECKING_SHARE) * min(done / total, 1))
                turn = TurnRecord.model_validate(json.loads(line))
                if turn.request_id.int not in seen:
                    seen.add(turn.request_id.int)
                    yield turn

        for record, entry in index.conversations():
            arrival = Arrival(record, partial(turns, entry.offsets), files)
            name = record.title if record.title and not record.title_seq else str(record.id)
            yield Found(name, arrival, questions=len(entry.offsets), empty_answers=entry.empty_answers)
        if index.facts:
            yield Facts(index.facts)
        if index.suggestions:
            yield Suggestions(index.suggestions)
        yield from index.reminders


class _Index:
    """The validated lines of a file, as offsets into the scratch file for each conversation."""

    def __init__(self, member: Member, scratch: IO[bytes]) -> None:
        self._member, self._scratch = member, scratch
        self._entries: dict[UUID, _Entry] = {}
        self.other_findings: list[Finding] = []
        self.projects: list[ProjectRecord] = []
        self.facts: list[FactRecord] = []
        self.suggestions: list[SuggestionRecord] = []
        self.reminders: list[ReminderRecord] = []
        self._lists: dict[str, tuple[list[Any], type[BaseModel]]] = {
            "fact": (self.facts, FactRecord),
            "suggestion": (self.suggestions, SuggestionRecord),
            "reminder": (self.reminders, ReminderRecord),
        }
        self.attachment_ids: set[UUID] = set()

    def build(self, progress: Progress) -> None:
        for number, line in enumerate(decoding.lines(decoding.as_utf8(self._member)), start=1):
            if not line.whole:
                raise self._refusal(number, _("it is longer than 64 MB"))
            if not line.data.strip():
                continue
            try:
                self._add_line(number, line.data)
            except ValidationError as error:
                raise self._refusal(number, complaint(error)) from None
            except (ValueError, RecursionError):
                raise self._refusal(number, _("each line must be one whole JSON object")) from None
            progress(CHECKING_SHARE * min(self._scratch.tell() / self._member.size, 1))
        for entry in self._entries.values():
            if entry.record is None:
                raise self._refusal(entry.first_line, _("no line describes this turn's conversation"))

    def conversations(self) -> Iterator[tuple[ConversationRecord, _Entry]]:
        return ((entry.record, entry) for entry in self._entries.values() if entry.record)

    def _add_line(self, number: int, line: bytes) -> None:
        match item := json.loads(line):
            case {"type": "turn"}:
                turn = TurnRecord.model_validate(item)
                entry = self._entry(_TurnParent.model_validate(item).conversation_id, number)
                entry.offsets.append(self._scratch.tell())
                # Any other status says why there is no answer.
                entry.empty_answers += item.get("status") in (None, "answered") and not turn.answer.strip()
                self.attachment_ids.update(each.id for each in turn.attachments)
                self._scratch.write(line + b"\n")
            case {"type": "conversation"}:
                record = ConversationRecord.model_validate(item)
                self._entry(record.id, number).record = record
            case {"type": "project"}:
                self.projects.append(ProjectRecord.model_validate(item))
                self.attachment_ids.update(each.id for each in self.projects[-1].attachments)
            case {"type": str(kind)} if kind in self._lists:
                records, model = self._lists[kind]
                records.append(model.model_validate(item))
            case {"type": "account"}:
                self.other_findings.append(Instructions(_Account.model_validate(item).instructions))
            case {"type": "pippa"}:
                if item.get("version") not in (VERSION, str(VERSION)):
                    problem = _("this Pippa reads version 1 of the format, not %(version).20r. Upgrade her")
                    raise self._refusal(number, problem % {"version": item.get("version")})
            case {"type": str(kind)} if not item.keys() & {"request_id", "origin_surface"}:
                self.other_findings.append(Remark("unknown_records", f"{number}: {kind[:40]}"))
            case _:
                raise self._refusal(number, _('its type must be "conversation" or "turn"'))

    def _entry(self, conversation_id: UUID, number: int) -> _Entry:
        return self._entries.setdefault(conversation_id, _Entry(first_line=number))

    def _refusal(self, number: int, problem: str) -> Refusal:
        message = _("%(name)s, line %(number)d: %(problem)s. Nothing in it was imported.")
        return Refusal(
            "invalid", message % {"name": self._member.path.name, "number": number, "problem": problem}
        )


def _files(members: Sequence[Member], wanted: set[UUID]) -> dict[UUID, Contents]:
    files: dict[UUID, Contents] = {}
    for member in members:
        with suppress(ValueError):
            if member.path.parent.name == "files" and (file_id := UUID(member.path.stem)) in wanted:
                member.used = True
                files[file_id] = member.chunks
    return files
