"""The rule that what is said to a private connection reaches none that is not private."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from conversations import providers
from conversations.llm.config import effective_config
from conversations.models import Conversation, Fact
from conversations.providers import Address
from conversations.workers.jobs import RetryLater
from pippa.base.prepared import among, prepared
from pippa.errors import Conflict


class NoPrivateModel(Conflict, RetryLater):
    """Private words have no model to go to. A request is refused, a turn fails, and a job waits."""

    CODE = "no_private_model"

    def __init__(self) -> None:
        super().__init__(
            self.CODE, _("This conversation is private, and its model is gone or is not private any more.")
        )


@dataclass(frozen=True)
class Origin:
    """Whose words a request holds: the account, and the primary keys of the conversations and facts."""

    account_id: int
    conversations: frozenset[int] = frozenset()
    facts: frozenset[int] = frozenset()

    @classmethod
    def of(cls, conversation: Conversation) -> "Origin":
        return cls(conversation.account_id, frozenset([conversation.pk]))

    def including(self, conversations: Iterable[int] = (), facts: Iterable[int] = ()) -> "Origin":
        return replace(
            self, conversations=self.conversations.union(conversations), facts=self.facts.union(facts)
        )

    def is_private(self) -> bool:
        """Ask the database, since a mark may have been set after the words were read."""
        marked = ((Conversation, self.conversations), (Fact, self.facts))
        return any(keys and _private(list(keys), model=model) for model, keys in marked)


@prepared
def _private(keys: list[int], *, model: type[Conversation | Fact]) -> QuerySet[Any, int]:
    return model.objects.filter(pk__in=among(keys), private=True).values_list("pk", flat=True)[:1]


def takes_private_words(address: Address) -> bool:
    """Say whether a model is on a private connection, or runs inside the engine."""
    return address.kind == providers.BUILT_IN.kind or effective_config().is_private(address)


def check(address: Address, origin: Origin) -> None:
    """Raise `NoPrivateModel` unless these words may be sent to this model."""
    if origin.is_private() and not takes_private_words(address):
        raise NoPrivateModel
