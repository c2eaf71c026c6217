"""API views that list, set, change, snooze and end reminders."""

from datetime import datetime
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations import limits, reminders
from conversations.reminders import listing
from conversations.reminders.serializers import ReminderSerializer
from pippa.accounts.authentication import account_of
from pippa.base.api.parsing import IdField, TextField, parsed
from pippa.base.api.schema import refusals

SCHEDULE_REFUSALS = ("time_passed", "too_often", "too_many_reminders")


class LocalTimeField(serializers.DateTimeField):
    """A time that is left without an offset if it came without one, to be read in the reminder's zone."""

    def enforce_timezone(self, value: datetime) -> datetime:
        return value


class ReminderFieldsSerializer(serializers.Serializer[Any]):
    text = TextField(required=False, help_text="10,000 characters at most.")
    kind = TextField(required=False, help_text="`say`, the default, or `ask`.")
    at = LocalTimeField(
        required=False, allow_null=True, help_text="Once, at this time. With no offset it is in `time_zone`."
    )
    cron = TextField(required=False, allow_null=True, help_text="Repeatedly, by five cron fields.")
    time_zone = TextField(required=False, help_text="An IANA zone. By default, the account's.")
    starts_at = LocalTimeField(required=False, allow_null=True, help_text="No repeat comes before this.")

    def validate_cron(self, cron: str | None) -> str:
        return cron or ""


class NewReminderSerializer(ReminderFieldsSerializer):
    id = IdField()
    text = TextField(help_text="10,000 characters at most.")
    conversation_id = IdField(required=False, help_text="By default, one that is kept for reminders.")


class ReminderChangeSerializer(ReminderFieldsSerializer):
    paused = serializers.BooleanField(required=False)


class SnoozeSerializer(serializers.Serializer[Any]):
    id = IdField(help_text="For the new reminder.")
    minutes = serializers.IntegerField(min_value=1, max_value=limits.SNOOZE_MINUTES, default=10)


class RemindersSerializer(serializers.Serializer[Any]):
    results = ReminderSerializer(many=True)


class Reminders(APIView):
    @extend_schema(operation_id="reminders_list", responses=RemindersSerializer)
    def get(self, request: Request) -> Response:
        """The active reminders, soonest first, and then the paused ones."""
        return Response(RemindersSerializer({"results": listing.standing(account_of(request))}).data)

    @extend_schema(
        request=NewReminderSerializer,
        responses={200: ReminderSerializer, 201: ReminderSerializer},
        extensions=refusals(
            "temporary_conversation",
            *SCHEDULE_REFUSALS,
            "reminder_ended",
            "conversation_not_found",
            "conversation_deleted",
        ),
    )
    def post(self, request: Request) -> Response:
        """Set a reminder, with either `at` or `cron`. The same id again changes nothing."""
        body = parsed(NewReminderSerializer, request.data)
        reminder, created = reminders.set_reminder(account_of(request), body.pop("id"), **body)
        return Response(ReminderSerializer(reminder).data, status=201 if created else 200)


class OneReminder(APIView):
    @extend_schema(responses=ReminderSerializer)
    def get(self, request: Request, reminder_id: UUID) -> Response:
        """The reminder, even once it is done."""
        return Response(ReminderSerializer(listing.reminder(account_of(request), reminder_id)).data)

    @extend_schema(
        request=ReminderChangeSerializer,
        responses=ReminderSerializer,
        extensions=refusals(*SCHEDULE_REFUSALS),
    )
    def patch(self, request: Request, reminder_id: UUID) -> Response:
        """Change, pause or resume it. Times that passed while it was paused are left out."""
        changes = parsed(ReminderChangeSerializer, request.data)
        reminder = reminders.change_reminder(account_of(request), reminder_id, **changes)
        return Response(ReminderSerializer(reminder).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, reminder_id: UUID) -> Response:
        """End it for good, and erase its words. The turns that it has begun stay."""
        reminders.end_reminder(account_of(request), reminder_id)
        return Response(status=204)


class Snooze(APIView):
    @extend_schema(
        request=SnoozeSerializer,
        responses={200: ReminderSerializer, 201: ReminderSerializer},
        extensions=refusals("not_a_reminder", "too_many_reminders", "reminder_ended"),
    )
    def post(self, request: Request, request_id: UUID) -> Response:
        """Have a reminder's turn come once more. It replaces a snooze of that turn that is still waiting."""
        body = parsed(SnoozeSerializer, request.data)
        reminder, created = reminders.snooze(account_of(request), request_id, body["id"], body["minutes"])
        return Response(ReminderSerializer(reminder).data, status=201 if created else 200)
