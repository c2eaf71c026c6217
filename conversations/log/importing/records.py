"""The records of the log format. An export is written from them, and every importer produces them.

Fields that a later version adds are ignored, and all but the ids and the question have a default.
"""

import json
from base64 import b64decode, b64encode
from datetime import UTC, datetime
from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from conversations import limits
from conversations.models import PartKind, Reply, Step, Turn
from conversations.models.steps import (
    LONGEST_TOOL_NAME,
    MOST_PICTURES,
    is_picture,
    is_source,
    parse_arguments,
)
from pippa.accounts.models import Surface
from pippa.base.text import one_line, storable

MESSAGE_CHARACTERS = 8_000_000
"""Well above what can be sent here, since other products have other limits and nothing should be cut."""
FIRST_PART_KINDS = ("verbatim", "summary", "digest", "recalled", "pinned")


def _text(value: Any) -> Any:
    return storable(value) if isinstance(value, str) else "" if value is None else value


def _message(text: str) -> str:
    if len(text) > MESSAGE_CHARACTERS:
        raise ValueError("a message can hold 8 million characters at most")
    return text


def _line(limit: int) -> AfterValidator:
    return AfterValidator(lambda text: one_line(text, limit))


def _moment(value: datetime) -> datetime:
    # The years at the calendar's ends overflow in some reader's time zone.
    if not 1 < value.year < 9999:
        raise ValueError("the year is out of range")
    return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


Text = Annotated[str, BeforeValidator(_text)]
Message = Annotated[Text, AfterValidator(_message)]
ModelName = Annotated[Text, _line(200)]
ToolName = Annotated[Text, _line(LONGEST_TOOL_NAME)]
Code = Annotated[Text, _line(40)]
Moment = Annotated[datetime, AfterValidator(_moment)]
Json = Annotated[dict[str, Any], AfterValidator(lambda value: parse_arguments(json.dumps(value)) or {})]
Count = Annotated[int, Field(ge=0, le=10**9)]


class Record(BaseModel, defer_build=True):
    """Its validator is built on first use, since most processes never import or export anything."""


class ConversationRecord(Record):
    id: UUID
    title: Annotated[Text, _line(limits.TITLE_CHARACTERS)] = ""
    origin_surface: Surface = Surface.IMPORT
    created_at: Moment | None = None
    updated_at: Moment | None = None
    title_seq: Count | None = None
    starred: bool = False
    archived: bool = False
    kept_apart: bool = False
    project_id: UUID | None = None
    apart_by_project: bool = False
    private: bool = False
    model: ModelName = ""
    family: UUID | None = None
    fork_of: UUID | None = None
    fork_before_seq: Count | None = None
    version_of: UUID | None = None
    superseded: bool = False


class AttachmentRecord(Record):
    id: UUID
    name: Annotated[Text, _line(limits.FILE_NAME_CHARACTERS)] = ""
    sha256: str | None = None
    voice_note: bool = False
    duration: Annotated[float, Field(ge=0, le=10**9)] | None = None
    transcript: Message | None = None


class PartRecord(Record):
    """One part of a prompt. Its primary keys mean nothing in another database, so they become 0."""

    kind: PartKind
    first_seq: Count
    last_seq: Count
    tokens: Count
    room: Count | None = None
    places: list[Count] | None = None
    summary_id: int | None = None
    source: int | None = None

    @model_validator(mode="after")
    def _without_keys(self) -> Self:
        self.summary_id = 0 if self.kind == PartKind.SUMMARY else None
        self.source = None if self.source is None else 0
        self.room = (self.room or 0) if self.kind in (PartKind.DIGEST, PartKind.SAID) else None
        return self


class ToolsRecord(Record):
    names: list[ToolName]
    tokens: Count
    step_tokens: Count


class ContextRecord(Record):
    budget_tokens: Count
    used_tokens: Count
    yielded: list[Code] = Field(default_factory=list)
    parts: list[PartRecord]
    tools: ToolsRecord | None = None
    later_parts: dict[Count, PartRecord] = Field(default_factory=dict, exclude=True)
    """By their place among `parts`, those of kinds for which Pippa 0.1 would refuse the whole file."""

    @model_validator(mode="after")
    def _merge_parts(self) -> Self:
        for place in sorted(self.later_parts):
            self.parts.insert(place, self.later_parts[place])
        return self


def portable(context: dict[str, Any]) -> dict[str, Any]:
    """Return a prompt's list of parts without the keys that are valid only in this database."""
    return context and ContextRecord.model_validate(context).model_dump(mode="json", exclude_none=True)


def exported(context: dict[str, Any]) -> dict[str, Any]:
    """Return it portable, and in a form that every release reads."""
    if not (context := portable(context)):
        return context
    parts = context["parts"]
    later = {str(place): part for place, part in enumerate(parts) if part["kind"] not in FIRST_PART_KINDS}
    first = [part for part in parts if part["kind"] in FIRST_PART_KINDS]
    return context | {"parts": first, "later_parts": later} if later else context


