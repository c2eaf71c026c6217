"""An outbox that cannot lose a message, for any Python program. See docs/outbox-kit.md."""

from outbox.kit.answers import answer, follow
from outbox.kit.draining import Drained, Outcome, drain
from outbox.kit.engine import Engine, Failure
from outbox.kit.errors import OutboxError
from outbox.kit.files import VoiceNote
from outbox.kit.item import Item, State
from outbox.kit.pacing import drain_in_turn, watch
from outbox.kit.status import Status
from outbox.kit.store import Store

__all__ = [
    "Drained",
    "Engine",
    "Failure",
    "Item",
    "OutboxError",
    "Outcome",
    "State",
    "Status",
    "Store",
    "VoiceNote",
    "answer",
    "drain",
    "drain_in_turn",
    "follow",
    "watch",
]
