"""Submit several turns in one transaction."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from conversations import limits
from conversations.log.turns import submit_turn
from conversations.log.writing import writing
from conversations.models import Turn
from pippa.accounts.models import Account
from pippa.errors import TooLarge


def submit_turns(account: Account, questions: Sequence[Mapping[str, Any]], *, surface: str) -> list[Turn]:
    """Store every question in order, or none. Each has the arguments of `submit_turn`."""
    if sum(len(question["text"]) for question in questions) > limits.BATCHED_CHARACTERS:
        raise TooLarge(_("Messages that are sent together can hold 20,000 characters at most."))
    with writing(account.pk):
        return [submit_turn(account, surface=surface, **question)[0] for question in questions]
