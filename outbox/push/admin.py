"""The admin's pages for subscriptions and pushes. They show no address, key or text."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import ReadOnlyAdmin
from outbox.push import queueing
from outbox.push.models import Push, Subscription


@admin.register(Subscription)
class SubscriptionAdmin(ReadOnlyAdmin):
    list_display = ("holder", "account", "service", "health", "http_status", "waiting", "sent_at")
    fields = (*list_display, "show_text", "language", "created_at")
    list_filter = ("account",)
    text_fields = ("endpoint", "p256dh", "auth", "session", "session_id", "password_fingerprint")
    actions = ("send_test",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Subscription]:
        waiting = Count("pushes", filter=Q(pushes__status=Push.Status.WAITING))
        return Subscription.objects.in_use().annotate(waiting_count=waiting)

    def has_test_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("outbox.test_subscription")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request, obj) or self.has_test_permission(request)

    @admin.action(description=_("Send a test"), permissions=["test"])
    def send_test(self, request: HttpRequest, chosen: QuerySet[Subscription]) -> None:
        reachable = [each for each in chosen if not (each.retired or each.signed_out)]
        for subscription in reachable:
            queueing.queue_test(subscription)
            self.log_change(request, subscription, "Sent a test.")
        self.message_user(request, _("Tests on their way: %(count)d.") % {"count": len(reachable)})

    @admin.display(description=_("device"))
    def holder(self, subscription: Subscription) -> str:
        return str(subscription)

    @admin.display(description=_("push service"))
    def service(self, subscription: Subscription) -> str:
        return subscription.service

    @admin.display(description=_("condition"), ordering="problem")
    def health(self, subscription: Subscription) -> str:
        if subscription.signed_out:
            return str(_("Signed out"))
        return subscription.get_problem_display() or str(_("Healthy"))

    @admin.display(description=_("Waiting"), ordering="waiting_count")
    def waiting(self, subscription: Any) -> int:
        return int(subscription.waiting_count)


@admin.register(Push)
class PushAdmin(ReadOnlyAdmin):
    list_display = ("created_at", "subscription", "cause", "status", "tries")
    fields = (*list_display, "turn", "attempt")
    list_filter = ("status", "cause")
    list_select_related = ("subscription__device",)
