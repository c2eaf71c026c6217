"""Compare imported turns with stored ones, and add the new ones. Everything here runs inside a write."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from uuid import UUID, uuid4, uuid5

from django.db import connection

from conversations import reading
from conversations.log import signals
from conversations.log.importing.records import ReplyRecord, StepRecord, TurnRecord
from conversations.log.writing import Write
from conversations.models import Conversation, Reply, Step, Turn


def copy_id(conversation_id: UUID, request_id: UUID) -> UUID:
    """Derive the id for a turn whose own id is taken by another conversation, as a fork does."""
    return uuid5(conversation_id, str(request_id))


def stored(conversation: Conversation, first_seq: int, count: int) -> list[Turn]:
    if not count:
        return []
    turns = conversation.turns.filter(seq__gte=first_seq, seq__lt=first_seq + count)
    return list(turns.select_related("reply").order_by("seq"))


def agrees(turn: Turn, record: TurnRecord) -> bool:
    """Return whether the record is this turn, and has no answer that the log lacks."""
    if not same_question(turn, record):
        return False
    if Turn.Status.ERASED in (turn.status, record.status) or record.status != Turn.Status.ANSWERED:
        return True
    if turn.status == Turn.Status.ANSWERED and turn.answer == record.answer:
        return True
    return turn.replies.filter(status=Reply.Status.ANSWERED, text=record.answer).exists()


def same_question(turn: Turn, record: TurnRecord) -> bool:
    # Either side may be the one that had to rename it.
    here, there, within = turn.request_id, record.request_id, turn.conversation.public_id
    same_id = here == there or here == copy_id(within, there) or there == copy_id(within, here)
    return same_id and (turn.typed == record.text or Turn.Status.ERASED in (turn.status, record.status))


def take_answer(write: Write, turn: Turn, record: TurnRecord) -> bool:
    """Add the record's answer as a new attempt, wherever trying again would be allowed."""
    answer = record.on_show
    if answer is None or not (same_question(turn, record) and turn.finished and reading.can_retry(turn)):
        return False
    reply = new_reply(turn, answer.model_copy(update={"attempt": turn.attempt + 1}))
    reply.save()
    steps = [
        step.model_copy(update={"id": uuid4(), "attempt": reply.attempt})
        for step in record.steps
        if step.attempt == answer.attempt
    ]
    Step.objects.bulk_create(_new_steps(turn, steps, first=turn.step_count + 1))
    count = turn.step_count + len(steps)
    write.change(turn, status=Turn.Status.ANSWERED, attempt=reply.attempt, reply=reply, step_count=count)
    signals.send_turns_changed([turn])
    return True


def append(write: Write, conversation: Conversation, records: Sequence[TurnRecord]) -> list[Turn]:
    elsewhere = _stored_elsewhere(conversation, records)
    forgotten = _forgotten(conversation, {_copy_key(conversation, each, elsewhere) for each in records})
    # Nobody is watching a hidden conversation, and its opening announces all of it.
    revision = write.revision if conversation.state == Conversation.State.OPEN else 0
    turns = [
        new_turn(conversation, record, seq=seq, revision=revision, elsewhere=elsewhere, forgotten=forgotten)
        for seq, record in enumerate(records, start=conversation.turn_count + 1)
    ]
    insert(turns, records)
    count_in(conversation, records)
    conversation.revision = revision
    conversation.save(update_fields=["turn_count", "updated_at", "revision"])
    return turns


def insert(turns: Sequence[Turn], records: Sequence[TurnRecord]) -> None:
    """Save new turns, with their records' replies and steps."""
    Turn.objects.bulk_create(turns)
    _add_replies(turns, records)
    Step.objects.bulk_create(
        step
        for turn, record in zip(turns, records, strict=True)
        if turn.step_count
        for step in _new_steps(turn, record.steps, first=1)
    )


def count_in(conversation: Conversation, records: Sequence[TurnRecord]) -> None:
    """Set the conversation's count and date for these further turns, without saving it."""
    conversation.turn_count += len(records)
    dated = (record.created_at for record in records if record.created_at)
    conversation.updated_at = max([conversation.updated_at, *dated])


