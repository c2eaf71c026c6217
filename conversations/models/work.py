"""Models for the engine's own state: background jobs, workers' heartbeats and the owner's model choices."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Job(models.Model):
    """Queued background work. It is written with the change that needs it, and deleted when done."""

    kind = models.CharField(max_length=20)
    subject = models.BigIntegerField(help_text="The primary key of what it is about.")
    account_id = models.BigIntegerField(
        null=True, blank=True, help_text="Whose it is, or 0. A worker finds that out before it claims one."
    )
    requests = models.PositiveIntegerField(
        default=1, help_text="Shows whether it was asked for again mid-run."
    )
    due_at = models.DateTimeField(default=timezone.now)
    holder = models.UUIDField(null=True, blank=True)
    leased_until = models.DateTimeField(null=True, blank=True)
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        verbose_name = _("background job")
        verbose_name_plural = _("background jobs")
        constraints = [models.UniqueConstraint(fields=["kind", "subject"], name="one_job_per_subject")]
        indexes = [
            models.Index(fields=["kind", "due_at"], name="jobs_by_due_time"),
            models.Index(fields=["kind", "account_id", "due_at"], name="jobs_by_account"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"


class WorkerBeat(models.Model):
    """A worker's latest heartbeat."""

    name = models.CharField(max_length=300, unique=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class ModelSettings(models.Model):
    """A model chosen on the owner's page. Its `Role` is its primary key, and the environment overrides it.

    Only the answering model has a key. The others borrow it, for as long as they are on its server.
    """

    class Role(models.IntegerChoices):
        ANSWERS = 1
        SUMMARIES = 2
        EMBEDDINGS = 3
        SPEECH = 4

    model = models.CharField(max_length=200)
    url = models.CharField(max_length=500, blank=True)
    key = models.CharField(max_length=1000, blank=True)

    def __str__(self) -> str:
        return self.model
