"""Serialize a reminder for the API, by itself and in the turn that set it."""

from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from conversations.models import Reminder
from conversations.reminders import listing, wording
from conversations.reminders.repeats import Repeat


class RepeatSerializer(serializers.Serializer[Repeat]):
    every = serializers.CharField(help_text="`day`, `weekday`, `week` or `month`.")
    time = serializers.SerializerMethodField(help_text="`HH:MM`, in the reminder's zone.")
    weekdays = serializers.ListField(child=serializers.IntegerField(), help_text="Monday is 1.")
    day = serializers.IntegerField(allow_null=True)

    def get_time(self, repeat: Repeat) -> str:
        return f"{repeat.time:%H:%M}"


class BriefReminderSerializer(serializers.ModelSerializer[Reminder]):
    id = serializers.UUIDField(source="public_id")
    kind = serializers.CharField(help_text="`say` or `ask`.")
    status = serializers.CharField(help_text="`active`, `paused`, or `done` once it has no time left.")
    when = serializers.SerializerMethodField(help_text="Its schedule, in words.")

    class Meta:
        model = Reminder
        fields: tuple[str, ...] = ("id", "text", "kind", "status", "when")
        read_only_fields = fields

    def get_when(self, reminder: Reminder) -> str:
        return wording.when(reminder)


class ReminderSerializer(BriefReminderSerializer):
    conversation_id = serializers.UUIDField(source="conversation.public_id")
    conversation_title = serializers.CharField(source="conversation.title")
    paused = serializers.SerializerMethodField()
    problem = serializers.SerializerMethodField(help_text="Why it paused itself.")
    repeat = serializers.SerializerMethodField(help_text="`cron` as the forms show it, if they can.")
    upcoming = serializers.SerializerMethodField(help_text="Its next five times, or as many as it has.")

    class Meta(BriefReminderSerializer.Meta):
        fields = read_only_fields = (
            *BriefReminderSerializer.Meta.fields,
            *("conversation_id", "conversation_title", "paused", "problem"),
            *("at", "cron", "time_zone", "starts_at", "repeat", "upcoming", "created_at"),
        )

    def get_paused(self, reminder: Reminder) -> bool:
        return reminder.status == Reminder.Status.PAUSED

    def get_problem(self, reminder: Reminder) -> str | None:
        return wording.problem(reminder) or None

    @extend_schema_field(RepeatSerializer(allow_null=True))
    def get_repeat(self, reminder: Reminder) -> dict[str, Any] | None:
        repeat = Repeat.of(reminder.cron)
        return RepeatSerializer(repeat).data if repeat else None

    def get_upcoming(self, reminder: Reminder) -> list[datetime]:
        return listing.upcoming(reminder)
