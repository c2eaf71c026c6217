"""Create an imported conversation's row, and open it once its turns are in. This runs inside a write."""

from typing import Any

from django.utils import timezone

from conversations import reading
from conversations.log import conversations, membership, privacy, versions
from conversations.log.importing.records import ConversationRecord
from conversations.log.writing import Write
from conversations.models import Conversation, Turn
from conversations.workers import jobs
from pippa.accounts.models import Account


def new_conversation(account: Account, record: ConversationRecord, placed: dict[str, Any]) -> Conversation:
    """Return an unsaved row in a family of its own. `placed` is from `membership.imported_fields`."""
    created_at = record.created_at or timezone.now()
    return Conversation(
        account=account,
        public_id=record.id,
        created_at=created_at,
        updated_at=record.updated_at or created_at,
        family=record.id,
        **record.model_dump(exclude={"id", "created_at", "updated_at", "family", "fork_of", *placed}),
        **placed,
    )


def get_or_create(write: Write, account: Account, record: ConversationRecord) -> Conversation:
    if existing := account.conversations.filter(public_id=record.id).first():
        return existing
    # A file may lack the family's key, and may bring a fork before or after its source.
    source = account.conversations.filter(public_id=record.fork_of).first() if record.fork_of else None
    family = record.family or record.fork_of or record.id
    placed = membership.imported_fields(
        account, record.project_id, record.kept_apart, record.apart_by_project
    )
    conversation = new_conversation(account, record, placed)
    conversation.state, conversation.family = Conversation.State.FILLING, source.family if source else family
    conversation.save()
    in_row = reading.versions(conversation).values_list("family", flat=True)
    conversations.join(write, conversation, {family, record.id, *in_row})
    if conversation.model:
        privacy.follow_model(write, conversation)
    return conversation


def open_filled(write: Write, conversation: Conversation, record: ConversationRecord) -> None:
    # Set `fork_of` last, or `forking.fill` would treat the hidden conversation as a fork to fill.
    others = conversation.account.conversations
    source = others.filter(public_id=record.fork_of).first() if record.fork_of else None
    versions.open_imported(write, conversation)
    write.change(conversation, fork_of=source)
    seq = conversation.title_seq
    # A title made from an erased turn would bring its words back.
    if seq and conversation.turns.filter(seq=seq, status=Turn.Status.ERASED).exists():
        write.change(conversation, title="", title_seq=None)
        jobs.request("scrub", jobs.WHOLE_ENGINE)
