"""Tell whether a change to the facts rests on the person's own words, or may come from someone else's."""

from django.db.models import Q

from conversations.facts import matching, proposals
from conversations.models import Enclosure, ProjectFile, Step, Turn
from conversations.reading import content_refused
from conversations.tools.base import Arguments, Context

RECENT_TURNS = 8
LEAST_SHARE = 0.6
"""Of a fact's words, which the person must have used. Half of "Loves Acme" is not enough."""


def recent_turns(turn: Turn) -> list[Turn]:
    """Return the person's last messages up to this one, newest first."""
    turns = turn.conversation.turns.filter(seq__lte=turn.seq, initiator=Turn.Initiator.PERSON)
    return list(turns.exclude(text="").exclude(content_refused()).order_by("-seq")[:RECENT_TURNS])


def may_come_from_others(context: Context, arguments: Arguments) -> bool:
    """Say whether the person has not said it, while the model has read a file, a paste or a page."""
    conversation = context.turn.conversation
    messages = [turn.text for turn in recent_turns(context.turn)]
    if matching.share_said(arguments["text"], messages) >= LEAST_SHARE:
        return False
    read = Q(outside=True) | Q(tool="read_attachment")
    return (
        any(proposals.own_words(each) != each.strip() for each in messages)
        or Enclosure.objects.filter(turn__conversation=conversation, attachment__voice_note=False).exists()
        or ProjectFile.objects.filter(project=conversation.project_id).exists()
        or Step.objects.filter(read, turn__conversation=conversation).exists()
    )
