"""Keep the versions of a conversation, which editing a question makes, as one row in lists.

Of those that are open, exactly one is not `superseded`. Lists show that one.
"""

from datetime import timedelta
from typing import Any
from uuid import UUID

from conversations import reading
from conversations.log.writing import Write, writing
from conversations.models import Conversation, Turn
from conversations.workers import jobs
from pippa.accounts.models import Account

ROW_FIELDS = ("starred", "archived")
"""These have one value for all versions."""


def show_version(account: Account, public_id: UUID) -> Conversation:
    """Make this the version that its row opens."""
    with writing(account.pk) as write:
        conversation = reading.conversation(account, public_id)
        show(write, conversation)
        return conversation


def add_to_row(write: Write, source: Conversation) -> dict[str, Any]:
    """Return the fields that make a new fork a version of its source."""
    write.change(source, has_versions=True)
    shared = {name: getattr(source, name) for name in ROW_FIELDS}
    return shared | {"version_of": source.first_version_id, "superseded": True, "has_versions": True}


def show(write: Write, conversation: Conversation) -> None:
    """Put a version in its row, which keeps its place in the list."""
    if not conversation.superseded:
        return
    updated_at = conversation.updated_at
    if previous := _shown(conversation):
        write.change(previous, superseded=True)
        # Just after, so that the times also say which version was used last.
        updated_at = max(updated_at, previous.updated_at + timedelta(microseconds=1))
    write.change(conversation, superseded=False, updated_at=updated_at)
    if not conversation.title and conversation.turns.filter(status=Turn.Status.ANSWERED).exists():
        jobs.request("title", conversation.pk)


def note_new_turn(write: Write, conversation: Conversation, turn: Turn) -> None:
    """Count a new turn, and bring its row to the top of the list, open at this version."""
    if conversation.archived:
        change_row(write, conversation, archived=False)
    write.change(conversation, turn_count=turn.seq, updated_at=turn.created_at)
    show(write, conversation)


def change_row(write: Write, conversation: Conversation, **values: Any) -> None:
    """Change a conversation and its other versions alike."""
    others = reading.versions(conversation).exclude(state=Conversation.State.DELETED)
    others.exclude(pk=conversation.pk).update(revision=write.revision, **values)
    write.change(conversation, **values)


def open_imported(write: Write, conversation: Conversation) -> None:
    """Open a version in the row that is here already, which it takes over unless it is `superseded`."""
    shown = _shown(conversation)
    if shown is None:
        write.change(conversation, state=Conversation.State.OPEN, superseded=False)
        return
    if not conversation.superseded:
        write.change(shown, superseded=True)
    row = {name: getattr(shown, name) for name in ROW_FIELDS}
    write.change(conversation, state=Conversation.State.OPEN, has_versions=True, **row)
    if not shown.has_versions:
        write.change(shown, has_versions=True)


def fill_row(write: Write, conversation: Conversation) -> None:
    """Show the version used last, if the conversation's row has none."""
    if not conversation.has_versions:
        return
    latest = reading.versions(conversation).visible().order_by("superseded", "-updated_at", "-pk").first()
    if latest:
        show(write, latest)


def show_unseen(write: Write, seen: Conversation) -> None:
    """Bring forward another version in which Pippa has said something that no screen has shown."""
    if seen.has_versions:
        marked = reading.versions(seen).visible().filter(unseen=True)
        if waiting := marked.order_by("superseded", "-updated_at").first():
            show(write, waiting)


def _shown(conversation: Conversation) -> Conversation | None:
    return reading.versions(conversation).listed().first()
