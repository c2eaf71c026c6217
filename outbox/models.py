"""The table of each device's last reported outbox health."""

from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.db.models import Case, Q, Value, When
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from outbox.push import models as push_models  # noqa: F401  Django looks for the app's tables here.
from pippa.accounts.models import Device

STUCK_AFTER = timedelta(minutes=15)

# The kits report a code, so that each reader gets the reason in their own language.
SEAL_REASONS = {
    "empty": _("Its list of messages is empty."),
    "not_json": _("Its list of messages is cut short or garbled."),
    "wrong_shape": _("Its list of messages is not in the right form."),
    "bad_checksum": _("Its list of messages has been altered."),
    "missing_document": _("Its list of messages is missing."),
    "missing_file": _("An attachment is missing."),
    "bad_file": _("An attachment has been altered."),
    "bad_seal": _("The record of its damage is itself damaged."),
}


class Condition(models.TextChoices):
    SEALED = "sealed", _("Sealed")
    NEEDS_ATTENTION = "needs_attention", _("Needs attention")
    STUCK = "stuck", _("Stuck")
    SENDING = "sending", _("Sending")
    HEALTHY = "healthy", _("Healthy")


TROUBLE = (Condition.SEALED, Condition.NEEDS_ATTENTION, Condition.STUCK)


class OutboxQuerySet(models.QuerySet["Outbox"]):
    def with_condition(self) -> Self:
        """Annotate `condition` at query time, since a silent device becomes stuck by time alone."""
        return self.annotate(
            condition=Case(
                When(seal_id__isnull=False, then=Value(Condition.SEALED)),
                When(failed__gt=0, then=Value(Condition.NEEDS_ATTENTION)),
                When(oldest_unsent_at__lt=timezone.now() - STUCK_AFTER, then=Value(Condition.STUCK)),
                When(Q(queued__gt=0) | Q(syncing__gt=0), then=Value(Condition.SENDING)),
                default=Value(Condition.HEALTHY),
            )
        )

    def in_use(self) -> Self:
        return self.filter(device__revoked_at=None).select_related("device").with_condition()


class Outbox(models.Model):
    """A device's last report of its outbox, and the operator's last request to reset it."""

    device = models.OneToOneField(Device, models.CASCADE, related_name="outbox", verbose_name=_("device"))
    reported_at = models.DateTimeField(_("last report"))
    queued = models.PositiveIntegerField(_("queued"), default=0)
    syncing = models.PositiveIntegerField(_("syncing"), default=0)
    synced = models.PositiveIntegerField(_("synced"), default=0)
    failed = models.PositiveIntegerField(_("needing attention"), default=0)
    damaged_copies = models.PositiveIntegerField(_("damaged copies"), default=0)
    oldest_unsent_at = models.DateTimeField(_("oldest unsent"), null=True, blank=True)
    seal_id = models.UUIDField(_("seal"), null=True, blank=True)
    seal_reason = models.CharField(max_length=200, blank=True)
    reset_requested_at = models.DateTimeField(_("reset requested"), null=True, blank=True)
    reset_done_at = models.DateTimeField(_("reset done"), null=True, blank=True)

    objects = OutboxQuerySet.as_manager()

    condition: str

    class Meta:
        verbose_name = _("outbox")
        verbose_name_plural = _("outboxes")
        default_permissions = ("view",)
        permissions = (("reset_outbox", "Can reset a sealed outbox"),)
        constraints = (
            models.CheckConstraint(
                name="only_a_sealed_outbox_awaits_a_reset",
                condition=Q(seal_id__isnull=False)
                | Q(reset_requested_at=None)
                | Q(reset_done_at__isnull=False),
            ),
        )

    def __str__(self) -> str:
        return self.device.name

    @property
    def awaits_reset(self) -> bool:
        return self.reset_requested_at is not None and self.reset_done_at is None

    @property
    def in_trouble(self) -> bool:
        return self.condition in TROUBLE

    @property
    def condition_label(self) -> str:
        return str(Condition(self.condition).label)

    @property
    def seal_explanation(self) -> str:
        return str(SEAL_REASONS.get(self.seal_reason, self.seal_reason))

    @property
    def last_heard_at(self) -> datetime:
        return max(self.reported_at, self.device.last_seen_at or self.reported_at)
