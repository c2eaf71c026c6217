"""Import a conversation from a file into the log.

- It commits a short batch at a time. A new conversation stays hidden until its last batch.
- Each batch compares itself with the log under the lock, so a repeat, a second try after a crash
  and two imports at once all end the same way.
- Nothing stored is overwritten, and nothing erased comes back. Where the file and the log disagree,
  the file's version comes in as a fork, under an id derived from the turn where they diverge.
  The exception is an answer that an earlier import lost or misread: that is corrected in place.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from uuid import UUID, uuid5

from django.utils import timezone

from conversations import reading
from conversations.log import conversations, membership, privacy, signals, versions
from conversations.log.importing import attachments, corrections, turns
from conversations.log.importing.records import ConversationRecord, TurnRecord
from conversations.log.importing.types import Arrival, Outcome
from conversations.log.writing import BATCH_TURNS, Write, writing
from conversations.models import Conversation, Turn
from conversations.workers import jobs
from pippa.accounts.models import Account

__all__ = ["Arrival", "Outcome", "import_conversation"]

BATCH_CHARACTERS = 150_000
"""The time that a write takes grows with its text, so long turns make shorter batches."""


@dataclass(frozen=True)
class Batch:
    first_seq: int
    records: Sequence[TurnRecord]
    last: bool


def import_conversation(account: Account, arrival: Arrival) -> Outcome:
    outcome, target = Outcome(), arrival.conversation
    while fork := _fill(account, target, arrival, outcome):
        outcome.forked, target = True, fork
    stored = len(outcome.files)
    attachments.retire_unclaimed(account, outcome)
    if len(outcome.files) < stored:
        # The files of erased turns were in the database for a moment.
        with writing(account.pk):
            jobs.request("scrub", jobs.WHOLE_ENGINE)
    return outcome


def _fill(
    account: Account, target: ConversationRecord, arrival: Arrival, outcome: Outcome
) -> ConversationRecord | None:
    """Import the turns into this conversation, or return the fork that they belong in."""
    for batch in _batches(arrival.turns()):
        attachments.store_files(account, target.id, batch.records, arrival.files, outcome)
        with writing(account.pk) as write:
            conversation = _get_or_create(write, account, target)
            if conversation.state == Conversation.State.DELETED:
                outcome.deleted = True
                return None
            records = corrections.without_erased_answers(account, batch.records, arrival.misreadings)
            kept = _without_forgotten_files(conversation, replace(batch, records=records))
            before = write.head.revision, conversation.turn_count
            diverging = _merge(write, conversation, kept, arrival, outcome)
            if target.private and (write.head.revision, conversation.turn_count) != before:
                # The file has added private words to a conversation that may have been here already.
                privacy.mark(write, conversation)
            if conversation.state == Conversation.State.FILLING and (diverging or batch.last):
                _open(write, conversation, target)
                outcome.created = True
                outcome.turns = conversation.turns.exclude(status=Turn.Status.ERASED).count()
        if diverging:
            return _fork(conversation, target, diverging, batch.records[diverging - batch.first_seq])
    return None


def _fork(
    existing: Conversation, record: ConversationRecord, seq: int, diverging: TurnRecord
) -> ConversationRecord:
    """Describe the fork that takes the file's version of a conversation."""
    fork = {
        "id": uuid5(record.id, f"imported from {diverging.request_id}"),
        "fork_of": record.id,
        "fork_before_seq": seq,
        "version_of": None,
        "superseded": False,
        "kept_apart": existing.kept_apart,
        "apart_by_project": existing.apart_by_project,
        "project_id": existing.project and existing.project.public_id,
        "private": existing.private or record.private,
    }
    if existing.title != record.title and reading.family(existing).filter(turns__forgotten=True).exists():
        # The file's title may be one that the person cleared, because it described an erased turn.
        fork |= {"title": "" if existing.title_seq else existing.title, "title_seq": None}
    return record.model_copy(update=fork)


def _batches(records: Iterator[TurnRecord]) -> Iterator[Batch]:
    first_seq, characters = 1, 0
    waiting: list[TurnRecord] = []
    for record in records:
        if len(waiting) == BATCH_TURNS or characters > BATCH_CHARACTERS:
            yield Batch(first_seq, waiting, last=False)
            first_seq, characters, waiting = first_seq + len(waiting), 0, []
        waiting.append(record)
        characters += len(record.text) + sum(len(each.text) + len(each.reasoning) for each in record.replies)
    yield Batch(first_seq, waiting, last=True)


def _get_or_create(write: Write, account: Account, record: ConversationRecord) -> Conversation:
    if existing := account.conversations.filter(public_id=record.id).first():
        return existing
    created_at = record.created_at or timezone.now()
    # A file may lack the family's key, and may bring a fork before or after its source.
    source = account.conversations.filter(public_id=record.fork_of).first() if record.fork_of else None
    family = record.family or record.fork_of or record.id
    placed = membership.imported_fields(
        account, record.project_id, record.kept_apart, record.apart_by_project
    )
    conversation = account.conversations.create(
        public_id=record.id,
        state=Conversation.State.FILLING,
        created_at=created_at,
        updated_at=record.updated_at or created_at,
        family=source.family if source else family,
        **record.model_dump(exclude={"id", "created_at", "updated_at", "family", "fork_of", *placed}),
        **placed,
    )
    in_row = reading.versions(conversation).values_list("family", flat=True)
    conversations.join(write, conversation, {family, record.id, *in_row})
    if conversation.model:
        privacy.follow_model(write, conversation)
    return conversation


def _without_forgotten_files(conversation: Conversation, batch: Batch) -> Batch:
    if not any(record.attachments for record in batch.records):
        return batch
    erased = Turn.objects.filter(conversation__in=reading.family(conversation), status=Turn.Status.ERASED)
    forgotten = {UUID(each) for ids in erased.values_list("forgotten_files", flat=True) for each in ids}
    return replace(batch, records=[_without(record, forgotten) for record in batch.records])


def _without(record: TurnRecord, file_ids: set[UUID]) -> TurnRecord:
    kept = [each for each in record.attachments if each.id not in file_ids]
    if kept == record.attachments:
        return record
    status = record.status if kept or record.text.strip() else Turn.Status.ERASED
    return record.model_copy(update={"attachments": kept, "status": status})


def _merge(
    write: Write, conversation: Conversation, batch: Batch, arrival: Arrival, outcome: Outcome
) -> int | None:
    """Add what is new in the batch, or return the seq at which it diverges from the log."""
    shared = batch.records[: conversation.turn_count - batch.first_seq + 1]
    existing = turns.stored(conversation, batch.first_seq, len(shared))
    for turn, record in zip(existing, shared, strict=True):
        if not turns.agrees(turn, record):
            misreading = arrival.misreadings.get(record.request_id)
            corrected = corrections.correct_answer(write, turn, record, misreading)
            if not corrected and not turns.take_answer(write, turn, record):
                return turn.seq
            outcome.answers += 1
    for turn in attachments.enclose(existing, shared):
        write.change(turn)
        signals.send_turns_changed([turn])
    if new := batch.records[len(shared) :]:
        added = turns.append(write, conversation, new)
        attachments.enclose(added, new)
        signals.send_turns_changed(added)
        signals.turns_copied.send(Turn, write=write, turns=added)
        outcome.turns += sum(turn.status != Turn.Status.ERASED for turn in added)
    return None


def _open(write: Write, conversation: Conversation, record: ConversationRecord) -> None:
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
