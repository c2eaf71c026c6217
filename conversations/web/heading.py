"""Template data for a conversation's header, which is sent again with every change."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.http import QueryDict

from conversations import reading
from conversations.llm import selection
from conversations.llm.config import effective_config
from conversations.log import membership
from conversations.models import Conversation, PartKind, Turn
from conversations.providers import Address
from conversations.streams.followers import current_revision
from pippa.accounts.models import Account


@dataclass(frozen=True)
class Heading:
    conversation: Conversation
    revision: int
    chosen: dict[str, Any] = field(default_factory=dict)
    """For a new conversation, what the person has chosen."""

    @classmethod
    def of(cls, account: Account, conversation_id: UUID) -> "Heading":
        # Read first, so that a change made while the page is drawn counts as one that it has missed.
        revision = current_revision(account)
        return cls(reading.conversation(account, conversation_id), revision)

    @classmethod
    def of_new(
        cls, account: Account, model: str = "", temporary: bool = False, project_id: UUID | None = None
    ) -> "Heading":
        """Build the heading of a new conversation, which is not stored until its first message."""
        chosen = {"model": model, "temporary": temporary}
        fields = membership.starting_fields(account, project_id, chosen) if project_id else chosen
        return cls(
            Conversation(account=account, **fields),
            current_revision(account),
            chosen | {"project_id": project_id},
        )

    @property
    def starts(self) -> QueryDict:
        """The fields to create it with. A private default is named, since the default may change."""
        fields = self.chosen | ({"model": self.model} if self.chosen and self.private else {})
        return QueryDict(urlencode({name: value for name, value in fields.items() if value}))

    @cached_property
    def private(self) -> bool:
        if self.conversation.pk:
            return self.conversation.private
        return effective_config().is_private(self.model)

    @cached_property
    def model(self) -> Address:
        return selection.answering_model(self.conversation)

    @property
    def built_in(self) -> bool:
        return selection.is_built_in(self.model)

    @property
    def original(self) -> Conversation | None:
        """The conversation that this one was forked from, if it can still be opened."""
        source = None if self.conversation.version_of else self.conversation.fork_of
        return source if source and source.state == Conversation.State.OPEN else None

    @property
    def last_unseen(self) -> UUID | None:
        """The request id of the last turn that no screen has shown."""
        if not self.conversation.unseen:
            return None
        return self.conversation.turns.unseen().order_by("seq").values_list("request_id", flat=True).last()

    @property
    def retry_from(self) -> int:
        return reading.retry_from(self.conversation.pk) if self.conversation.turn_count else 0

    @property
    def verbatim_from(self) -> int:
        """Where the word-for-word part of the latest answer's prompt began, or 0 if it had every turn."""
        seq, parts = self._latest_answer
        start = min((part["first_seq"] for part in parts if part["kind"] == PartKind.VERBATIM), default=seq)
        return start if parts and start > 1 else 0

    @cached_property
    def _latest_answer(self) -> tuple[int, list[Any]]:
        """The seq of the latest answered turn, and the parts of its prompt."""
        if not self.conversation.turn_count:
            return 0, []
        turns = self.conversation.turns.filter(status=Turn.Status.ANSWERED).order_by("-seq")
        seq, context = turns.values_list("seq", "reply__context").first() or (0, None)
        return seq, (context or {}).get("parts", [])
