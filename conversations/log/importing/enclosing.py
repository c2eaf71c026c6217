"""The files of imported turns: stored before the write that encloses them, as an upload is."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from conversations.log.attachments import store_attachment
from conversations.log.importing.arrival import Contents, Outcome
from conversations.log.importing.records import AttachmentRecord, TurnRecord
from conversations.log.importing.turns import copy_id
from conversations.models import Attachment, Conversation, Enclosure, Turn
from pippa.accounts.models import Account
from pippa.errors import Refusal, TooLarge


def store_files(
    account: Account,
    conversation_id: UUID,
    records: Sequence[TurnRecord],
    files: Mapping[UUID, Contents],
    outcome: Outcome,
) -> None:
    for attachment in _wanted(account, conversation_id, [each for each in records if each.attachments]):
        if attachment.id not in files:
            outcome.files_left_out[attachment.id] = (attachment.name, "missing")
            continue
        try:
            chunks = files[attachment.id]()
            store_attachment(account, attachment.id, chunks, name=attachment.name, sha256=attachment.sha256)
        except Refusal as refusal:
            why = "too_large" if isinstance(refusal, TooLarge) else "damaged"
            outcome.files_left_out[attachment.id] = (attachment.name, why)
        else:
            outcome.files += 1


def _wanted(account: Account, conversation_id: UUID, records: Sequence[TurnRecord]) -> list[AttachmentRecord]:
    """Those not held already. What belongs to an erased turn must not reach the disk again."""
    deleted = Conversation.State.DELETED
    if not records or account.conversations.filter(public_id=conversation_id, state=deleted).exists():
        return []
    names = [
        {each.request_id, copy_id(conversation_id, each.request_id), each.copied_from or each.request_id}
        for each in records
    ]
    gone = account.turns.filter(request_id__in=set().union(*names), status=Turn.Status.ERASED)
    erased = set(gone.exclude(conversation__state=deleted).values_list("request_id", flat=True))
    wanted = {
        attachment.id: attachment
        for record, ids in zip(records, names, strict=True)
        if record.status != Turn.Status.ERASED and not ids & erased
        for attachment in record.attachments
    }
    held = set(account.attachments.filter(public_id__in=wanted).values_list("public_id", flat=True))
    return [attachment for attachment in wanted.values() if attachment.id not in held]


def enclose(turns: Sequence[Turn], records: Sequence[TurnRecord]) -> list[Turn]:
    """Inside a write: give these turns the stored files that they lack, and return those that gained one."""
    pairs = [
        (turn, record)
        for turn, record in zip(turns, records, strict=True)
        if record.attachments and turn.status != Turn.Status.ERASED
    ]
    if not pairs:
        return []
    ids = {attachment.id for _turn, record in pairs for attachment in record.attachments}
    stored = Attachment.objects.filter(account_id=turns[0].account_id, public_id__in=ids)
    keys = dict(stored.values_list("public_id", "pk"))
    present = Enclosure.objects.filter(turn__in=[turn for turn, _record in pairs])
    places = set(present.values_list("turn_id", "position"))
    files = set(present.values_list("turn_id", "attachment_id"))
    added = Enclosure.objects.bulk_create(
        Enclosure(turn=turn, attachment_id=keys[attachment.id], position=position)
        for turn, record in pairs
        for position, attachment in enumerate(record.attachments)
        if attachment.id in keys
        and (turn.pk, position) not in places
        and (turn.pk, keys[attachment.id]) not in files
    )
    return list({enclosure.turn_id: enclosure.turn for enclosure in added}.values())