def other_attempts(record: TurnRecord) -> int:
    return sum(
        each.status == Reply.Status.ANSWERED and each.attempt != record.shown for each in record.replies
    )


def _stored_elsewhere(conversation: Conversation, records: Sequence[TurnRecord]) -> dict[UUID | None, Turn]:
    ids = {each for record in records for each in (record.request_id, record.copied_from) if each}
    turns = Turn.objects.filter(account_id=conversation.account_id, request_id__in=ids)
    return {turn.request_id: turn for turn in turns}


def _copy_key(conversation: Conversation, record: TurnRecord, elsewhere: Mapping[UUID | None, Turn]) -> UUID:
    original = elsewhere.get(record.request_id) or elsewhere.get(record.copied_from)
    if original is None:
        return record.copy_key or record.copied_from or record.request_id
    if original.typed == record.text or Turn.Status.ERASED in (original.status, record.status):
        return original.copy_key
    # Different text under the same id is not a copy.
    return copy_id(conversation.public_id, record.request_id)


def _forgotten(conversation: Conversation, copy_keys: set[UUID]) -> set[UUID]:
    """Return the keys of those turns that were erased, and of which no copy is left."""
    copies = Turn.objects.filter(account_id=conversation.account_id, copy_key__in=copy_keys)
    states = list(copies.values_list("copy_key", "forgotten", "status"))
    left = {key for key, _forgotten, status in states if status != Turn.Status.ERASED}
    return {key for key, forgotten, _status in states if forgotten} - left


def new_turn(
    conversation: Conversation,
    record: TurnRecord,
    *,
    seq: int,
    revision: int = 0,
    elsewhere: Mapping[UUID | None, Turn] = MappingProxyType({}),
    forgotten: Collection[UUID] = (),
) -> Turn:
    same_id_turn = elsewhere.get(record.request_id)
    original = same_id_turn or elsewhere.get(record.copied_from)
    copy_key = _copy_key(conversation, record, elsewhere)
    erased = (
        record.status == Turn.Status.ERASED or copy_key in forgotten or bool(original and original.forgotten)
    )
    text = "" if erased else record.text
    return Turn(
        account_id=conversation.account_id,
        conversation=conversation,
        seq=seq,
        revision=revision,
        request_id=copy_id(conversation.public_id, record.request_id) if same_id_turn else record.request_id,
        surface=record.surface or conversation.origin_surface,
        status=Turn.Status.ERASED if erased else str(record.status),
        attempt=record.attempt,
        step_count=0 if erased else len(record.steps),
        pinned=record.pinned and not erased,
        search_web=record.search_web,
        copied_from=original if original and (erased or original.typed == text) else None,
        copy_key=copy_key,
        forgotten=erased,
        forgotten_files=[str(file_id) for file_id in record.forgotten_files],
        created_at=record.created_at or conversation.created_at,
        written_at=record.written_at,
        initiator=record.initiator,
        due_at=record.due_at,
        text=text,
    )


def _add_replies(turns: Sequence[Turn], records: Sequence[TurnRecord]) -> None:
    replies, shown = [], []
    for turn, record in zip(turns, records, strict=True):
        for each in record.replies if turn.status != Turn.Status.ERASED else ():
            replies.append(new_reply(turn, each))
            if each.attempt == record.shown:
                shown.append(replies[-1])
    Reply.objects.bulk_create(replies)
    for reply in shown:
        reply.turn.reply = reply
    # `bulk_update` builds a CASE with one branch per row, which takes longer than all the inserts together.
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {Turn._meta.db_table} SET reply_id = %s WHERE id = %s",
            [(reply.pk, reply.turn_id) for reply in shown],
        )


def new_reply(turn: Turn, record: ReplyRecord) -> Reply:
    return Reply(turn=turn, **dict(record) | {"started_at": record.started_at or turn.created_at})


def _new_steps(turn: Turn, records: Sequence[StepRecord], *, first: int) -> list[Step]:
    return [
        Step(
            turn=turn,
            public_id=record.id,
            position=position,
            picture_count=len(record.pictures),
            **record.model_dump(exclude={"id"}) | {"created_at": record.created_at or turn.created_at},
        )
        for position, record in enumerate(records, start=first)
    ]
