"""Archive or delete several conversations, each with all its versions.

An id that is unknown or already deleted is skipped, so that a batch can be sent again.
"""

from collections.abc import Collection
from uuid import UUID

from conversations.log import erasing
from conversations.log.writing import writing
from conversations.models import Conversation
from conversations.models.conversations import FIRST_VERSION, ConversationQuerySet
from pippa.accounts.models import Account


def with_versions(account: Account, public_ids: Collection[UUID]) -> ConversationQuerySet:
    """Return these conversations and their other versions, except those that are deleted."""
    own = Conversation.objects.filter(account=account)
    # A deleted one still names its row, so a repeat finishes a deletion that was cut off.
    first_ids = own.filter(public_id__in=public_ids).values_list(FIRST_VERSION, flat=True)
    in_use = (Conversation.State.OPEN, Conversation.State.FILLING)
    return own.versions_of(*first_ids).filter(state__in=in_use)


def archive_conversations(account: Account, public_ids: Collection[UUID], *, archived: bool = True) -> None:
    with writing(account.pk) as write:
        changing = with_versions(account, public_ids).exclude(archived=archived)
        if changing.exists():
            changing.update(archived=archived, revision=write.revision)


def delete_conversations(account: Account, public_ids: Collection[UUID]) -> None:
    erasing.discard_each(account, with_versions(account, public_ids))
