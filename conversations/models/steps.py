"""The calls to tools that a turn's replies made. Only `conversations.log` writes them."""

import json
import math
import re
import uuid
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations.models.log import Attachment, Turn
from pippa.base import hidden_characters
from pippa.base.text import storable

LONGEST_TOOL_NAME = 200
MOST_SOURCES = 20
MOST_PICTURES = 4
DEEPEST_ARGUMENTS = 32
RECALL_PAGES = "recall_pages"
"""The engine's own call that quotes the web pages of earlier turns."""
PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f\ud800-\udfff]{1,2000}", re.IGNORECASE)


def is_source(source: dict[str, str]) -> bool:
    """Say whether a source is safe to show as a link."""
    return bool(_WEB_ADDRESS.fullmatch(source["url"]))


def is_picture(picture: dict[str, str]) -> bool:
    """Say whether a picture is of a kind that a browser shows and cannot run."""
    return picture["content_type"] in PICTURE_TYPES


def parse_arguments(text: str) -> dict[str, Any] | None:
    """Return a JSON object that can be stored and written as JSON again, or None if `text` is not one."""
    try:
        parsed = _storable(json.loads(text), DEEPEST_ARGUMENTS)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _storable(value: Any, depth: int) -> Any:
    if depth < 0 or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError
    if isinstance(value, dict):
        return {storable(key): _storable(each, depth - 1) for key, each in value.items()}
    if isinstance(value, list):
        return [_storable(each, depth - 1) for each in value]
    return storable(value) if isinstance(value, str) else value


class StepManager(models.Manager["Step"]):
    def get_queryset(self) -> models.QuerySet["Step"]:
        """Defer the pictures, which can be megabytes."""
        return super().get_queryset().defer("pictures")


class Step(models.Model):
    """One call to a tool. It is stored before it runs, and its result is stored before it is used."""

    class Status(models.TextChoices):
        AWAITING_APPROVAL = "awaiting_approval", _("Awaiting consent")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        DECLINED = "declined", _("Declined")
        UNKNOWN = "unknown", _("Outcome unknown")

    class Reason(models.TextChoices):
        """Why a step awaits consent, or why it has no result from its tool."""

        TOOL_ASKS = "tool_asks"
        REPEAT = "repeat"
        READ_OUTSIDE = "read_outside"
        PRIVATE = "private"
        PERSON = "person"
        NEXT_MESSAGE = "next_message"
        EXPIRED = "expired"
        STOPPED = "stopped"
        INTERRUPTED = "interrupted"

    UNFINISHED = (Status.AWAITING_APPROVAL, Status.RUNNING)

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="steps", db_index=False)
    public_id = models.UUIDField(default=uuid.uuid4)
    position = models.PositiveIntegerField(help_text="Its place among all the turn's steps, from 1.")
    attempt = models.PositiveIntegerField(help_text="The latest attempt that made it or went on from it.")
    round = models.PositiveSmallIntegerField(
        help_text="Which of the model's messages called it, from 1. 0 if the engine did."
    )
    tool = models.CharField(max_length=LONGEST_TOOL_NAME)
    changes = models.BooleanField(default=False, help_text="It may change the world.")
    outside = models.BooleanField(default=False, help_text="It reaches beyond the engine.")
    status = models.CharField(max_length=20, choices=Status, default=Status.RUNNING)
    reason = models.CharField(max_length=20, choices=Reason, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    approved_at = models.DateTimeField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True, help_text="Set before the tool is called.")
    finished_at = models.DateTimeField(null=True, blank=True)
    picture_count = models.PositiveSmallIntegerField(default=0)
    message = models.JSONField(
        default=dict, blank=True, help_text="What else the model sent with the call, to be sent back to it."
    )
    arguments = models.TextField(blank=True, help_text="JSON, unless the model wrote something else.")
    result = models.TextField(blank=True)
    references = models.JSONField(
        default=list, blank=True, help_text="The turns and files that the result quotes, without their text."
    )
    sources = models.JSONField(default=list, blank=True, help_text="The title and url of each web page.")
    notes = models.JSONField(default=dict, blank=True, help_text="What the tool keeps for later steps.")
    pictures = models.JSONField(default=list, blank=True, help_text="The content_type and base64 of each.")
    page = models.ForeignKey(
        Attachment,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="steps",
        help_text="The whole text of the web page that it read, if later turns may need that.",
    )

    objects = StepManager()

    class Meta:
        verbose_name = _("step")
        verbose_name_plural = _("steps")
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["turn", "position"], name="one_step_per_place"),
            models.CheckConstraint(
                condition=~Q(status__in=["awaiting_approval", "declined"]) | Q(started_at=None),
                name="no_step_runs_without_consent",
            ),
        ]

    def __str__(self) -> str:
        return f"Step {self.position}"

    @property
    def finished(self) -> bool:
        return self.status not in self.UNFINISHED

    @property
    def has_read_outside(self) -> bool:
        """Whether it may have put text from the web or a server before the model."""
        return bool(self.started_at) and (self.outside or self.tool == RECALL_PAGES)

    @cached_property
    def parsed_arguments(self) -> dict[str, Any]:
        """The arguments, or none if they are not a JSON object."""
        return parse_arguments(self.arguments) or {}

    def arguments_text(self, indent: int | None = None) -> str:
        """Write the arguments for reading, with escapes for characters that would hide or reorder text."""
        parsed = self.parsed_arguments
        text = json.dumps(parsed, ensure_ascii=False, indent=indent) if parsed else self.arguments
        return hidden_characters.escaped(text)
