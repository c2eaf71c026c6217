from django.contrib import admin

from conversations.admin.base import LogAdmin
from conversations.models import Conversation, Reply, Summary, Turn


@admin.register(Conversation)
class ConversationAdmin(LogAdmin):
    account_path = "account"
    id_paths = ("public_id",)
    text_fields = ("title",)
    list_display = ("public_id", "account", "origin_surface", "state", "turn_count", "updated_at")
    list_filter = ("state", "origin_surface", "account")
    list_select_related = ("account",)
    fields = (*list_display, "created_at", "model", "starred", "archived", "kept_apart", "fork_of")


@admin.register(Turn)
class TurnAdmin(LogAdmin):
    account_path = "account"
    id_paths = ("request_id", "conversation__public_id")
    text_fields = ("text",)
    list_display = ("request_id", "account", "seq", "status", "attempt", "surface", "created_at")
    list_filter = ("status", "surface", "account")
    list_select_related = ("account",)
    fields = (*list_display, "conversation", "reply", "written_at", "pinned")


@admin.register(Reply)
class ReplyAdmin(LogAdmin):
    account_path = "turn__account"
    id_paths = ("turn__request_id",)
    # A provider's error may quote the prompt.
    text_fields = ("text", "reasoning", "error_detail", "activity_detail")
    list_display = ("turn", "attempt", "status", "model", "error_code", "finished_at")
    list_filter = ("status",)
    list_select_related = ("turn",)
    fields = (*list_display, "started_at", "prompt_tokens", "reply_tokens", "context")


@admin.register(Summary)
class SummaryAdmin(LogAdmin):
    account_path = "conversation__account"
    id_paths = ("conversation__public_id",)
    text_fields = ("text",)
    list_display = ("conversation", "first_seq", "last_seq", "level", "model", "created_at")
    list_filter = ("provisional",)
    list_select_related = ("conversation",)
    fields = (*list_display, "merged_into", "provisional")
