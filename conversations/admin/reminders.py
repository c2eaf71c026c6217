"""The admin page for reminders."""

from uuid import UUID

from django.contrib import admin
from django.db.models import Q

from conversations.admin.base import LogAdmin
from conversations.models import Reminder


@admin.register(Reminder)
class ReminderAdmin(LogAdmin):
    account_path = "account"
    text_fields = ("text",)
    list_display = ("public_id", "account", "kind", "status", "next_at", "failures")
    list_filter = ("status", "kind", "account")
    list_select_related = ("account",)
    fields = (*list_display, "conversation", "source", "at", "cron", "time_zone", "starts_at", "created_at")

    def matching_id(self, public_id: UUID) -> Q:
        return Q(public_id=public_id) | Q(conversation__public_id=public_id)
