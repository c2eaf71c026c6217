import hashlib
import uuid
from zoneinfo import ZoneInfo

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Surface(models.TextChoices):
    DESKTOP = "desktop", _("Desktop")
    PHONE = "phone", _("Phone")
    CLI = "cli", _("Terminal")
    API = "api", _("API")
    IMPORT = "import", _("Imported")


DEVICE_SURFACES = [choice for choice in Surface.choices if choice[0] != Surface.IMPORT]


def fingerprint(secret: str) -> str:
    """What is stored of a token or a code. They are random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Engine(models.Model):
    """The one row that tells this installation from any other, whatever its address."""

    engine_id = models.UUIDField(default=uuid.uuid4)
    log_epoch = models.UUIDField(default=uuid.uuid4, help_text="Changes when a backup is restored.")

    def __str__(self) -> str:
        return str(self.engine_id)

    @classmethod
    def current(cls) -> "Engine":
        return cls.objects.get_or_create(pk=1)[0]


class Account(AbstractUser):
    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    instructions = models.TextField(_("standing instructions"), max_length=4000, blank=True)
    recall_across = models.BooleanField(_("recall across conversations"), default=False)
    time_zone = models.CharField(_("time zone"), max_length=64, default="UTC", editable=False)

    class Meta:
        verbose_name = _("account")
        verbose_name_plural = _("accounts")

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Device(models.Model):
    public_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    account = models.ForeignKey(Account, models.CASCADE, related_name="devices", verbose_name=_("account"))
    name = models.CharField(_("name"), max_length=100)
    surface = models.CharField(_("surface"), max_length=10, choices=DEVICE_SURFACES)
    token_fingerprint = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("paired"), default=timezone.now)
    last_seen_at = models.DateTimeField(_("last seen"), null=True, blank=True)
    revoked_at = models.DateTimeField(_("revoked"), null=True, blank=True)

    class Meta:
        verbose_name = _("device")
        verbose_name_plural = _("devices")

    def __str__(self) -> str:
        return self.name


class PairingCode(models.Model):
    account = models.ForeignKey(Account, models.CASCADE)
    code_fingerprint = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Pairing code {self.pk}"


class Invitation(models.Model):
    """A link that creates one account."""

    token_fingerprint = models.CharField(max_length=64, unique=True)
    makes_owner = models.BooleanField(default=False)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invitation {self.pk}"
