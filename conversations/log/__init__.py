"""Write to the log. Pages, the API and workers make every change through this package.

- Each function commits before it returns, and wakes readers and workers only after the commit.
- Repeating a call, even at the same moment from another process, changes nothing more.
- What cannot be done raises a `pippa.errors.Refusal` and changes nothing.
"""

from conversations.log.attachments import store_attachment
from conversations.log.consent import decide_step
from conversations.log.conversations import create_conversation, update_conversation
from conversations.log.erasing import delete_conversation, erase_turn
from conversations.log.forking import fork_conversation
from conversations.log.selection import archive_conversations, delete_conversations
from conversations.log.turns import cancel_turn, pin_turn, retry_turn, submit_turn
from conversations.log.unseen import mark_seen
from conversations.log.versions import show_version

__all__ = [
    "archive_conversations",
    "cancel_turn",
    "create_conversation",
    "decide_step",
    "delete_conversation",
    "delete_conversations",
    "erase_turn",
    "fork_conversation",
    "mark_seen",
    "pin_turn",
    "retry_turn",
    "show_version",
    "store_attachment",
    "submit_turn",
    "update_conversation",
]