class ReplyRecord(Record):
    attempt: Count = 1
    status: Reply.Status = Reply.Status.ANSWERED
    model: ModelName = ""
    text: Text = ""
    reasoning: Text = ""
    error_code: Code = ""
    error_detail: Text = ""
    notices: list[Code] = Field(default_factory=list)
    prompt_tokens: Count | None = None
    reply_tokens: Count | None = None
    started_at: Moment | None = None
    finished_at: Moment | None = None
    context: Annotated[dict[str, Any], AfterValidator(portable)] = Field(default_factory=dict)


class SourceRecord(Record):
    title: Text = ""
    url: str


class PictureRecord(Record):
    content_type: str
    base64: Annotated[str, AfterValidator(lambda text: b64encode(b64decode(text)).decode())]


class StepRecord(Record):
    id: UUID
    tool: ToolName
    status: Step.Status
    attempt: Count = 1
    round: Annotated[int, Field(ge=0, le=1000)] = 1
    changes: bool = False
    outside: bool = False
    reason: Annotated[Code, AfterValidator(lambda code: code if code in Step.Reason.values else "")] = ""
    created_at: Moment | None = None
    approved_at: Moment | None = None
    started_at: Moment | None = None
    finished_at: Moment | None = None
    arguments: Message = ""
    result: Message = ""
    references: list[Json] = Field(default_factory=list)
    notes: Json = Field(default_factory=dict)
    sources: list[SourceRecord] = Field(default_factory=list)
    pictures: list[PictureRecord] = Field(default_factory=list, max_length=MOST_PICTURES)

    @model_validator(mode="after")
    def _settle(self) -> Self:
        """End an unfinished step, so that nothing imported runs, and keep only what is safe to show."""
        if self.status in Step.UNFINISHED:
            ended = Step.Status.UNKNOWN if self.changes and self.started_at else Step.Status.FAILED
            self.status = Step.Status.DECLINED if self.status == Step.Status.AWAITING_APPROVAL else ended
            self.reason = Step.Reason.INTERRUPTED
        if self.status == Step.Status.DECLINED:
            self.started_at = None
        self.sources = [each for each in self.sources if is_source(dict(each))]
        self.pictures = [each for each in self.pictures if is_picture(dict(each))]
        return self


class TurnRecord(Record):
    """A turn. `answer` is the text of the attempt numbered `shown`, which `replies` does not repeat."""

    request_id: UUID
    text: Message
    answer: Message = ""
    created_at: Moment | None = None
    written_at: Moment | None = None
    surface: Surface | None = None
    initiator: Turn.Initiator = Turn.Initiator.PERSON
    due_at: Moment | None = None
    status: Turn.Status | None = None
    pinned: bool = False
    search_web: bool = False
    copied_from: UUID | None = None
    copy_key: UUID | None = None
    forgotten_files: list[UUID] = Field(default_factory=list)
    attachments: list[AttachmentRecord] = Field(default_factory=list, max_length=1000)
    attempt: Count = 1
    shown: Count | None = None
    replies: list[ReplyRecord] = Field(default_factory=list)
    steps: list[StepRecord] = Field(default_factory=list)

    @model_validator(mode="after")
    def _settle(self) -> Self:
        """Cancel unfinished attempts, so that nothing imported waits for a model."""
        attempts = {reply.attempt: reply for reply in self.replies}
        if len(attempts) < len(self.replies):
            raise ValueError("two replies have one attempt number")
        if self.answer and self.shown not in attempts:
            self.shown = max(attempts, default=0) + 1
            attempts[self.shown] = ReplyRecord(attempt=self.shown, status=self._status_of_bare_answer())
        if self.shown in attempts:
            attempts[self.shown].text = self.answer
        self.replies = [attempts[number] for number in sorted(attempts)]
        self.attempt = max(self.attempt, *attempts, *(step.attempt for step in self.steps), 1)
        for reply in self.replies:
            if reply.status == Reply.Status.ANSWERING:
                reply.status = Reply.Status.CANCELLED
        if self.status is None or self.status in Turn.UNFINISHED:
            self.status = Turn.Status.CANCELLED
            if good := [reply for reply in self.replies if reply.status == Reply.Status.ANSWERED]:
                self.status, self.shown, self.answer = Turn.Status.ANSWERED, good[-1].attempt, good[-1].text
        return self

    def _status_of_bare_answer(self) -> Reply.Status:
        if self.status in (None, Turn.Status.ANSWERED):
            return Reply.Status.ANSWERED
        return Reply.Status.FAILED if self.status == Turn.Status.FAILED else Reply.Status.CANCELLED

    @property
    def on_show(self) -> ReplyRecord | None:
        return next((reply for reply in self.replies if reply.attempt == self.shown), None)
