"""Admin pages for connections and token usage. Nobody can read a key here."""

from django.contrib import admin

from conversations.admin.base import ReadOnlyAdmin
from conversations.models import Connection, Usage


@admin.register(Connection)
class ConnectionAdmin(ReadOnlyAdmin):
    # No filter may ask about these. The default connection's address can hold a password.
    text_fields = ("key", "url")
    fields = list_display = ("name", "provider", "private", "member_models")


@admin.register(Usage)
class UsageAdmin(ReadOnlyAdmin):
    list_display = ("account", "month", "model", "requests", "prompt_tokens", "reply_tokens")
    fields = (*list_display, "estimated_tokens")
    list_filter = ("month",)
