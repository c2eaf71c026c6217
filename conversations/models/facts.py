"""Models for what Pippa knows about a person. Only `conversations.facts` writes them."""

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from conversations.models.log import Turn
from pippa.accounts.models import Account


class Fact(models.Model):
    """One short sentence about the person. A forgotten one keeps its id, so that nothing brings it back."""

    class Status(models.TextChoices):
        CURRENT = "current", _("Current")
        OUTDATED = "outdated", _("Outdated")
        WITHDRAWN = "withdrawn", _("Said only where it is kept apart")
        FORGOTTEN = "forgotten", _("Forgotten")

    KNOWN = (Status.CURRENT, Status.OUTDATED)

    account = models.ForeignKey(Account, models.CASCADE, related_name="facts", db_index=False)
    public_id = models.UUIDField()
    status = models.CharField(max_length=10, choices=Status, default=Status.CURRENT)
    essential = models.BooleanField(
        default=False, help_text="A standing request or a matter of health, which a prompt takes first."
    )
    by_hand = models.BooleanField(default=False, help_text="Added by the person, so it needs no source.")
    imported_from = models.CharField(
        max_length=40, blank=True, default="", help_text="The source of the suggestion that was accepted."
    )
    private = models.BooleanField(default=False, help_text="Known only in private conversations.")
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="replaces")
    said_at = models.DateTimeField(help_text="When it was first said.")
    outdated_at = models.DateTimeField(null=True, blank=True)
    changed_at = models.DateTimeField(null=True, blank=True, help_text="When it was edited or forgotten.")
    former_wordings = models.JSONField(
        default=list, blank=True, help_text="Salted hashes of its text before it was edited or forgotten."
    )
    folded = models.TextField(blank=True, help_text="Its words, without case, accents or punctuation.")
    text = models.TextField(blank=True)

    class Meta:
        verbose_name = _("fact")
        verbose_name_plural = _("facts")
        constraints = [
            models.UniqueConstraint(fields=["account", "public_id"], name="one_fact_per_id"),
            models.CheckConstraint(
                condition=~Q(status="forgotten") | Q(text="", folded=""), name="forgotten_fact_has_no_words"
            ),
        ]
        indexes = [
            models.Index(
                fields=["account", "status", "-essential", "-said_at", "-id"], name="facts_by_importance"
            )
        ]

    def __str__(self) -> str:
        return str(self.public_id)


class FactSourceManager(models.Manager["FactSource"]):
    def get_queryset(self) -> models.QuerySet["FactSource"]:
        return super().get_queryset().select_related("fact")


class FactSource(models.Model):
    """The words that a fact came from. Each copy of the turn has a row, and together they are one source."""

    fact = models.ForeignKey(Fact, models.CASCADE, related_name="sources")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="fact_sources", db_index=False)
    quote = models.TextField(blank=True, help_text="Empty once the fact is forgotten.")

    objects = FactSourceManager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["turn", "fact"], name="one_source_per_turn")]

    def __str__(self) -> str:
        return f"Source {self.pk}"


class FactTerm(models.Model):
    """A term that a fact is found by, as the fingerprint that the index of passages would hold."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    fact = models.ForeignKey(Fact, models.CASCADE, related_name="terms")
    term = models.CharField(max_length=8)

    class Meta:
        indexes = [models.Index(fields=["account", "term", "fact"], name="facts_by_term")]

    def __str__(self) -> str:
        return self.term


class FactReading(models.Model):
    """How far a message and its copies are in being read for facts. One that nobody asked for has no row."""

    class State(models.TextChoices):
        WAITING = "waiting"
        POSTPONED = "postponed"
        DONE = "done"

    account = models.ForeignKey(Account, models.CASCADE, related_name="fact_readings", db_index=False)
    copy_key = models.UUIDField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    history = models.BooleanField(default=False, help_text="Part of the latest request to read history.")
    tried_at = models.DateTimeField(null=True, blank=True, help_text="When a request with it last failed.")
    failures = models.PositiveSmallIntegerField(default=0, help_text="Replies that could not be used.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "copy_key"], name="one_reading_per_message")
        ]
        indexes = [
            models.Index(fields=["account", "state", "history", "tried_at", "id"], name="readings_in_order")
        ]

    def __str__(self) -> str:
        return str(self.copy_key)
