"""Update the index when turns change, and rebuild it on request."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Exists, F, OuterRef
from django.dispatch import receiver

from conversations.log import signals, sizes
from conversations.log.writing import BATCH_TURNS, Write, has_room, writing
from conversations.models import Conversation, Turn
from conversations.recall.index import backlog, embeddings, keys, passages, storage, volumes
from conversations.recall.index.passages import Message
from conversations.recall.models import LongMessage, Passage, Terms, Volume

BATCH_PASSAGES = 100
MOST_DROPPED = 250
MOST_READ = 500
"""How many stored passages a write reads, to compare them or to remove them."""


@receiver(signals.turns_changed)
def refresh(turns: Sequence[Turn], **_signal: Any) -> None:
    """Index turns of one conversation, inside a write. What it has no room for goes to the backlog."""
    account_id, turn_ids = turns[0].account_id, [turn.pk for turn in turns]
    changed = [each for each in passages.messages(turn_ids) if each.recorded != each.signature]
    wanted, held = list[Passage](), dict[int, Passage]()
    later, no_longer_long = list[Message](), list[int]()
    for message, own in _with_held(changed):
        if own is not None and has_room(max(message.size, sum(len(each.text) for each in own.values()))):
            wanted += message.passages()
            held |= own
            no_longer_long += [] if message.recorded is None else [message.key]
        else:
            later.append(message)
    if no_longer_long:
        LongMessage.objects.filter(pk__in=no_longer_long).delete()
    added, removed = storage.difference(wanted, held)
    storage.save(account_id, added, storage.terms(added, account_id), removed)
    backlog.add(account_id, later)


def _with_held(messages: Sequence[Message]) -> Iterator[tuple[Message, dict[int, Passage] | None]]:
    """Pair each message with its stored passages, or with None if there are too many to read."""
    if not messages:
        return
    held = storage.held(messages[0].key, messages[-1].last_key, MOST_READ)
    read_up_to = max(held) if len(held) == MOST_READ else messages[-1].last_key
    by_message = defaultdict[int, dict[int, Passage]](dict)
    for key, passage in held.items():
        by_message[key - keys.piece(key)][key] = passage
    for message in messages:
        if message.last_key <= read_up_to:
            yield message, by_message[message.key]
        else:
            yield message, None if storage.held(message.key, message.last_key, 1) else {}


@receiver(signals.conversations_added)
def add(write: Write, turns: Sequence[Turn], **_signal: Any) -> None:
    """Index new conversations, in as many queries as one takes."""
    account_id, new, later = write.head.account_id, list[Passage](), list[Message]()
    for message in passages.messages([turn.pk for turn in turns]):
        if has_room(message.size):
            new += message.passages()
        else:
            later.append(message)
    Passage.stored.bulk_create(new)
    Terms.objects.bulk_create(storage.terms(new, account_id))
    volumes.create(account_id, new)
    embeddings.request(*{turn.conversation_id for turn in turns})
    backlog.add(account_id, later)


@receiver(signals.made_public)
def embed_withheld(conversation: Conversation, **_signal: Any) -> None:
    embeddings.request(conversation.pk)


def update_terms(conversation_id: int) -> bool:
    """Update a batch of an earlier release's passages, newest first, and say whether there are more.

    Until it is their turn they are still found, only less surely.
    """
    outdated = Volume.objects.filter(conversation=conversation_id, outdated_below__gt=0)
    if (account_id := outdated.values_list("account_id", flat=True).first()) is None:
        return False
    with writing(account_id):
        below = outdated.values_list("outdated_below", flat=True).first() or 0
        left = Passage.stored.filter(pk__gte=keys.of_turn(conversation_id, 0), pk__lt=below)
        batch = list(left.order_by("-pk")[:BATCH_PASSAGES])
        outdated.update(outdated_below=batch[-1].pk if len(batch) == BATCH_PASSAGES else 0)
        typed = [passage for passage in batch if keys.is_typed(passage.pk, passage.file_name)]
        Terms.objects.filter(passage__in=typed).delete()
        Terms.objects.bulk_create(storage.terms(typed, account_id))
        volumes.update(account_id, conversation_id, added=batch, removed=())
    return len(batch) == BATCH_PASSAGES


def rebuild() -> int:
    """Index every turn again, a batch at a time, and return how many there are."""
    indexed = 0
    for conversation in Conversation.objects.order_by("pk"):
        last_seq = 0
        while turns := _rebuild_batch(conversation, last_seq):
            last_seq = turns[-1].seq
            indexed += sum(turn.status != Turn.Status.ERASED for turn in turns)
    return indexed


def _rebuild_batch(conversation: Conversation, after_seq: int) -> list[Turn]:
    rest = conversation.turns.filter(seq__gt=after_seq).order_by("seq").defer("text")
    if not (turns := sizes.first_batch(rest, BATCH_TURNS)):
        return []
    first, end = (keys.of_turn(conversation.pk, seq) for seq in (turns[0].seq, turns[-1].seq + 1))
    with writing(conversation.account_id):
        if len(held := storage.held(first, end - 1, MOST_DROPPED)) < MOST_DROPPED:
            Terms.objects.filter(passage__gte=first, passage__lt=end).delete()
            storage.save(conversation.account_id, [], [], list(held.values()))
            LongMessage.objects.filter(turn__in=turns).delete()
            refresh(turns)
        else:
            messages = passages.messages([turn.pk for turn in turns])
            backlog.add(conversation.account_id, list(messages), afresh=True)
    backlog.finish(backlog.waiting().filter(pk__gte=first, pk__lt=end))
    return turns


def catch_up() -> None:
    """Index what Pippa 0.1 left out: text past a message's last key, and answers that broke off."""
    cut_short = Passage.stored.alias(piece=F("pk") % keys.MESSAGE).filter(piece=keys.MOST_PIECES - 1)
    broken_off = Turn.objects.filter(status=Turn.Status.FAILED, reply__text__gt="")
    for turn_id in {*cut_short.values_list("turn_id", flat=True), *broken_off.values_list("pk", flat=True)}:
        turn = Turn.objects.defer("text").get(pk=turn_id)
        with writing(turn.account_id):
            refresh([turn])


def missing() -> int:
    """Count the turns with words that are not in the index."""
    indexed = Terms.objects.filter(passage__turn=OuterRef("pk"))
    queued = backlog.waiting().filter(turn=OuterRef("pk"))
    return Turn.objects.exclude(text="").filter(~Exists(indexed), ~Exists(queued)).count()


@receiver(signals.erasing_in_copy)
def drop_passages_in_copy(scripts: list[str], tables: set[str], **_signal: Any) -> None:
    if LongMessage._meta.db_table in tables:
        scripts.append("DELETE FROM recall_longmessage WHERE turn_id IN changed;")
    scripts.append("""
        CREATE TEMP TABLE passages AS
            SELECT id FROM recall_passage WHERE turn_id IN changed AND (turn_id IN turns OR file_name != '');
        DELETE FROM recall_terms WHERE rowid IN passages;
        DELETE FROM recall_vector WHERE passage_id IN passages;
        DELETE FROM recall_passage WHERE id IN passages;
    """)


@receiver(signals.vacuuming)
def merge_segments(cursor: Any, **_signal: Any) -> None:
    """Merge the full-text index's segments, which keep a deleted row's terms until then."""
    cursor.execute("INSERT INTO recall_terms (recall_terms) VALUES ('optimize')")
