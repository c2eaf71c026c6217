"""The servers added in Settings, the owner's choices for any server, and each one's stored tools."""

import json
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations.tools.mcp.problems import FIXES, Problem

GRACE = timedelta(minutes=5)
"""How long a failing server's tools are still offered, so that they work the moment it is back."""


class AddedServer(models.Model):
    """A streamable HTTP server that the owner added in Settings."""

    name = models.CharField(max_length=30, unique=True)
    url = models.CharField(max_length=2000)
    headers = models.JSONField(default=dict, blank=True)

    class Meta:
        verbose_name = _("added server")
        verbose_name_plural = _("added servers")

    def __str__(self) -> str:
        return self.name


class Consent(models.TextChoices):
    ASK = "ask", _("Ask each time")
    ALWAYS = "always", _("Always allow")
    NEVER = "never", _("Never use")


class Policy(models.Model):
    """The owner's choices for the server of this name. Read them through `policies`."""

    name = models.TextField(unique=True)
    fingerprint = models.CharField(max_length=64, help_text="Of the server that they were made for.")
    trusted = models.BooleanField(default=False)
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+", blank=True)
    consents = models.JSONField(
        default=dict, blank=True, help_text="By tool: the consent, and the fingerprint that it was given to."
    )

    class Meta:
        verbose_name = _("choices for a server")
        verbose_name_plural = _("choices for servers")

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class ListedTool:
    name: str
    """What a model calls it."""
    own_name: str
    """What its server calls it."""
    description: str
    parameters: dict[str, Any]
    read_only: bool
    """Only the server's word."""
    fingerprint: str
    """Changes with the server's configuration, and with anything that it says of the tool."""


class Listing(models.Model):
    """A server's state and the tools that it last listed, so that no turn waits to ask it."""

    fingerprint = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    # Not a JSONField: PostgreSQL would reorder a schema's properties, and refuse a NUL.
    tools_json = models.TextField(default="[]")
    checked_at = models.DateTimeField(null=True, blank=True, help_text="Empty while a check is awaited.")
    due_at = models.DateTimeField(default=timezone.now)
    failing_since = models.DateTimeField(null=True, blank=True)
    problem = models.CharField(max_length=20, blank=True)
    detail = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Listing {self.pk}"

    @property
    def explanation(self) -> str:
        """What is wrong, and what to do about it."""
        return f"{Problem(self.problem).label} {FIXES[Problem(self.problem)]}" if self.problem else ""

    @property
    def tools(self) -> list[ListedTool]:
        return [ListedTool(**tool) for tool in json.loads(self.tools_json)]

    @property
    def offered_tools(self) -> list[ListedTool]:
        return [] if self.failing_since and timezone.now() - self.failing_since > GRACE else self.tools
