"""The admin page for facts."""

from uuid import UUID

from django.contrib import admin
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import LogAdmin
from conversations.models import Fact


@admin.register(Fact)
class FactAdmin(LogAdmin):
    account_path = "account"
    # The last three would tell what the text says, or said.
    text_fields = ("text", "quotes", "folded", "essential", "former_wordings")
    list_display = ("public_id", "account", "status", "by_hand", "said_at")
    list_filter = ("status", "account")
    list_select_related = ("account",)
    fields = (*list_display, "imported_from", "outdated_at", "changed_at", "replaced_by")

    @admin.display(description=_("quotes"))
    def quotes(self, fact: Fact) -> str:
        return "\n".join(dict.fromkeys(fact.sources.values_list("quote", flat=True)))

    def matching_id(self, public_id: UUID) -> Q:
        return Q(public_id=public_id)
