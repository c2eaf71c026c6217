"""The admin page that lists devices' outboxes and requests resets."""

from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import ReadOnlyAdmin
from outbox import health
from outbox.models import Condition, Outbox
from outbox.push import admin as push_admin  # noqa: F401  Registers its pages.


class ConditionFilter(admin.SimpleListFilter):
    title = _("condition")
    parameter_name = "condition"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, Any]]:
        return Condition.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(condition=self.value()) if self.value() else queryset


class ResetFilter(admin.SimpleListFilter):
    title = _("reset")
    parameter_name = "reset"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, Any]]:
        return [("requested", _("Requested")), ("done", _("Done"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.value():
            return queryset
        return queryset.filter(reset_requested_at__isnull=False, reset_done_at__isnull=self.value() != "done")


@admin.register(Outbox)
class OutboxAdmin(ReadOnlyAdmin):
    list_display = (
        *("device", "account", "health", "reset_state"),
        *("queued_count", "syncing_count", "synced_count", "failed_count", "oldest_unsent", "last_heard"),
    )
    fields = (
        *list_display,
        "seal_id",
        "sealed_because",
        "damaged_copies",
        "reset_requested_at",
        "reset_done_at",
    )
    list_filter = (ConditionFilter, ResetFilter, "device__surface", "device__account")
    search_fields = ("device__name", "device__account__username")
    ordering = ("-reported_at",)
    actions = ("reset",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Outbox]:
        return Outbox.objects.in_use().select_related("device__account")

    def has_reset_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("outbox.reset_outbox")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request, obj) or self.has_reset_permission(request)

    @admin.action(description=_("Reset the selected sealed outboxes"), permissions=["reset"])
    def reset(self, request: HttpRequest, chosen: QuerySet[Outbox]) -> HttpResponse | None:
        if "confirmed" in request.POST:
            for outbox in chosen:
                self._request_reset(request, outbox)
            return None
        context = {
            **self.admin_site.each_context(request),
            "title": _("Reset these outboxes?"),
            "opts": self.opts,
            "checkbox": ACTION_CHECKBOX_NAME,
            "sealed": [outbox for outbox in chosen if outbox.seal_id],
            "not_sealed": [outbox for outbox in chosen if not outbox.seal_id],
        }
        return TemplateResponse(request, "admin/outbox/outbox/confirm_reset.html", context)

    @transaction.atomic
    def _request_reset(self, request: HttpRequest, outbox: Outbox) -> None:
        """Request a reset of the seal that the confirmation page showed, which may have changed since."""
        try:
            shown = UUID(request.POST.get(f"seal-{outbox.pk}", ""))
        except ValueError:
            shown = None
        if shown and health.request_reset(outbox, shown):
            self.log_change(request, outbox, f"Requested a reset of seal {shown}.")
            level, message = messages.SUCCESS, _("%(device)s: reset requested.")
        elif outbox.seal_id == shown and outbox.awaits_reset:
            level, message = messages.INFO, _("%(device)s: a reset had been requested already.")
        else:
            level, message = messages.WARNING, _("%(device)s no longer bears that seal, and was left alone.")
        self.message_user(request, message % {"device": outbox}, level)

    @admin.display(description=_("account"), ordering="device__account__username")
    def account(self, outbox: Outbox) -> str:
        return outbox.device.account.username

    @admin.display(description=_("condition"), ordering="condition")
    def health(self, outbox: Outbox) -> str:
        return outbox.condition_label

    @admin.display(description=_("reset"))
    def reset_state(self, outbox: Outbox) -> str:
        if outbox.reset_done_at:
            return _("Done %(when)s") % {"when": naturaltime(outbox.reset_done_at)}
        if outbox.reset_requested_at:
            return _("Requested %(when)s") % {"when": naturaltime(outbox.reset_requested_at)}
        return "-"

    @admin.display(description=_("queued"), ordering="queued")
    def queued_count(self, outbox: Outbox) -> str:
        if outbox.damaged_copies and not outbox.seal_id:
            return _("%(count)s; unknown in a damaged copy") % {"count": outbox.queued}
        return _unless_sealed(outbox, outbox.queued)

    @admin.display(description=_("syncing"), ordering="syncing")
    def syncing_count(self, outbox: Outbox) -> str:
        return _unless_sealed(outbox, outbox.syncing)

    @admin.display(description=_("synced"), ordering="synced")
    def synced_count(self, outbox: Outbox) -> str:
        return _unless_sealed(outbox, outbox.synced)

    @admin.display(description=_("needing attention"), ordering="failed")
    def failed_count(self, outbox: Outbox) -> str:
        return _unless_sealed(outbox, outbox.failed)

    @admin.display(description=_("oldest unsent"), ordering="oldest_unsent_at")
    def oldest_unsent(self, outbox: Outbox) -> str:
        since = outbox.oldest_unsent_at
        return _unless_sealed(outbox, naturaltime(since) if since else "-")

    @admin.display(description=_("last heard from"), ordering="reported_at")
    def last_heard(self, outbox: Outbox) -> str:
        return naturaltime(outbox.last_heard_at)

    @admin.display(description=_("sealed because"))
    def sealed_because(self, outbox: Outbox) -> str:
        return outbox.seal_explanation or "-"


def _unless_sealed(outbox: Outbox, reported: object) -> str:
    """Return "unknown" for a sealed outbox, which reports zeros because it cannot read what it holds."""
    return str(_("unknown") if outbox.seal_id else reported)
