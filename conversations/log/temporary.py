"""Keep a temporary conversation, or erase it a day after its last turn.

A temporary conversation is always kept apart too, which is what leaves it out of recall and facts.
"""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from conversations import reading
from conversations.log import erasing
from conversations.log.writing import Write, writing
from conversations.models import Conversation
from pippa.errors import Conflict

LIFETIME = timedelta(days=1)
MOST_PER_SWEEP = 20


def refuse(conversation: Conversation) -> None:
    """Refuse what only a lasting conversation can have."""
    if conversation.temporary:
        raise Conflict("temporary_conversation", _("This conversation is temporary. Keep it first."))


def keep(write: Write, conversation: Conversation) -> None:
    """Make it last, with its whole family, since they hold copies of each other's turns."""
    reading.family(conversation).update(temporary=False, revision=write.revision)
    conversation.temporary = False


def erase_expired() -> None:
    """Delete those whose time has come. Versions go together, by the time of the one that lists show."""
    expired = Conversation.objects.listed().filter(temporary=True, updated_at__lte=timezone.now() - LIFETIME)
    for pk, account_id in expired.values_list("pk", "account_id")[:MOST_PER_SWEEP]:
        with writing(account_id) as write:
            # It may have been kept, or written in, since it was found.
            if shown := expired.filter(pk=pk).first():
                for version in reading.versions(shown).visible().order_by("-superseded"):
                    erasing.discard(write, version)
