"""Tell which addresses `read_page` may open without consent.

An address that a model made up could carry the conversation's words to the site. One that the person wrote,
or that a search or a page gave, cannot, so long as it is opened exactly as it was given.
"""

from collections.abc import Iterator

from django.db.models import Q

from conversations.models import Step, Turn
from conversations.tools.web import addresses
from pippa.base.http import guard

NOTE = "addresses"
"""The key in a step's notes. A result's text does not count, since it may repeat the model's own words."""


def is_known(turn: Turn, address: str) -> bool:
    """Say whether this normalised address was written or given in the turn's conversation."""
    texts = _own_words(turn, guard.parse(address).host)
    return _was_given(turn, address) or any(address in addresses.written(text) for text in texts)


def is_own_text(turn: Turn) -> bool:
    """Say whether the person wrote the question. A model wrote that of a reminder which was set in a turn."""
    return not turn.by_pippa or (turn.reminder is not None and turn.reminder.source_id is None)


def _own_words(turn: Turn, host: str) -> Iterator[str]:
    if is_own_text(turn):
        yield turn.text
    yield turn.conversation.account.instructions
    if project := turn.conversation.project:
        yield project.instructions
    earlier = turn.conversation.turns.filter(seq__lt=turn.seq, initiator=Turn.Initiator.PERSON)
    # A host in another script may have been written in its ASCII form.
    naming_it = earlier.filter(Q(text__icontains=host) | Q(text__icontains="xn--"))
    yield from naming_it.order_by("-seq").values_list("text", flat=True)


def _was_given(turn: Turn, address: str) -> bool:
    steps = Step.objects.filter(turn__conversation=turn.conversation_id, status=Step.Status.DONE)
    given = steps.filter(notes__has_key=NOTE).values_list(f"notes__{NOTE}", flat=True)
    return any(isinstance(each, list) and address in each for each in given)
