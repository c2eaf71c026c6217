"""Store the files of imported turns. As with an upload, a file is stored before its turn is written."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from conversations.log import recordings
from conversations.log.attachments import retire, store_attachment
from conversations.log.importing.records import AttachmentRecord, TurnRecord
from conversations.log.importing.types import Contents, Outcome
from conversations.log.writing import writing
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
    wanted = [attachment for record in records for attachment in record.attachments]
    deleted = Conversation.State.DELETED
    if wanted and not account.conversations.filter(public_id=conversation_id, state=deleted).exists():
        store_missing(account, wanted, files, outcome)


def store_missing(
    account: Account, records: Sequence[AttachmentRecord], files: Mapping[UUID, Contents], outcome: Outcome
) -> None:
    for attachment in _not_yet_stored(account, records):
        if attachment.id not in files:
            outcome.files_left_out[attachment.id] = (attachment.name, "missing")
            continue
        try:
            chunks = files[attachment.id]()
            stored, _ = store_attachment(
                account,
                attachment.id,
                chunks,
                name=attachment.name,
                sha256=attachment.sha256,
                voice_note=attachment.voice_note,
            )
        except Refusal as refusal:
            why = "too_large" if isinstance(refusal, TooLarge) else "damaged"
            outcome.files_left_out[attachment.id] = (attachment.name, why)
        else:
            outcome.files.add(stored.pk)
            if stored.is_recording:
                _restore_transcript(stored, attachment)


def _restore_transcript(recording: Attachment, record: AttachmentRecord) -> None:
    """An import sends no sound to a model. A recording that came without words gets them on Retry."""
    recording.duration = record.duration
    if record.transcript is None:
        recordings.record_problem(recording, recordings.Problem.NOT_TRIED)
    else:
        recordings.record_transcript(recording, record.transcript)


def _not_yet_stored(account: Account, records: Sequence[AttachmentRecord]) -> list[AttachmentRecord]:
    wanted = {attachment.id: attachment for attachment in records}
    stored_ids = set(account.attachments.filter(public_id__in=wanted).values_list("public_id", flat=True))
    return [attachment for attachment in wanted.values() if attachment.id not in stored_ids]


def retire_unclaimed(account: Account, outcome: Outcome) -> None:
    """Delete the files that were stored for turns that proved to be erased."""
    if outcome.files:
        with writing(account.pk):
            unclaimed = account.attachments.filter(
                pk__range=(min(outcome.files), max(outcome.files)), enclosures=None
            )
            ours = outcome.files.intersection(unclaimed.values_list("pk", flat=True))
            retire(account.attachments.filter(pk__in=ours))
        outcome.files -= ours


def enclose(turns: Sequence[Turn], records: Sequence[TurnRecord]) -> list[Turn]:
    """Attach the stored files that these turns lack, inside a write. Return the turns that gained one."""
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
    places: dict[int, dict[int, int]] = {turn.pk: {} for turn, _record in pairs}
    present = Enclosure.objects.filter(turn__in=places).values_list("turn_id", "position", "attachment_id")
    for turn_id, position, key in present:
        places[turn_id][position] = key
    added = []
    for turn, record in pairs:
        taken = places[turn.pk]
        for position, attachment in enumerate(record.attachments):
            if attachment.id in keys and keys[attachment.id] not in taken.values():
                # An earlier import that did not know of this file may have given its place to another.
                free = max(taken) + 1 if position in taken else position
                taken[free] = keys[attachment.id]
                added.append(Enclosure(turn=turn, attachment_id=taken[free], position=free))
    Enclosure.objects.bulk_create(added)
    recorded = set(stored.filter(is_recording=True).values_list("pk", flat=True))
    for turn in {enclosure.turn for enclosure in added if enclosure.attachment_id in recorded}:
        recordings.add_spoken_words(turn)
    return list({enclosure.turn_id: enclosure.turn for enclosure in added}.values())
