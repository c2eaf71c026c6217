"""What Pippa has promised to say or look up later. Only `conversations.reminders` writes it."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations.models.conversations import Conversation
from conversations.models.log import Turn
from pippa.accounts.models import Account


class Reminder(models.Model):
    """A text with a schedule. An ended one keeps its id and no words, so nothing brings it back."""

    class Kind(models.TextChoices):
        SAY = "say", _("Say it to me")
        ASK = "ask", _("Answer it for me")

    class Status(models.TextChoices):
        ACTIVE = "active", _("Active")
        PAUSED = "paused", _("Paused")
        DONE = "done", _("Done")
        ENDED = "ended", _("Ended")

    STANDING = (Status.ACTIVE, Status.PAUSED)

    account = models.ForeignKey(Account, models.CASCADE, related_name="reminders", db_index=False)
    public_id = models.UUIDField()
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="reminders")
    source = models.ForeignKey(
        Turn,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="reminders_set",
        help_text="The turn in which Pippa set it, or which was snoozed.",
    )
    kind = models.CharField(max_length=3, choices=Kind, default=Kind.SAY)
    status = models.CharField(max_length=6, choices=Status, default=Status.ACTIVE)
    at = models.DateTimeField(null=True, blank=True, help_text="The time of one that does not repeat.")
    cron = models.CharField(max_length=200, blank=True)
    time_zone = models.CharField(max_length=64)
    starts_at = models.DateTimeField(null=True, blank=True)
    next_at = models.DateTimeField(null=True, blank=True)
    planned_at = models.DateTimeField(
        null=True, blank=True, help_text="The clock's time when the next repeat was worked out."
    )
    failures = models.PositiveSmallIntegerField(default=0, help_text="Its answers that failed in a row.")
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)
    text = models.TextField(blank=True)

    class Meta:
        verbose_name = _("reminder")
        verbose_name_plural = _("reminders")
        constraints = [
            models.UniqueConstraint(fields=["account", "public_id"], name="one_reminder_per_id"),
            models.CheckConstraint(
                condition=Q(status="active", next_at__isnull=False) | (~Q(status="active") & Q(next_at=None)),
                name="active_reminders_have_a_time",
            ),
        ]
        indexes = [
            models.Index(fields=["next_at"], name="reminders_by_next_time"),
            models.Index(fields=["planned_at"], name="reminders_by_planning_time"),
        ]

    def __str__(self) -> str:
        return str(self.public_id)
