"""Choose the photos for a prompt: those of the question and of the few turns before it."""

from uuid import UUID

from django.db.models import QuerySet

from conversations.llm import tokens
from conversations.llm.budget import Budget
from conversations.log import files
from conversations.models import Attachment, Conversation, Enclosure
from conversations.providers import Image
from conversations.reading import content_refused
from pippa.base.prepared import prepared

TURNS_IN_VIEW = 4
SHARE = 0.75
"""Of the room that the system message leaves, at most."""


def in_view(
    conversation: Conversation, question_seq: int, budget: Budget, *, room: int
) -> tuple[dict[int, list[Image]], list[str]]:
    """Return the photos to send, by turn, and a notice code if any of the question's is left out."""
    enclosed = _enclosed(conversation.pk, question_seq - TURNS_IN_VIEW, question_seq)
    most = max(int(room * SHARE), 0) // tokens.PICTURE
    if budget.most_pictures is not None:
        most = min(most, budget.most_pictures)
    sent: dict[int, list[Image]] = {}
    for seq, key in enclosed[:most]:
        if files.picture_path(key).exists():
            sent.setdefault(seq, []).append(Image("image/jpeg", files.picture_path(key).read_bytes()))
    if sum(seq == question_seq for seq, _ in enclosed) == len(sent.get(question_seq, [])):
        return sent, []
    return sent, ["pictures_left_out" if budget.sees_images else "cannot_see"]


@prepared
def _enclosed(conversation_id: int, first_seq: int, last_seq: int) -> QuerySet[Enclosure, tuple[int, UUID]]:
    return (
        Enclosure.objects.filter(
            turn__conversation=conversation_id,
            turn__seq__range=(first_seq, last_seq),
            attachment__reading=Attachment.Reading.PICTURE,
        )
        .exclude(content_refused("turn__"))
        .order_by("-turn__seq", "position")
        .values_list("turn__seq", "attachment__file_key")
    )
