"""The model for memories and instructions that wait for the person. Only `conversations.facts` writes it."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from pippa.accounts.models import Account


class Suggestion(models.Model):
    """A memory or instructions from another product. No model sees it unless the person accepts it.

    A decided one keeps only its id, which derives from its words, so that it is never offered again.
    """

    class Kind(models.TextChoices):
        FACT = "fact", _("Memory")
        INSTRUCTIONS = "instructions", _("Instructions")

    class Status(models.TextChoices):
        WAITING = "waiting", _("Pending")
        ACCEPTED = "accepted", _("Accepted")
        DECLINED = "declined", _("Declined")

    PASTED = "pasted"
    """The source of those that the person pasted."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="suggestions", db_index=False)
    public_id = models.UUIDField()
    kind = models.CharField(max_length=12, choices=Kind, default=Kind.FACT)
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    source = models.CharField(max_length=40, help_text="The product's name, or `pasted`.")
    project_id = models.UUIDField(
        null=True, blank=True, help_text="The project that instructions are for, which may be imported later."
    )
    said_at = models.DateTimeField(default=timezone.now)
    text = models.TextField(blank=True)

    class Meta:
        verbose_name = _("suggestion")
        verbose_name_plural = _("suggestions")
        constraints = [
            models.UniqueConstraint(fields=["account", "public_id"], name="one_suggestion_per_id"),
            models.CheckConstraint(
                condition=Q(status="waiting") | Q(text=""), name="decided_suggestion_has_no_words"
            ),
        ]

    def __str__(self) -> str:
        return str(self.public_id)
