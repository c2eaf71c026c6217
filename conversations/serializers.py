"""Serialize the log as JSON for the API and its event streams."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from conversations import markdown, providers, reading
from conversations.answering import status_messages
from conversations.attachments import notices as attachment_notices
from conversations.browsing import pagers
from conversations.facts import listing
from conversations.models import Attachment, Conversation, Fact, Reply, Step, Turn
from conversations.reminders import listing as reminder_listing
from conversations.reminders import wording as reminder_wording
from conversations.reminders.serializers import BriefReminderSerializer
from conversations.tools.serializers import SourceSerializer, StepSerializer, sources_of
from conversations.tools.web import coverage


class ConversationSerializer(serializers.ModelSerializer[Conversation]):
    id = serializers.UUIDField(source="public_id")
    fork_of = serializers.UUIDField(source="fork_of.public_id", default=None, allow_null=True)
    project_id = serializers.UUIDField(source="project.public_id", default=None, allow_null=True)
    deleted = serializers.SerializerMethodField(help_text="True only in the account's events.")

    class Meta:
        model = Conversation
        fields = read_only_fields = (
            *("id", "title", "origin_surface", "turn_count", "created_at", "updated_at", "unseen"),
            *("starred", "archived", "kept_apart", "private", "model", "family", "fork_of", "deleted"),
            *("project_id", "apart_by_project"),
            *("version_of", "superseded", "is_fork", "temporary"),
        )

    def get_deleted(self, conversation: Conversation) -> bool:
        return conversation.state == Conversation.State.DELETED


class UnreadRestSerializer(serializers.Serializer[Any]):
    tokens = serializers.IntegerField(help_text="About how many the summary model would have to read.")
    from_page = serializers.IntegerField(allow_null=True)


class AttachmentSerializer(serializers.ModelSerializer[Attachment]):
    id = serializers.UUIDField(source="public_id")
    problem = serializers.SerializerMethodField(help_text="Why it could not be read, or not all of it.")
    notice = serializers.SerializerMethodField(help_text="What else was left out of it, or guessed.")
    unread_rest = UnreadRestSerializer(
        source="notes.unread_rest", allow_null=True, help_text="The part that is read only on request."
    )

    class Meta:
        model = Attachment
        fields = read_only_fields = (
            *("id", "name", "content_type", "size", "sha256"),
            *("reading", "problem", "notice", "unread_rest"),
            *("is_recording", "voice_note", "duration", "transcript"),
        )

    def get_problem(self, attachment: Attachment) -> str | None:
        return attachment_notices.explain(attachment.problem) if attachment.problem else None

    def get_notice(self, attachment: Attachment) -> str | None:
        return attachment_notices.notice(attachment.notes) or None


class FailureSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    message = serializers.CharField()


def failure_of(reply: Reply | None) -> dict[str, str] | None:
    if reply is None or reply.status != Reply.Status.FAILED:
        return None
    message = status_messages.failure(reply.error_code, for_owner=reply.turn.account.is_superuser)
    return {"code": reply.error_code, "message": message}


def notices_of(turn: Turn) -> list[str]:
    """Return the notices for the turn's current reply, and the error of a later attempt that failed."""
    codes = turn.reply.notices if turn.reply else []
    if turn.step_count and any(step.status == Step.Status.UNKNOWN for step in turn.steps.all()):
        codes = [*codes, "step_unknown"]
    notices = [status_messages.notice(code) for code in codes] + coverage.notices(reading.steps(turn))
    if turn.due_at and turn.is_overdue and not turn.is_statement:
        notices.append(reminder_wording.apology(turn.due_at, turn.account.zone))
    if turn.reply and turn.reply.attempt < turn.attempt:
        later_failure = failure_of(turn.replies.filter(attempt=turn.attempt).first())
        notices += [later_failure["message"]] if later_failure else []
    return notices


class NotedFactSerializer(serializers.ModelSerializer[Fact]):
    id = serializers.UUIDField(source="public_id")

    class Meta:
        model = Fact
        fields = read_only_fields = ("id", "text")


class ModelNameField(serializers.CharField):
    """A model's name, without its connection and provider."""

    def to_representation(self, value: str) -> str:
        return providers.model_name(value)


