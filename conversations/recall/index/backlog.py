"""Index, a batch at a time, the messages that were too long for the write that changed them.

That write only records a `LongMessage`, which hides the message's passages. Each batch is cut and stemmed
outside the lock, and its write moves `next_key` past it. A job does this, and so does a reader that cannot
go on without the passages.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import islice

from django.db import connection
from django.db.models import Q, QuerySet

from conversations.log.writing import WRITE_CHARACTERS, writing
from conversations.models import Conversation
from conversations.recall.index import embeddings, keys, passages, storage
from conversations.recall.index.passages import Cut, Message
from conversations.recall.models import LongMessage, Terms
from conversations.workers import jobs
from pippa.base.prepared import prepared

BATCH_CHARACTERS = WRITE_CHARACTERS // 2
BATCH_PASSAGES = 100
BATCHES_IN_A_STEP = 10

_working: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
"""By account. It only spares two threads from preparing the same batch."""


def add(account_id: int, messages: Sequence[Message], *, afresh: bool = False) -> None:
    """Hide these messages' passages and queue their indexing, inside a write."""
    rows = [
        LongMessage(
            pk=message.key,
            account_id=account_id,
            turn_id=message.turn_id,
            signature=message.signature,
            next_key=message.key,
            afresh=afresh,
            may_lag=message.may_lag_from(0),
        )
        for message in messages
    ]
    fields = ["signature", "next_key", "part", "offset", "may_lag", "afresh"]
    LongMessage.objects.bulk_create(rows, update_conflicts=True, unique_fields=["id"], update_fields=fields)
    for conversation_id in {keys.conversation_id(message.key) for message in messages}:
        jobs.request("passages", conversation_id)


def waiting() -> QuerySet[LongMessage]:
    return LongMessage.objects.filter(next_key__isnull=False)


def has_any(account_id: int) -> bool:
    return bool(_first_waiting(account_id))


@prepared
def _first_waiting(account_id: int) -> QuerySet[LongMessage, int]:
    return waiting().filter(account=account_id).values_list("pk", flat=True)[:1]


def needed_by(conversation: Conversation) -> QuerySet[LongMessage]:
    """Select what an answer here waits for: all that was said, and its own and its project's files."""
    needed = Q(may_lag=False) | Q(pk__range=keys.of_conversation(conversation.pk))
    if conversation.project_id:
        project_files = Conversation.objects.filter(
            project=conversation.project_id, state=Conversation.State.FILES
        )
        needed |= Q(turn__conversation__in=project_files)
    # An erased message has no signature, and its passages are hidden already.
    return waiting().filter(needed, account=conversation.account_id).exclude(signature="")


def work(conversation_id: int) -> bool:
    """Run a step of the job, and say whether there may be more."""
    return step(waiting().filter(pk__range=keys.of_conversation(conversation_id)))


def finish_said(account_id: int) -> None:
    """Index all that the account is waiting for, except the text of big files."""
    finish(waiting().filter(account=account_id, may_lag=False))


def finish(rows: QuerySet[LongMessage]) -> None:
    while step(rows):
        pass


def step(rows: QuerySet[LongMessage]) -> bool:
    """Write a few batches of the first of these messages. Return False if there was none."""
    if (account_id := rows.values_list("account_id", flat=True).first()) is None:
        return False
    # Inside a transaction, the thread that holds this lock could be waiting for ours.
    with nullcontext() if connection.in_atomic_block else _working[account_id]:
        if row := rows.filter(account=account_id).order_by("may_lag", "pk").first():
            _advance(row)
    return True


def _advance(row: LongMessage) -> None:
    message = passages.message(row.turn_id, row.pk)
    if message.signature != row.signature:
        with writing(row.account_id):
            if _unchanged(row).exists():
                add(row.account_id, [passages.message(row.turn_id, row.pk)])
        return
    assert row.next_key is not None
    cuts = message.cuts(row.next_key, row.part, row.offset)
    # Indexing afresh deletes as much as it adds.
    characters = BATCH_CHARACTERS // 2 if row.afresh else BATCH_CHARACTERS
    for batch in islice(_batches(cuts, characters), BATCHES_IN_A_STEP):
        if not _write(row, message, batch):
            return


def _batches(cuts: Iterator[Cut], characters: int) -> Iterator[list[Cut]]:
    """Group the cuts. After the last come empty batches, for removing what is left of a longer text."""
    while True:
        batch, size = [], 0
        for each in islice(cuts, BATCH_PASSAGES):
            batch.append(each)
            if (size := size + len(each.passage.text)) >= characters:
                break
        yield batch


def _write(row: LongMessage, message: Message, batch: list[Cut]) -> bool:
    """Store a batch and the row's progress, unless either is out of date. Say whether to go on."""
    assert row.next_key is not None
    last = batch[-1].passage.pk if batch else message.last_key
    held = storage.held(row.next_key, last, BATCH_PASSAGES)
    wanted = [each.passage for each in batch]
    added, removed = (wanted, list(held.values())) if row.afresh else storage.difference(wanted, held)
    terms = storage.terms(added, row.account_id)
    with writing(row.account_id):
        unchanged, now_held = _unchanged(row), storage.held(row.next_key, last, BATCH_PASSAGES)
        if not unchanged.exists() or any(storage.difference(held.values(), now_held)):
            return False
        if row.afresh and batch:
            Terms.objects.filter(passage__gte=row.next_key, passage__lte=last).delete()
        storage.save(row.account_id, added, terms, removed)
        if removed and not row.afresh:
            jobs.request("scrub", jobs.WHOLE_ENGINE)
        if batch:
            row.next_key, row.part, row.offset = last + 1, batch[-1].part, batch[-1].end
            row.may_lag = message.may_lag_from(row.part, row.offset)
            row.save(update_fields=["next_key", "part", "offset", "may_lag"])
        elif len(held) < BATCH_PASSAGES:
            _close(unchanged, message)
            return False
    return True


def _unchanged(row: LongMessage) -> QuerySet[LongMessage]:
    return LongMessage.objects.filter(pk=row.pk, signature=row.signature, next_key=row.next_key)


def _close(row: QuerySet[LongMessage], message: Message) -> None:
    """Keep a long message's row, whose signature spares it the work when the rest of its turn changes."""
    if message.size > BATCH_CHARACTERS:
        row.update(next_key=None)
    else:
        row.delete()
    # The job may have passed over passages while they were hidden.
    embeddings.request(keys.conversation_id(message.key))
