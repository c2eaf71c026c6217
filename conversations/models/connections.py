"""Models for the servers that the owner has connected, the jobs given to them, and the tokens used."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations.models.work import ModelSettings
from pippa.accounts.models import Account


class Connection(models.Model):
    """A server with models, and its key.

    The environment or `ModelSettings` says where the default connection is. Its row here has no key, and
    holds the address that it was marked private at, so that the mark does not follow it to another server.
    """

    DEFAULT = "default"
    NAME_CHARACTERS = 40

    name = models.CharField(max_length=NAME_CHARACTERS, unique=True)
    provider = models.CharField(max_length=40, help_text="Its entry in the list that Settings offers.")
    kind = models.CharField(max_length=20, help_text="The API that it speaks.")
    url = models.CharField(max_length=500, blank=True)
    key = models.CharField(max_length=1000, blank=True)
    private = models.BooleanField(default=False, help_text="What is said to it reaches none that is not.")
    member_models = models.JSONField(
        null=True, blank=True, help_text="The names of the models that members may use. Null for all."
    )

    class Meta:
        verbose_name = _("connection")
        verbose_name_plural = _("connections")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class ModelChoice(models.Model):
    """A job's model on a connection other than the default one. It overrides that job's `ModelSettings`."""

    role = models.PositiveSmallIntegerField(primary_key=True, help_text="A `ModelSettings.Role`.")
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="choices")
    name = models.CharField(max_length=200)

    def __str__(self) -> str:
        return f"{ModelSettings.Role(self.role).label}: {self.name}"


class Usage(models.Model):
    """The tokens that one model took for one account in one month. It holds no words, and outlasts them."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="usage", db_index=False)
    month = models.DateField(help_text="Its first day, in UTC.")
    model = models.CharField(max_length=300)
    requests = models.PositiveBigIntegerField(default=0)
    prompt_tokens = models.PositiveBigIntegerField(default=0)
    reply_tokens = models.PositiveBigIntegerField(default=0)
    estimated_tokens = models.PositiveBigIntegerField(
        default=0, help_text="How many of those Pippa estimated, because the server gave no count."
    )

    class Meta:
        verbose_name = _("token usage")
        verbose_name_plural = _("token usage")
        constraints = [
            models.UniqueConstraint(fields=["account", "month", "model"], name="one_usage_per_month")
        ]

    def __str__(self) -> str:
        return f"{self.model} in {self.month:%Y-%m}"
