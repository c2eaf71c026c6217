"""The log's models. Only `conversations.log` writes them, and constraints enforce its promises."""

import uuid
from datetime import datetime, timedelta
from enum import StrEnum

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations import limits
from conversations.models.conversations import Conversation
from pippa.accounts.models import Account, Surface
from pippa.base.expressions import Bytes

LATE = timedelta(minutes=15)
LONGEST_DELAY = timedelta(days=366)
"""A message that seems to have waited longer than this came from a device with a wrong clock."""
OVERDUE = timedelta(minutes=1)
"""A reminder that comes later than this says so."""


def is_late(arrived_at: datetime, written_at: datetime | None) -> bool:
    return written_at is not None and LATE < arrived_at - written_at < LONGEST_DELAY


def said_at(arrived_at: datetime, written_at: datetime | None) -> datetime:
    """Return when a message was written if it waited in an outbox, and otherwise when it arrived."""
    return written_at if written_at and is_late(arrived_at, written_at) else arrived_at


class LogHead(models.Model):
    """The revision counter of one account's log. Writers lock it, so revisions commit in order."""

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True)
    revision = models.BigIntegerField(default=0)
    withdrawn_at = models.BigIntegerField(
        default=0, help_text="The last revision that took words out of prompts without erasing a turn."
    )

    def __str__(self) -> str:
        return f"Revision {self.revision}"


class TurnQuerySet(models.QuerySet["Turn"]):
    def unseen(self) -> "TurnQuerySet":
        return self.filter(unseen_since__isnull=False)


class Turn(models.Model):
    """One question. An erased turn keeps its ids and its place, so a late retry cannot bring it back."""

    class Status(models.TextChoices):
        PENDING = "pending", _("Pending")
        ANSWERING = "answering", _("Answering")
        ANSWERED = "answered", _("Answered")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")
        ERASED = "erased", _("Erased")

    class Initiator(models.TextChoices):
        PERSON = "person", _("The person")
        PIPPA = "pippa", _("Pippa")

    class Pause(models.TextChoices):
        """Why a turn is `answering` although no worker has it."""

        ASKING = "asking", _("Awaiting consent")
        READY = "ready", _("Ready to go on")

    UNFINISHED = (Status.PENDING, Status.ANSWERING)

    account = models.ForeignKey(Account, models.CASCADE, related_name="turns", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns", db_index=False)
    request_id = models.UUIDField()
    seq = models.PositiveIntegerField()
    surface = models.CharField(max_length=10, choices=Surface)
    initiator = models.CharField(max_length=6, choices=Initiator, default=Initiator.PERSON)
    reminder = models.ForeignKey(
        "Reminder", models.SET_NULL, null=True, blank=True, related_name="turns", db_index=False
    )
    due_at = models.DateTimeField(null=True, blank=True, help_text="When its reminder fell due.")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempt = models.PositiveIntegerField(default=1, help_text="The number of the latest attempt.")
    reply = models.ForeignKey(
        "Reply", models.SET_NULL, null=True, blank=True, related_name="+", help_text="The attempt on show."
    )
    pause = models.CharField(max_length=10, choices=Pause, blank=True, default="")
    step_count = models.PositiveIntegerField(default=0, help_text="Spares a query when there are no steps.")
    search_web = models.BooleanField(default=False, help_text="It was sent with “Search the web” on.")
    pinned = models.BooleanField(default=False)
    copied_from = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="copies")
    copy_key = models.UUIDField(
        default=uuid.uuid4, help_text="Shared by a turn and all its copies, within one account."
    )
    forgotten = models.BooleanField(
        default=False, help_text="Erased with all its copies, rather than deleted with its conversation."
    )
    forgotten_files = models.JSONField(
        default=list, blank=True, help_text="The ids of its erased files, which no import may bring back."
    )
    created_at = models.DateTimeField(default=timezone.now)
    written_at = models.DateTimeField(null=True, blank=True, help_text="By the device's clock.")
    unseen_since = models.DateTimeField(null=True, blank=True)
    revision = models.BigIntegerField(default=0)
    typed_length = models.PositiveIntegerField(
        null=True, blank=True, help_text="Set if it has recordings: how much of `text` was typed."
    )
    text = models.TextField(blank=True)
    """The person's own words: what was typed, and then the transcripts of its voice notes."""

    objects = TurnQuerySet.as_manager()

    class Meta:
        verbose_name = _("turn")
        verbose_name_plural = _("turns")
        constraints = [
            models.UniqueConstraint(fields=["account", "request_id"], name="one_turn_per_request"),
            models.UniqueConstraint(fields=["conversation", "seq"], name="one_turn_per_seq"),
            models.UniqueConstraint(
                fields=["conversation"],
                condition=Q(status="answering", pause=""),
                name="one_answer_under_way",
            ),
        ]
        indexes = [
            models.Index(fields=["status", "conversation", "seq"], name="turns_by_status"),
            models.Index(fields=["account", "revision"], name="turns_by_revision"),
            models.Index(fields=["account", "created_at"], name="turns_by_time"),
            models.Index(fields=["account", "copy_key"], name="turns_by_copy_key"),
            models.Index(fields=["conversation", "seq"], condition=Q(pinned=True), name="pinned_turns"),
            models.Index(
                fields=["conversation", "seq"], condition=Q(unseen_since__isnull=False), name="unseen_turns"
            ),
            models.Index(fields=["reminder"], condition=Q(reminder__isnull=False), name="turns_by_reminder"),
        ]

    def __str__(self) -> str:
        return str(self.request_id)

    @property
    def finished(self) -> bool:
        return self.status not in self.UNFINISHED

    @property
    def typed(self) -> str:
        """The text as it was sent, which never changes."""
        return self.text[: self.typed_length]

    @property
    def has_recordings(self) -> bool:
        return self.typed_length is not None

    @property
    def by_pippa(self) -> bool:
        """Whether a reminder began it. Its text is then the reminder's question, or empty."""
        return self.initiator == self.Initiator.PIPPA

    @property
    def is_statement(self) -> bool:
        """Whether it is a `say` reminder's: words of Pippa's that no question led to and no model wrote."""
        return self.by_pippa and not self.text

    @property
    def is_overdue(self) -> bool:
        return self.due_at is not None and self.created_at - self.due_at > OVERDUE

    @property
    def said_at(self) -> datetime:
        return said_at(self.created_at, self.written_at)

    @property
    def answer(self) -> str:
        return self.reply.text if self.reply else ""

    @property
    def attachments(self) -> list["Attachment"]:
        return [enclosure.attachment for enclosure in self.enclosures.all()]


