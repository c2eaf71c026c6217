"""Admin pages for MCP servers. An address or a header may hold a key, so neither is shown."""

from django.contrib import admin

from conversations.admin.base import ReadOnlyAdmin
from conversations.tools.mcp.models import AddedServer, Policy


@admin.register(AddedServer)
class AddedServerAdmin(ReadOnlyAdmin):
    text_fields = ("url", "headers")
    list_display = fields = ("name",)


@admin.register(Policy)
class PolicyAdmin(ReadOnlyAdmin):
    list_display = ("name", "trusted")
    fields = ("name", "trusted", "members")
