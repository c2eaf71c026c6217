"""Update the index when turns change, and rebuild it on request."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, F, OuterRef
from django.dispatch import receiver

from conversations.log import signals
from conversations.log.writing import BATCH_TURNS, Write, writing
from conversations.models import Conversation, Turn
from conversations.recall.index import embeddings, fulltext, keys, passages, volumes
from conversations.recall.languages import english, words
from conversations.recall.models import Passage, Terms, Volume

BATCH_PASSAGES = 500


@receiver(signals.turns_changed)
def refresh(turns: Sequence[Turn], **_signal: Any) -> None:
    """Index turns of one conversation, inside a write. Unchanged passages are left as they are."""
    turn_ids = [turn.pk for turn in turns]
    held = Passage.objects.filter(turn__in=turn_ids).only("file_name", "text").in_bulk()
    new = []
    for passage in passages.of_turns(turn_ids):
        if (old := held.get(passage.pk)) and (old.file_name, old.text) == (passage.file_name, passage.text):
            del held[passage.pk]
        else:
            new.append(passage)
    if held:
        Passage.objects.filter(pk__in=fulltext.among(held)).only("pk").delete()
    Passage.objects.bulk_create(new)
    Terms.objects.bulk_create(_terms(passage, turns[0].account_id) for passage in new)
    if new or held:
        volumes.update(turns[0].account_id, turns[0].conversation_id, added=new, removed=held.values())
    if new:
        embeddings.request(turns[0].conversation_id)


@receiver(signals.conversations_added)
def add(write: Write, turns: Sequence[Turn], **_signal: Any) -> None:
    """Index new conversations, in as many queries as one takes."""
    new = Passage.objects.bulk_create(passages.of_turns([turn.pk for turn in turns]))
    Terms.objects.bulk_create(_terms(passage, write.head.account_id) for passage in new)
    volumes.create(write.head.account_id, new)
    embeddings.request(*{turn.conversation_id for turn in turns})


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
        left = Passage.objects.filter(pk__gte=keys.of_turn(conversation_id, 0), pk__lt=below)
        batch = list(left.order_by("-pk")[:BATCH_PASSAGES])
        outdated.update(outdated_below=batch[-1].pk if len(batch) == BATCH_PASSAGES else 0)
        typed = [passage for passage in batch if keys.is_typed(passage.pk, passage.file_name)]
        Terms.objects.filter(passage__in=typed).delete()
        Terms.objects.bulk_create(_terms(passage, account_id) for passage in typed)
        volumes.update(account_id, conversation_id, added=batch, removed=())
    return len(batch) == BATCH_PASSAGES


def rebuild() -> int:
    """Index every turn again, a batch at a time, and return how many there are."""
    indexed = 0
    for conversation in Conversation.objects.order_by("pk"):
        for first in range(1, conversation.turn_count + 1, BATCH_TURNS):
            with writing(conversation.account_id):
                batch = conversation.turns.filter(seq__range=(first, first + BATCH_TURNS - 1)).defer("text")
                if turns := list(batch):
                    _drop(conversation, range(first, first + BATCH_TURNS))
                    refresh(turns)
            indexed += sum(turn.status != Turn.Status.ERASED for turn in turns)
    return indexed


def catch_up() -> None:
    """Index what Pippa 0.1 left out: text past a message's last key, and answers that broke off."""
    cut_short = Passage.objects.alias(piece=F("pk") % keys.MESSAGE).filter(piece=keys.MOST_PIECES - 1)
    broken_off = Turn.objects.filter(status=Turn.Status.FAILED, reply__text__gt="")
    for turn_id in {*cut_short.values_list("turn_id", flat=True), *broken_off.values_list("pk", flat=True)}:
        turn = Turn.objects.defer("text").get(pk=turn_id)
        with writing(turn.account_id):
            refresh([turn])


def missing() -> int:
    """Count the turns with words that are not in the index."""
    indexed = Terms.objects.filter(passage__turn=OuterRef("pk"))
    return Turn.objects.exclude(text="").filter(~Exists(indexed)).count()


def _drop(conversation: Conversation, seqs: range) -> None:
    span = keys.of_turn(conversation.pk, seqs.start), keys.of_turn(conversation.pk, seqs.stop) - 1
    Terms.objects.filter(passage__gte=span[0], passage__lte=span[1]).delete()
    dropped = Passage.objects.filter(pk__range=span)
    volumes.update(conversation.account_id, conversation.pk, added=(), removed=dropped)
    dropped.only("pk").delete()


def _terms(passage: Passage, account_id: int) -> Terms:
    scopes = [
        fulltext.account_scope(account_id),
        fulltext.conversation_scope(keys.conversation_id(passage.pk)),
    ]
    terms = [words.fingerprints(f"{passage.file_name} {passage.text}"), *scopes]
    if keys.is_typed(passage.pk, passage.file_name):
        terms += map(fulltext.typed_scope, scopes)
        terms += [words.fingerprints("name")] if english.INTRODUCTION.search(passage.text) else []
    return Terms(passage_id=passage.pk, terms=" ".join(terms))


@receiver(signals.erasing_in_copy)
def drop_passages_in_copy(scripts: list[str], **_signal: Any) -> None:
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
