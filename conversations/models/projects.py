"""Models for projects and their files. Only `conversations.log` writes them."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations import limits
from conversations.models.conversations import Conversation
from conversations.models.log import Attachment, Turn
from pippa.accounts.models import Account


class Project(models.Model):
    """Instructions, files and a model that some conversations share. A deleted one keeps its id.

    Each file is a turn of `file_log`, a conversation that no list shows. So files are indexed, summarised,
    kept private and erased by the code that does so for any attachment.
    """

    account = models.ForeignKey(Account, models.CASCADE, related_name="projects", db_index=False)
    public_id = models.UUIDField()
    name = models.CharField(max_length=limits.PROJECT_NAME_CHARACTERS, blank=True)
    instructions = models.TextField(blank=True)
    replaces_persona = models.BooleanField(default=False, help_text="The instructions say who she is.")
    kept_apart = models.BooleanField(default=False, help_text="It shares nothing with what is outside it.")
    file_log = models.OneToOneField(Conversation, models.CASCADE, related_name="+")
    deleted = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("project")
        verbose_name_plural = _("projects")
        constraints = [models.UniqueConstraint(fields=["account", "public_id"], name="one_project_per_id")]

    def __str__(self) -> str:
        return str(self.public_id)

    @property
    def model(self) -> str:
        return self.file_log.model

    @property
    def private(self) -> bool:
        """Whether its files and instructions go to private connections only."""
        return self.file_log.private

    @property
    def attachments(self) -> list[Attachment]:
        files = self.files.select_related("attachment").defer("attachment__text")
        return [each.attachment for each in files.order_by("pk")]


class ProjectFile(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="files", db_index=False)
    attachment = models.ForeignKey(Attachment, models.CASCADE, related_name="project_files")
    turn = models.OneToOneField(Turn, models.CASCADE, related_name="+")
    tokens = models.PositiveIntegerField(
        default=0, help_text="Of its text, so that a prompt need not read it."
    )

    class Meta:
        verbose_name = _("project file")
        verbose_name_plural = _("project files")
        constraints = [
            models.UniqueConstraint(fields=["project", "attachment"], name="a_file_once_per_project")
        ]

    def __str__(self) -> str:
        return f"File {self.pk}"
