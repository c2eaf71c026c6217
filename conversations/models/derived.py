"""Models for data that is derived from the log or learned from a provider. All of it can be rebuilt."""

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations.models.conversations import Conversation


class Summary(models.Model):
    """A summary of a fixed range of turns. Prompts use those that are not merged into a wider one.

    Merged ones are kept: erasing a turn deletes the summaries that include it, and the rest are used again.
    """

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="summaries")
    first_seq = models.PositiveIntegerField()
    last_seq = models.PositiveIntegerField()
    level = models.PositiveIntegerField(default=0, help_text="How many merges its facts have been through.")
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="parts")
    model = models.CharField(max_length=200, blank=True)
    provisional = models.BooleanField(
        default=False, help_text="By the built-in model, so it is written again once there is a better one."
    )
    room = models.PositiveIntegerField(
        null=True,
        blank=True,
        help_text="The tokens that the window allowed it. With twice as many, it is written again.",
    )
    created_at = models.DateTimeField(default=timezone.now)
    text = models.TextField()

    class Meta:
        verbose_name = _("summary")
        verbose_name_plural = _("summaries")
        constraints = [
            models.CheckConstraint(condition=Q(first_seq__lte=F("last_seq")), name="summary_runs_forwards"),
            models.UniqueConstraint(
                fields=["conversation", "first_seq", "last_seq"], name="one_summary_per_range"
            ),
        ]
        indexes = [models.Index(fields=["conversation", "merged_into", "first_seq"], name="cover")]

    def __str__(self) -> str:
        return f"Turns {self.first_seq} to {self.last_seq}"


class ModelProfile(models.Model):
    """A model's observed limits and token ratio, as opposed to those that it declares."""

    model = models.CharField(max_length=200)
    url = models.CharField(max_length=500, blank=True)
    token_ratio = models.FloatField(default=1, help_text="Its count of tokens, divided by Pippa's estimate.")
    window = models.PositiveIntegerField(null=True, blank=True, help_text="Set when a prompt was too long.")
    window_learned_at = models.DateTimeField(null=True, blank=True)
    limits = models.JSONField(default=dict, blank=True, help_text="What else a request had to keep to.")
    limits_learned_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = _("model profile")
        verbose_name_plural = _("model profiles")
        constraints = [models.UniqueConstraint(fields=["model", "url"], name="one_profile_per_model")]

    def __str__(self) -> str:
        return self.model
