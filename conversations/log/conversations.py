"""Starting and naming conversations."""

from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from conversations import choice, limits, reading
from conversations.log.writing import writing
from conversations.models import Conversation, Turn
from pippa.accounts.models import Account
from pippa.errors import Refusal
from pippa.text import one_line


def create_conversation(
    account: Account, public_id: UUID, *, origin_surface: str, title: str = "", **fields: Any
) -> tuple[Conversation, bool]:
    """The conversation under this id, and whether this call made it."""
    with writing(account.pk) as write:
        if held := account.conversations.filter(public_id=public_id).first():
            reading.refuse_if_deleted(held)
            return held, False
        made = account.conversations.create(
            public_id=public_id,
            origin_surface=origin_surface,
            title=one_line(title, limits.TITLE_CHARACTERS),
            revision=write.revision,
            **fields,
        )
        return made, True


def update_conversation(account: Account, public_id: UUID, **changes: Any) -> Conversation:
    """Change any of `title`, `starred`, `archived`, `kept_apart` and `model`."""
    if "title" in changes:
        changes |= {"title": one_line(changes["title"], limits.TITLE_CHARACTERS), "title_seq": None}
    if changes.get("model") and changes["model"] not in choice.offered_models():
        raise Refusal("invalid", _("That model is not on offer."))
    with writing(account.pk) as write:
        conversation = reading.conversation(account, public_id)
        write.change(conversation, **changes)
        return conversation


def offer_title(turn: Turn, title: str) -> None:
    """Use a title made from this turn, unless the conversation has been named or the turn erased."""
    with writing(turn.account_id) as write:
        untitled = Conversation.objects.visible().filter(pk=turn.conversation_id, title="").first()
        if untitled and not Turn.objects.filter(pk=turn.pk, status=Turn.Status.ERASED).exists():
            write.change(untitled, title=one_line(title, limits.TITLE_CHARACTERS), title_seq=turn.seq)