class PartKind(StrEnum):
    """The kinds of part that `Reply.context` lists."""

    VERBATIM = "verbatim"
    SUMMARY = "summary"
    DIGEST = "digest"
    RECALLED = "recalled"
    PINNED = "pinned"
    SAID = "said"
    FACTS = "facts"
    PROJECT = "project"


class Reply(models.Model):
    """One attempt at an answer. A worker can write to it only while it is `answering`."""

    class Status(models.TextChoices):
        ANSWERING = "answering", _("Answering")
        ANSWERED = "answered", _("Answered")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")
        ABANDONED = "abandoned", _("Abandoned for a new attempt")

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="replies", db_index=False)
    attempt = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.ANSWERING)
    model = models.CharField(max_length=200, blank=True)
    leased_until = models.DateTimeField(null=True, blank=True)
    activity = models.CharField(max_length=20, blank=True)
    activity_detail = models.CharField(max_length=limits.FILE_NAME_CHARACTERS, blank=True)
    error_code = models.CharField(max_length=40, blank=True)
    error_detail = models.TextField(blank=True)
    notices = models.JSONField(default=list, blank=True)
    prompt_tokens = models.PositiveIntegerField(null=True, blank=True)
    reply_tokens = models.PositiveIntegerField(null=True, blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    context = models.JSONField(
        default=dict, blank=True, help_text="The parts of the prompt, without their text."
    )
    reasoning = models.TextField(blank=True)
    text = models.TextField(blank=True)

    class Meta:
        verbose_name = _("reply")
        verbose_name_plural = _("replies")
        constraints = [models.UniqueConstraint(fields=["turn", "attempt"], name="one_reply_per_attempt")]
        indexes = [
            models.Index(fields=["leased_until"], condition=Q(status="answering"), name="leases"),
            models.Index(fields=["finished_at"], condition=Q(status="failed"), name="failed_replies"),
            models.Index(fields=["status", "id"], name="replies_by_status"),
        ]

    def __str__(self) -> str:
        return f"Attempt {self.attempt}"


class Attachment(models.Model):
    """An uploaded file and its extracted text. Forks share it, and it is deleted with its last enclosure.

    The text of a web page is stored as one too. That has no enclosure, and is deleted with its last step.
    """

    class Reading(models.TextChoices):
        WAITING = "waiting", _("Not read yet")
        DOCUMENT = "document", _("Read as text")
        PICTURE = "picture", _("Read as a picture")
        UNREADABLE = "unreadable", _("Unreadable")

    account = models.ForeignKey(Account, models.CASCADE, related_name="attachments", db_index=False)
    public_id = models.UUIDField()
    file_key = models.UUIDField(default=uuid.uuid4, unique=True, help_text="Names the file on disk.")
    name = models.CharField(max_length=limits.FILE_NAME_CHARACTERS)
    content_type = models.CharField(max_length=127)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    uploaded_at = models.DateTimeField(default=timezone.now)
    reading = models.CharField(max_length=10, choices=Reading, default=Reading.WAITING)
    problem = models.CharField(max_length=40, blank=True, help_text="Why it was not read, or not all of it.")
    notes = models.JSONField(
        default=dict, blank=True, help_text="Codes and figures about how it was read, such as unread pages."
    )
    is_recording = models.BooleanField(default=False, help_text="It is sound, and is transcribed.")
    voice_note = models.BooleanField(default=False, help_text="It is the person speaking to Pippa.")
    duration = models.FloatField(null=True, blank=True, help_text="A recording's length in seconds.")
    transcript = models.TextField(  # noqa: DJ001
        null=True, blank=True, help_text="Null until it is transcribed, and empty if nothing was heard."
    )
    text_bytes = models.GeneratedField(
        expression=Bytes("text"), output_field=models.BigIntegerField(), db_persist=True
    )
    # Migrations keep this column last, because SQLite reads through it to reach any that come after it.
    text = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "public_id"], name="one_attachment_per_id")]

    def __str__(self) -> str:
        return str(self.public_id)


class EnclosureManager(models.Manager["Enclosure"]):
    def get_queryset(self) -> models.QuerySet["Enclosure"]:
        """Join the attachment but defer its extracted text, which can be megabytes."""
        return super().get_queryset().select_related("attachment").defer("attachment__text")


class Enclosure(models.Model):
    """The link between a turn and one of its attachments, with its position."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="enclosures", db_index=False)
    attachment = models.ForeignKey(Attachment, models.CASCADE, related_name="enclosures")
    position = models.PositiveSmallIntegerField()

    objects = EnclosureManager()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["turn", "position"], name="one_enclosure_per_place")]

    def __str__(self) -> str:
        return f"Enclosure {self.position}"
