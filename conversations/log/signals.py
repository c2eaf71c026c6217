"""Signals through which higher layers follow changes to the log, so that it need not import them."""

from collections.abc import Sequence

from django.dispatch import Signal

from conversations.models import Turn

turns_changed = Signal()
"""Sent inside a write with `turns`: consecutive turns of one conversation that are new, changed or erased."""

conversations_added = Signal()
"""Sent inside a write with `write` and `turns`, in place of `turns_changed` and `turns_copied`.

They are all the turns of some conversations that an import has just made. None is a copy of another.
"""

turn_submitted = Signal()
"""Sent inside a write with `write` and `turn`, a message that a person has just sent."""

turn_transcribed = Signal()
"""Sent inside a write with `write` and `turn`, once none of its recordings is waiting to be transcribed."""

reminder_fired = Signal()
"""Sent inside a write with `write` and `turn`: answered for a `say` reminder, and pending for an `ask`."""

consent_requested = Signal()
"""Sent inside a write with `write`, `turn` and `steps`, which have begun to await the person's consent."""

answer_ended = Signal()
"""Sent inside a write with `write` and `turn`, whose latest attempt was answered or failed, not stopped."""

turns_copied = Signal()
"""Sent inside a write with `write` and `turns`, which a fork or an import has added."""

turns_erased = Signal()
"""Sent inside a write with `write` and `turns`."""

conversation_deleted = Signal()
"""Sent inside a write with `write` and `conversation`, before its turns are erased."""

project_deleted = Signal()
"""Sent inside a write with `project`."""

kept_apart_changed = Signal()
"""Sent inside a write with `write` and `family`, the conversations that share the new value."""

made_private = Signal()
"""Sent inside a write with `write`, when some of the account's conversations have been marked private."""

made_public = Signal()
"""Sent inside a write with `write` and `conversation`, which its person has moved off private connections."""

fork_filled = Signal()
"""Sent inside a write with `source` and `fork`, once the fork has all its copied turns."""

pinning = Signal()
"""Sent before a write with `conversation` and `checks`. What a receiver appends runs inside the write."""

erasing_in_copy = Signal()
"""Sent with `copy`, its `tables` and `scripts` before erasures are repeated in an upgrade's SQLite copy.

SQL that a receiver appends runs in the same transaction. It can read two temporary tables of turn ids:
`turns`, those to erase, and `changed`, which also has those that lose a file. A third,
`enclosures`, has the `id` and `attachment_id` of each enclosure to remove. Until the receiver returns,
the connection `copy` has the database in use attached as `live`.
"""

vacuuming = Signal()
"""Sent with `cursor` just before a SQLite database, or a copy of it, is vacuumed to remove erased text."""


def send_turns_changed(turns: Sequence[Turn]) -> None:
    turns_changed.send(Turn, turns=turns)
