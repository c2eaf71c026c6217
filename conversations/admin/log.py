"""Admin pages for conversations, turns, replies and summaries.

Every search names the accounts, because each index on these large tables begins with the account.
"""

from uuid import UUID

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import READ_OTHERS_TEXT, LogAdmin
from conversations.models import Conversation, Reply, Summary, Turn
from conversations.recall.search import results
from pippa.accounts.authentication import account_of
from pippa.accounts.models import Account

MOST_TURNS = 100
SEARCH_HELP = format_lazy(
    _("A turn's or a conversation's id; or words, which find each account's {count} newest matches."),
    count=MOST_TURNS,
)


@admin.register(Conversation)
class ConversationAdmin(LogAdmin):
    account_path = "account"
    text_fields = ("title",)
    list_display = ("public_id", "account", "origin_surface", "state", "turn_count", "updated_at")
    list_filter = ("state", "origin_surface", "account")
    list_select_related = ("account",)
    fields = (
        *list_display,
        *("created_at", "model", "starred", "archived", "kept_apart", "temporary", "private"),
        *("fork_of", "version_of", "superseded", "project"),
    )

    def matching_id(self, public_id: UUID) -> Q:
        return Q(pk__in=_conversations_with_id(public_id))


@admin.register(Turn)
class TurnAdmin(LogAdmin):
    account_path = "account"
    search_help_text = SEARCH_HELP
    text_fields = ("text", "recordings")
    list_display = ("request_id", "account", "seq", "status", "attempt", "surface", "created_at")
    list_filter = ("status", "surface", "account")
    list_select_related = ("account",)
    fields = (*list_display, "conversation", "reply", "written_at", "pinned", "initiator", "reminder")

    @admin.display(description=_("recordings"))
    def recordings(self, turn: Turn) -> str:
        found = (each for each in turn.attachments if each.is_recording)
        return "\n\n".join(f"{each.name}: {each.transcript or each.problem}" for each in found)

    def matching_id(self, public_id: UUID) -> Q:
        return Q(pk__in=turns_with_id(public_id))

    def matching_text(self, request: HttpRequest, words: str) -> Q:
        return Q(pk__in=turns_containing(request, words))


@admin.register(Reply)
class ReplyAdmin(LogAdmin):
    account_path = "turn__account"
    search_help_text = SEARCH_HELP
    # A provider's error may quote the prompt.
    text_fields = ("text", "reasoning", "error_detail", "activity_detail")
    list_display = ("turn", "attempt", "status", "model", "error_code", "finished_at")
    list_filter = ("status",)
    list_select_related = ("turn",)
    fields = (*list_display, "started_at", "prompt_tokens", "reply_tokens", "context")

    def matching_id(self, public_id: UUID) -> Q:
        return Q(turn__in=turns_with_id(public_id))

    def matching_text(self, request: HttpRequest, words: str) -> Q:
        return Q(turn__in=turns_containing(request, words))


@admin.register(Summary)
class SummaryAdmin(LogAdmin):
    account_path = "conversation__account"
    text_fields = ("text",)
    list_display = ("conversation", "first_seq", "last_seq", "level", "model", "created_at")
    list_filter = ("provisional",)
    list_select_related = ("conversation",)
    fields = (*list_display, "merged_into", "provisional")

    def matching_id(self, public_id: UUID) -> Q:
        return Q(conversation__in=_conversations_with_id(public_id))


def _conversations_with_id(public_id: UUID) -> list[int]:
    named = Conversation.objects.filter(account__in=Account.objects.all(), public_id=public_id)
    return list(named.values_list("pk", flat=True))


def turns_with_id(public_id: UUID) -> QuerySet[Turn]:
    if conversations := _conversations_with_id(public_id):
        return Turn.objects.filter(conversation__in=conversations)
    return Turn.objects.filter(account__in=Account.objects.all(), request_id=public_id)


def turns_containing(request: HttpRequest, words: str) -> list[int]:
    accounts = Account.objects.all() if request.user.has_perm(READ_OTHERS_TEXT) else [account_of(request)]
    query = words[: results.LONGEST_QUERY]
    return [turn_id for account in accounts for turn_id in results.turn_ids(account.pk, query, MOST_TURNS)]
