"""The admin page for steps."""

from uuid import UUID

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest

from conversations.admin.base import LogAdmin
from conversations.admin.log import SEARCH_HELP, turns_containing, turns_with_id
from conversations.models import Step


@admin.register(Step)
class StepAdmin(LogAdmin):
    account_path = "turn__account"
    search_help_text = SEARCH_HELP
    text_fields = ("arguments", "result", "sources")
    list_display = ("turn", "position", "attempt", "tool", "status", "reason", "created_at")
    list_filter = ("status",)
    list_select_related = ("turn",)
    fields = (*list_display, "round", "changes", "outside", "approved_at", "started_at", "finished_at")

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        # These are shown to nobody, and hold words too.
        hidden = lookup.partition("__")[0] in ("message", "notes", "pictures", "references")
        return not hidden and super().lookup_allowed(lookup, value, request)

    def matching_id(self, public_id: UUID) -> Q:
        return Q(turn__in=turns_with_id(public_id))

    def matching_text(self, request: HttpRequest, words: str) -> Q:
        return Q(turn__in=turns_containing(request, words))
