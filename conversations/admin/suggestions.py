"""The admin page for suggestions."""

from uuid import UUID

from django.contrib import admin
from django.db.models import Q

from conversations.admin.base import LogAdmin
from conversations.models import Suggestion


@admin.register(Suggestion)
class SuggestionAdmin(LogAdmin):
    account_path = "account"
    # The id derives from the text, so it would confirm a guess.
    text_fields = ("text", "public_id")
    list_display = ("id", "account", "kind", "source", "status", "said_at")
    list_filter = ("status", "account")
    list_select_related = ("account",)
    fields = (*list_display, "project_id")

    def matching_id(self, public_id: UUID) -> Q:
        return Q(project_id=public_id)