class TurnSerializer(serializers.ModelSerializer[Turn]):
    # With `is_new` in its context, it does not look for what only an answer or a job can add to a turn.
    conversation_id = serializers.UUIDField(source="conversation.public_id")
    text = serializers.CharField(source="typed", help_text="As it was sent, without any transcript.")
    attachments = AttachmentSerializer(many=True)
    answer = serializers.CharField()
    answer_html = serializers.SerializerMethodField()
    reasoning = serializers.CharField(source="reply.reasoning", default="")
    model = serializers.CharField(source="reply.model", default="")
    model_name = ModelNameField(source="reply.model", default="")
    error = serializers.SerializerMethodField()
    notices = serializers.SerializerMethodField()
    facts = serializers.SerializerMethodField(help_text="What Pippa noted from this message.")
    steps = serializers.SerializerMethodField(help_text="The calls to tools behind the answer, in order.")
    sources = serializers.SerializerMethodField(help_text="The web pages that those calls read or found.")
    reminders = serializers.SerializerMethodField(help_text="Those set in this turn, or that snooze it.")
    versions = serializers.SerializerMethodField(
        help_text="If it was edited, a conversation for each wording, oldest first. One is its own."
    )
    verbatim_from = serializers.SerializerMethodField(
        help_text="The first turn that was replayed word for word for this answer."
    )

    class Meta:
        model = Turn
        fields = read_only_fields = (
            *("request_id", "conversation_id", "seq", "surface", "created_at", "written_at", "text"),
            *("attachments", "status", "attempt", "answer", "answer_html", "reasoning", "model"),
            *("error", "notices", "pinned", "verbatim_from", "facts", "initiator", "search_web"),
            *("steps", "sources", "reminders", "versions", "model_name"),
        )

    def get_answer_html(self, turn: Turn) -> str:
        return markdown.render(turn.answer)

    @extend_schema_field(FailureSerializer(allow_null=True))
    def get_error(self, turn: Turn) -> dict[str, str] | None:
        return failure_of(turn.reply) if turn.status == Turn.Status.FAILED else None

    def get_notices(self, turn: Turn) -> list[str]:
        return notices_of(turn)

    @extend_schema_field(NotedFactSerializer(many=True))
    def get_facts(self, turn: Turn) -> list[dict[str, str]]:
        noted = [] if self.context.get("is_new") else listing.noted(turn)
        return [{"id": str(fact.public_id), "text": fact.text} for fact in noted]

    @extend_schema_field(StepSerializer(many=True))
    def get_steps(self, turn: Turn) -> list[Any]:
        return [StepSerializer(step).data for step in reading.steps(turn)]

    @extend_schema_field(SourceSerializer(many=True))
    def get_sources(self, turn: Turn) -> list[dict[str, str]]:
        return sources_of(reading.steps(turn))

    @extend_schema_field(BriefReminderSerializer(many=True))
    def get_reminders(self, turn: Turn) -> list[dict[str, str]]:
        reminders = [] if self.context.get("is_new") else reminder_listing.set_in(turn)
        return [BriefReminderSerializer(each).data for each in reminders]

    def get_versions(self, turn: Turn) -> list[str]:
        found = self.context["pagers"] if "pagers" in self.context else pagers.for_turns([turn])
        return [str(each) for each in found[turn.pk].ids] if turn.pk in found else []

    def get_verbatim_from(self, turn: Turn) -> int | None:
        parts = turn.reply.context.get("parts", []) if turn.reply else []
        return next((part["first_seq"] for part in parts if part["kind"] == "verbatim"), None)


class AttemptSerializer(serializers.ModelSerializer[Reply]):
    answer = serializers.CharField(source="text")
    model_name = ModelNameField(source="model")
    answer_html = serializers.SerializerMethodField()
    error = serializers.SerializerMethodField()
    steps = serializers.SerializerMethodField()
    sources = serializers.SerializerMethodField()

    class Meta:
        model = Reply
        fields = read_only_fields = (
            "attempt",
            "status",
            "model",
            "model_name",
            "answer",
            "answer_html",
            "reasoning",
            "error",
            "steps",
            "sources",
        )

    @extend_schema_field(SourceSerializer(many=True))
    def get_sources(self, reply: Reply) -> list[dict[str, str]]:
        return sources_of(reading.steps(reply.turn, reply.attempt))

    @extend_schema_field(StepSerializer(many=True))
    def get_steps(self, reply: Reply) -> list[Any]:
        return [StepSerializer(step).data for step in reading.steps(reply.turn, reply.attempt)]

    def get_answer_html(self, reply: Reply) -> str:
        return markdown.render(reply.text)

    @extend_schema_field(FailureSerializer(allow_null=True))
    def get_error(self, reply: Reply) -> dict[str, str] | None:
        return failure_of(reply)
