"""Keeping what is derived from turns true to them, in the transaction that changes them."""

from collections.abc import Sequence

from conversations.models import Summary, Turn
from conversations.recall import index


def refresh(turns: Sequence[Turn]) -> None:
    """These consecutive turns of one conversation are new, or their words have changed or been erased."""
    Summary.objects.filter(
        conversation_id=turns[0].conversation_id, first_seq__lte=turns[-1].seq, last_seq__gte=turns[0].seq
    ).delete()
    index.refresh(turns)
