"""Import a conversation from a file into the log.

- It commits a short batch at a time. A new conversation stays hidden until its last batch.
  Short ones that are new share a write.
- Each batch compares itself with the log under the lock, so a repeat, a second try after a crash
  and two imports at once all end the same way.
- Nothing stored is overwritten, and nothing erased comes back. Where the file and the log disagree,
  the file's version comes in as a fork, under an id derived from the turn where they diverge.
  The exception is an answer that an earlier import lost or misread: that is corrected in place.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from uuid import UUID, uuid5

from conversations import reading
from conversations.log import conversations, privacy, signals, versions
from conversations.log.importing import attachments, batches, branches, corrections, fresh, rows, turns
from conversations.log.importing.batches import Batch
from conversations.log.importing.records import ConversationRecord, TurnRecord
from conversations.log.importing.types import Arrival, Outcome
from conversations.log.writing import Write, writing
from conversations.models import Conversation, Turn
from conversations.workers import jobs
from pippa.accounts.models import Account, Surface

__all__ = ["Arrival", "Outcome", "import_conversation", "import_together"]


def import_conversation(account: Account, arrival: Arrival) -> Outcome:
    outcome = Outcome()
    _Import(account, arrival, outcome).run()
    return outcome


def import_together(account: Account, arrivals: Sequence[Arrival]) -> list[Outcome]:
    """Import conversations whose turns together fill one batch at most."""
    items = [(arrival, Outcome()) for arrival in arrivals]
    for alone, neighbours in groupby(items, key=lambda item: fresh.stands_alone(item[0])):
        run = list(neighbours)
        if alone:
            fresh.add(account, run)
        for arrival, outcome in run:
            if not outcome.created:
                _Import(account, arrival, outcome).run()
    return [outcome for _arrival, outcome in items]


@dataclass
class _Import:
    account: Account
    arrival: Arrival
    outcome: Outcome
    branch_point: UUID | None = None
    """Of a branch: the last turn that is here already, if new ones follow it."""

    def run(self) -> None:
        target, outcome = self.arrival.conversation, self.outcome
        if self.arrival.is_branch and (last := branches.last_stored(self.account, self.arrival)):
            target = target.model_copy(update={"id": last.conversation.public_id})
            self.branch_point = branches.goes_on_after(last, self.arrival)
        while fork := self._fill(target):
            outcome.forked, outcome.is_version, target = True, fork.version_of is not None, fork
        stored = len(outcome.files)
        attachments.retire_unclaimed(self.account, outcome)
        if len(outcome.files) < stored:
            # The files of erased turns were in the database for a moment.
            with writing(self.account.pk):
                jobs.request("scrub", jobs.WHOLE_ENGINE)

    def _fill(self, target: ConversationRecord) -> ConversationRecord | None:
        """Import the turns into this conversation, or return the fork that they belong in."""
        account, arrival, outcome = self.account, self.arrival, self.outcome
        for batch in batches.split(arrival.turns()):
            attachments.store_files(account, target.id, batch.records, arrival.files, outcome)
            with writing(account.pk) as write:
                conversation = rows.get_or_create(write, account, target)
                if conversation.state == Conversation.State.DELETED:
                    outcome.deleted = True
                    return None
                records = corrections.without_erased_answers(account, batch.records, arrival.misreadings)
                kept = _without_forgotten_files(conversation, replace(batch, records=records))
                before = write.head.revision, conversation.turn_count
                diverging = self._merge(write, conversation, kept)
                if (write.head.revision, conversation.turn_count) != before:
                    self._restrict(write, conversation, target)
                if diverging or batch.last:
                    self._finish(write, conversation, target, whole=not diverging)
            if diverging:
                return self._fork(diverging, target, batch.records[diverging.seq - batch.first_seq])
        return None

    def _restrict(self, write: Write, conversation: Conversation, target: ConversationRecord) -> None:
        """Keep the added words as private and as far apart as the file has them, whatever was set here."""
        if target.private:
            privacy.mark(write, conversation)
        if self.arrival.conversation.kept_apart and not conversation.kept_apart:
            conversations.set_kept_apart(write, conversation, True)

    def _merge(self, write: Write, conversation: Conversation, batch: Batch) -> Turn | None:
        """Add what is new in the batch, or return the stored turn at which it diverges."""
        shared = batch.records[: conversation.turn_count - batch.first_seq + 1]
        existing = turns.stored(conversation, batch.first_seq, len(shared))
        for turn, record in zip(existing, shared, strict=True):
            if not self._reconcile(write, turn, record):
                return turn
            if self.arrival.is_branch:
                self.outcome.attempts += branches.add_attempts(write, turn, record)
        for turn in attachments.enclose(existing, shared):
            write.change(turn)
            signals.send_turns_changed([turn])
        if new := batch.records[len(shared) :]:
            added = turns.append(write, conversation, new)
            attachments.enclose(added, new)
            signals.send_turns_changed(added)
            signals.turns_copied.send(Turn, write=write, turns=added)
            for turn, record in zip(added, new, strict=True):
                if turn.status != Turn.Status.ERASED and not (
                    self.outcome.is_version and turn.copied_from_id
                ):
                    self.outcome.turns += 1
                    self.outcome.attempts += turns.other_attempts(record)
        return None

    def _reconcile(self, write: Write, turn: Turn, record: TurnRecord) -> bool:
        """Give the turn the record's answer if it lacks it. Return False if the two cannot be one turn."""
        if turns.agrees(turn, record):
            if record.request_id != self.branch_point or not branches.shows_another(turn, record):
                return True
            return not self.arrival.conversation.superseded and branches.show_attempt(write, turn, record)
        record = branches.only_shown(record) if self.arrival.is_branch else record
        misreading = self.arrival.misreadings.get(record.request_id)
        taken = corrections.correct_answer(write, turn, record, misreading) or turns.take_answer(
            write, turn, record
        )
        self.outcome.answers += taken
        return taken

    def _finish(
        self, write: Write, conversation: Conversation, target: ConversationRecord, *, whole: bool
    ) -> None:
        outcome = self.outcome
        if conversation.state == Conversation.State.FILLING:
            rows.open_filled(write, conversation, target)
            outcome.created = True
            if not outcome.is_version:
                outcome.turns = conversation.turns.exclude(status=Turn.Status.ERASED).count()
        elif (
            whole and self.arrival.is_branch and not target.superseded and (outcome.turns or outcome.answers)
        ):
            versions.show(write, conversation)

    def _fork(
        self, turn: Turn, record: ConversationRecord, diverging: TurnRecord
    ) -> ConversationRecord | None:
        """Describe the fork that takes the file's turns from this stored turn on."""
        existing = turn.conversation
        is_version = self.arrival.is_branch and (record.superseded or turn.surface == Surface.IMPORT)
        if is_version and record.superseded and turn.forgotten:
            # Another wording of an erased question would bring most of it back.
            self.outcome.deleted = True
            return None
        fork = {
            "id": uuid5(record.id, f"imported from {diverging.request_id}"),
            "fork_of": record.id,
            "fork_before_seq": turn.seq,
            "version_of": existing.first_version_id if is_version else None,
            "superseded": is_version and record.superseded,
            "kept_apart": existing.kept_apart,
            "apart_by_project": existing.apart_by_project,
            "project_id": existing.project and existing.project.public_id,
            "private": existing.private or record.private,
        }
        if is_version:
            fork |= {"title": existing.title, "title_seq": existing.title_seq, "model": existing.model}
        elif (
            existing.title != record.title and reading.family(existing).filter(turns__forgotten=True).exists()
        ):
            # The file's title may be one that the person cleared, because it described an erased turn.
            fork |= {"title": "" if existing.title_seq else existing.title, "title_seq": None}
        return record.model_copy(update=fork)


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
