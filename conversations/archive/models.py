"""The tables of uploaded exports with their reports, and of what imports have applied."""

import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations import limits
from pippa.accounts.models import Account


class Upload(models.Model):
    """An export uploaded on the settings page. Its file is deleted after the import; its report stays."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting its turn")
        IMPORTING = "importing", _("Importing")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        STOPPED = "stopped", _("Stopped")

    UNFINISHED = (State.WAITING, State.IMPORTING)

    account = models.ForeignKey(Account, models.CASCADE, related_name="uploads")
    public_id = models.UUIDField(default=uuid.uuid4, unique=True, help_text="Also names the file on disk.")
    name = models.CharField(max_length=limits.FILE_NAME_CHARACTERS)
    language = models.CharField(max_length=10, help_text="The one to write `problem` in.")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    percent = models.PositiveSmallIntegerField(default=0)
    starts = models.PositiveSmallIntegerField(default=0, help_text="Since it last got any further.")
    created_at = models.DateTimeField(default=timezone.now)
    problem = models.TextField(blank=True)
    report = models.JSONField(default=dict)

    def __str__(self) -> str:
        return str(self.public_id)

    @staticmethod
    def folder() -> Path:
        return Path(settings.PIPPA_DATA_DIR) / "uploads"

    @property
    def path(self) -> Path:
        return self.folder() / self.public_id.hex

    @property
    def finished(self) -> bool:
        return self.state not in self.UNFINISHED


class Applied(models.Model):
    """The record that something in an export, such as a conversation's project, has been applied once."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    key = models.UUIDField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "key"], name="applied_once")]

    def __str__(self) -> str:
        return str(self.key)
