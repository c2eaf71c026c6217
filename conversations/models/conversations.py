"""A conversation, and the rules for which others it may draw on."""

import uuid
from typing import NamedTuple

from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations import limits
from pippa.accounts.models import Account, Surface
from pippa.base.prepared import among

BY_ACTIVITY = ["account", "state", "-updated_at", "-id"]
FIRST_VERSION = Coalesce("version_of", "public_id")
"""The id that all versions of a conversation share."""


class Reader(NamedTuple):
    """All that decides which others a conversation may quote, as a value that can key a prepared query."""

    account_id: int
    private: bool
    project_id: int | None
    apart_by_itself: bool


class ConversationQuerySet(models.QuerySet["Conversation"]):
    def visible(self) -> "ConversationQuerySet":
        return self.filter(state=Conversation.State.OPEN)

    def listed(self) -> "ConversationQuerySet":
        """Keep one version of each: the one last used."""
        return self.visible().filter(superseded=False)

    def versions_of(self, *first_ids: uuid.UUID) -> "ConversationQuerySet":
        return self.alias(first_version=FIRST_VERSION).filter(first_version__in=first_ids)

    def with_files(self) -> "ConversationQuerySet":
        """Keep the visible ones, and those that hold projects' files."""
        return self.filter(state__in=[Conversation.State.OPEN, Conversation.State.FILES])

    def with_keys(self, keys: list[int]) -> "ConversationQuerySet":
        """Keep those with these keys. With one `WHERE`, SQLite would walk all of the account's."""
        is_kept = Exists(self.filter(pk=OuterRef("pk")))
        return ConversationQuerySet(self.model).filter(is_kept, pk__in=among(keys))

    def lasting(self) -> "ConversationQuerySet":
        """Keep those that searches and exports hold."""
        return self.visible().filter(temporary=False)

    def shared_with(self, conversation: "Conversation | Reader") -> "ConversationQuerySet":
        """Keep those whose words may be quoted in this one: none kept apart, and private only to private.

        A project that is kept apart still shares within itself.
        """
        shared = self.filter(account=conversation.account_id, kept_apart=False)
        shared = shared if conversation.private else shared.filter(private=False)
        return shared | self.in_project_with(conversation)

    def in_project_with(self, conversation: "Conversation | Reader") -> "ConversationQuerySet":
        """Keep those that its project shares with it. One kept apart by itself has the files alone."""
        if conversation.project_id is None:
            return self.none()
        giving = Q(state=Conversation.State.FILES)
        if not conversation.apart_by_itself:
            giving |= Q(kept_apart=False) | Q(apart_by_project=True)
        shared = self.filter(giving, project=conversation.project_id)
        return shared if conversation.private else shared.filter(private=False)

    def closed_to(self, conversation: Reader) -> models.QuerySet["Conversation", int]:
        """Return the keys of those that only a project could share with it, which are usually few."""
        keys = self.filter(account=conversation.account_id).values_list("pk", flat=True)
        apart = keys.filter(kept_apart=True)
        return apart if conversation.private else apart.union(keys.filter(private=True))


class Conversation(models.Model):
    class State(models.TextChoices):
        FILLING = "filling", _("Being imported or forked")
        OPEN = "open", _("Open")
        DELETED = "deleted", _("Deleted")
        FILES = "files", _("A project's files")

    account = models.ForeignKey(Account, models.CASCADE, related_name="conversations", db_index=False)
    public_id = models.UUIDField()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    title = models.CharField(max_length=limits.TITLE_CHARACTERS, blank=True)
    title_seq = models.PositiveIntegerField(
        null=True, blank=True, help_text="The turn that the title was made from, unless a person chose it."
    )
    origin_surface = models.CharField(max_length=10, choices=Surface)
    turn_count = models.PositiveIntegerField(default=0)
    starred = models.BooleanField(default=False)
    archived = models.BooleanField(default=False)
    kept_apart = models.BooleanField(default=False, help_text="Left out of recall across conversations.")
    project = models.ForeignKey(
        "Project", models.SET_NULL, null=True, blank=True, related_name="conversations", db_index=False
    )
    apart_by_project = models.BooleanField(
        default=False, help_text="Only its project keeps it apart, so it still shares within that."
    )
    temporary = models.BooleanField(default=False, help_text="Erased a day after its last turn.")
    private = models.BooleanField(default=False, help_text="Its words go to private connections only.")
    model = models.CharField(max_length=200, blank=True, help_text="Empty for the engine's default.")
    unseen = models.BooleanField(
        default=False, help_text="Pippa has said something that no screen has shown."
    )
    has_pages = models.BooleanField(
        default=False, help_text="A step may hold a web page. It spares other conversations a query."
    )
    family = models.UUIDField(
        default=uuid.uuid4, help_text="Shared by a conversation and all its forks, within one account."
    )
    fork_of = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="forks")
    fork_before_seq = models.PositiveIntegerField(null=True, blank=True)
    version_of = models.UUIDField(
        null=True, blank=True, help_text="If editing a question made it, the id of the first version."
    )
    superseded = models.BooleanField(default=False, help_text="Lists show another version in its place.")
    has_versions = models.BooleanField(default=False, help_text="Spares a query if it never had another.")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    revision = models.BigIntegerField(default=0)

    objects = ConversationQuerySet.as_manager()

    class Meta:
        verbose_name = _("conversation")
        verbose_name_plural = _("conversations")
        constraints = [
            models.UniqueConstraint(fields=["account", "public_id"], name="one_conversation_per_id"),
            models.UniqueConstraint(
                FIRST_VERSION,
                F("account"),
                condition=Q(state="open", superseded=False),
                name="one_version_listed",
            ),
            models.CheckConstraint(
                condition=Q(temporary=False) | Q(kept_apart=True), name="temporary_is_kept_apart"
            ),
        ]
        indexes = [
            models.Index(fields=BY_ACTIVITY, condition=Q(archived=False), name="conversations_by_activity"),
            models.Index(fields=BY_ACTIVITY, condition=Q(archived=True), name="archived_conversations"),
            models.Index(
                fields=BY_ACTIVITY, condition=Q(archived=False, starred=True), name="starred_conversations"
            ),
            models.Index(fields=["account", "revision"], name="conversations_by_revision"),
            models.Index(fields=["account"], condition=Q(kept_apart=True), name="conversations_kept_apart"),
            models.Index(fields=["account"], condition=Q(private=True), name="private_conversations"),
            models.Index(
                fields=["state", "updated_at"], condition=Q(temporary=True), name="temporary_conversations"
            ),
            models.Index(fields=["account", "family"], name="conversations_by_family"),
            models.Index(
                fields=["project", "-updated_at", "-id"],
                condition=Q(project__isnull=False),
                name="conversations_by_project",
            ),
            models.Index(FIRST_VERSION, F("account"), name="conversations_by_version"),
            models.Index(
                fields=BY_ACTIVITY, condition=Q(archived=False, unseen=True), name="unseen_conversations"
            ),
        ]
        permissions = [("read_others_text", "Can read other people's text")]

    def __str__(self) -> str:
        return str(self.public_id)

    @property
    def apart_by_itself(self) -> bool:
        return self.kept_apart and not self.apart_by_project

    @property
    def as_reader(self) -> Reader:
        return Reader(self.account_id, self.private, self.project_id, self.apart_by_itself)

    @property
    def first_version_id(self) -> uuid.UUID:
        return self.version_of or self.public_id

    @property
    def is_fork(self) -> bool:
        """Whether its row was forked on purpose. A family is named after its original."""
        return self.fork_of_id is not None and self.version_of != self.family
