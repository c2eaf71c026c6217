"""The engine's signing key, each screen's subscription, and the pushes written for it."""

import uuid
from typing import Self
from urllib.parse import urlsplit

from django.contrib.sessions.models import Session
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations.models import Turn
from pippa.accounts.models import Account, Device, fingerprint

LONGEST_ENDPOINT = 2048


class PushKey(models.Model):
    """The one row with the engine's VAPID key. A subscription takes pushes from no other."""

    private_key = models.TextField(help_text="PEM.")

    class Meta:
        default_permissions = ()
        constraints = (models.CheckConstraint(name="one_push_key", condition=Q(id=1)),)

    def __str__(self) -> str:
        return "Push key"


class Problem(models.TextChoices):
    GONE = "gone", _("The push service has ended this subscription. Opening Pippa there renews it.")
    NOT_ALLOWED = "not_allowed", _("The push service’s address is not public, so Pippa did not call it.")
    UNREACHABLE = "unreachable", _("The push service could not be reached.")
    BUSY = "busy", _("The push service was busy.")
    REFUSED = "refused", _("The push service refused the notification.")


class SubscriptionQuerySet(models.QuerySet["Subscription"]):
    def in_use(self) -> Self:
        """Leave out those of revoked devices, expired sessions and disabled accounts."""
        has_access = Q(device__isnull=False, device__revoked_at=None) | Q(
            session__expire_date__gt=timezone.now()
        )
        return self.filter(has_access, account__is_active=True).select_related("account", "device")


class Subscription(models.Model):
    """Where to push for one device, or for one signed-in browser. Signing out deletes the latter."""

    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    account = models.ForeignKey(Account, models.CASCADE, related_name="+", verbose_name=_("account"))
    device = models.OneToOneField(Device, models.CASCADE, null=True, blank=True, related_name="+")
    session = models.OneToOneField(Session, models.CASCADE, null=True, blank=True, related_name="+")
    password_fingerprint = models.CharField(
        max_length=64, blank=True, help_text="Of a browser's account, since a new password signs it out."
    )
    endpoint = models.CharField(max_length=LONGEST_ENDPOINT)
    p256dh = models.BinaryField()
    auth = models.BinaryField()
    language = models.CharField(_("language"), max_length=10)
    show_text = models.BooleanField(_("shows text"), default=True)
    created_at = models.DateTimeField(_("turned on"), default=timezone.now)
    sent_at = models.DateTimeField(_("last sent"), null=True, blank=True)
    problem = models.CharField(_("problem"), max_length=20, choices=Problem, blank=True)
    http_status = models.PositiveSmallIntegerField(_("last HTTP status"), null=True, blank=True)

    objects = SubscriptionQuerySet.as_manager()

    class Meta:
        verbose_name = _("push subscription")
        verbose_name_plural = _("push subscriptions")
        default_permissions = ("view",)
        permissions = (("test_subscription", "Can send a test push"),)
        constraints = (
            models.CheckConstraint(name="a_device_or_a_browser", condition=Q(device=None) ^ Q(session=None)),
        )

    def __str__(self) -> str:
        return self.device.name if self.device else str(_("Browser"))

    @property
    def retired(self) -> bool:
        return self.problem == Problem.GONE

    @property
    def signed_out(self) -> bool:
        """Whether it is a browser's, whose session a new password has ended."""
        return not self.device_id and self.password_fingerprint != fingerprint(self.account.password)

    @property
    def service(self) -> str:
        """The push service's host. The rest of the address is a secret."""
        return urlsplit(self.endpoint).hostname or ""


class Push(models.Model):
    """One notification for one subscription. Its words are read from the turn each time it is tried."""

    class Cause(models.TextChoices):
        ANSWER = "answer", _("An answer")
        REMINDER = "reminder", _("A reminder")
        CONSENT = "consent", _("A request for consent")
        TEST = "test", _("A test")

    class Status(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        SENT = "sent", _("Sent")
        FAILED = "failed", _("Failed")
        DROPPED = "dropped", _("No longer needed")

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="pushes")
    cause = models.CharField(max_length=10, choices=Cause)
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    attempt = models.PositiveIntegerField(default=0)
    step = models.PositiveIntegerField(default=0, help_text="The position of the last that awaits consent.")
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    tries = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("push")
        verbose_name_plural = _("pushes")
        default_permissions = ("view",)
        constraints = (
            models.UniqueConstraint(
                name="one_push_per_cause", fields=["turn", "attempt", "step", "subscription"]
            ),
            models.UniqueConstraint(
                name="one_test_at_a_time",
                fields=["subscription"],
                condition=Q(cause="test", status="waiting"),
            ),
        )

    def __str__(self) -> str:
        return f"Push {self.pk}"
