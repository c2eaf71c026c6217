"""Keep facts in step with the log."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from conversations.facts import backlog, noting, store, suggestions
from conversations.log import signals
from conversations.log.writing import Write
from conversations.models import Conversation, Fact, FactSource, Project, Suggestion, Turn

GATHERING_SECONDS = 5
"""The wait before a message is read, so that a run of them shares a request and the answer starts first."""


@receiver(signals.turn_submitted)
def queue_for_reading(write: Write, turn: Turn, **_signal: Any) -> None:
    if not turn.has_recordings:
        _queue(write, turn)


@receiver(signals.turn_transcribed)
def queue_with_transcript(write: Write, turn: Turn, **_signal: Any) -> None:
    if turn.text != turn.typed:
        # After an outage, what was typed may have been read without what was spoken.
        turn.account.fact_readings.filter(copy_key=turn.copy_key).delete()
    _queue(write, turn)


def _queue(write: Write, turn: Turn) -> None:
    if turn.account.learn_facts and not turn.conversation.kept_apart and turn.text.strip():
        noting.note_requests(write, turn)
        backlog.add(turn.account_id, [turn.copy_key], delay=GATHERING_SECONDS)


@receiver(signals.turns_copied)
def copy_sources(write: Write, turns: Sequence[Turn], **_signal: Any) -> None:
    copies = {turn.copy_key: turn for turn in turns if turn.status != Turn.Status.ERASED}
    originals = Turn.objects.filter(account=write.head.account_id, copy_key__in=copies)
    rows = FactSource.objects.filter(turn__in=originals)
    sources = set(rows.values_list("turn__copy_key", "fact", "quote"))
    if sources:
        FactSource.objects.bulk_create(
            [FactSource(turn=copies[key], fact_id=fact, quote=quote) for key, fact, quote in sources],
            ignore_conflicts=True,
        )
        store.follow_sources(
            write, rows.filter(fact__status=Fact.Status.WITHDRAWN).values_list("fact", flat=True)
        )


@receiver(signals.turns_erased)
def drop_sources_of_turns(write: Write, turns: Sequence[Turn], **_signal: Any) -> None:
    _drop(write, FactSource.objects.filter(turn__in=turns))


@receiver(signals.conversation_deleted)
def drop_sources_of_conversation(write: Write, conversation: Conversation, **_signal: Any) -> None:
    """Drop them all at once, since a job erases the turns of a long conversation only later."""
    _drop(write, FactSource.objects.filter(turn__conversation=conversation))


def _drop(write: Write, sources: QuerySet[FactSource]) -> None:
    # Those of a forgotten fact hold no words, and mark the copies that an import may yet bring.
    sources = sources.exclude(fact__status=Fact.Status.FORGOTTEN)
    if fact_ids := set(sources.values_list("fact", flat=True)):
        sources.delete()
        store.follow_sources(write, fact_ids)


@receiver(signals.kept_apart_changed)
def follow_family(write: Write, family: QuerySet[Conversation], **_signal: Any) -> None:
    sources = FactSource.objects.filter(turn__conversation__in=family)
    store.follow_sources(write, sources.values_list("fact", flat=True))


@receiver(signals.made_private)
def mark_private(write: Write, **_signal: Any) -> None:
    store.mark_private(Fact.objects.filter(account=write.head.account_id))


@receiver(store.fact_changed)
def decline_forgotten(fact: Fact, **_signal: Any) -> None:
    if fact.status == Fact.Status.FORGOTTEN:
        suggestions.decline_wordings_of(fact)


@receiver(signals.project_deleted)
def decline_with_project(project: Project, **_signal: Any) -> None:
    suggestions.decline_for_project(project)


@receiver(signals.erasing_in_copy)
def close_suggestions_in_copy(
    copy: sqlite3.Connection, tables: set[str], scripts: list[str], **_signal: Any
) -> None:
    if Suggestion._meta.db_table in tables:
        copy.execute("""
            CREATE TEMP TABLE decided AS
                SELECT old.id FROM main.conversations_suggestion old
                JOIN live.conversations_suggestion new USING (account_id, public_id)
                WHERE new.status != old.status
        """)
        scripts.append("DELETE FROM conversations_suggestion WHERE id IN decided;")


@receiver(signals.erasing_in_copy)
def drop_facts_in_copy(
    copy: sqlite3.Connection, tables: set[str], scripts: list[str], **_signal: Any
) -> None:
    if Fact._meta.db_table not in tables:
        return
    copy.execute("""
        CREATE TEMP TABLE facts AS
            SELECT old.id, new.id IS NULL AS erased, new.status = 'forgotten' AS forgotten,
                new.text, new.folded, new.changed_at, new.former_wordings
            FROM main.conversations_fact old
            LEFT JOIN live.conversations_fact new USING (account_id, public_id)
            WHERE new.text IS NOT old.text
    """)
    scripts.append("""
        DELETE FROM conversations_factterm WHERE fact_id IN (SELECT id FROM facts);
        UPDATE conversations_factsource SET quote = ''
            WHERE fact_id IN (SELECT id FROM facts WHERE forgotten);
        DELETE FROM conversations_factsource
            WHERE turn_id IN turns AND quote != '' OR fact_id IN (SELECT id FROM facts WHERE erased);
        UPDATE conversations_fact
            SET replaced_by_id = NULL, outdated_at = NULL, status = replace(status, 'outdated', 'current')
            WHERE replaced_by_id IN (SELECT id FROM facts WHERE erased OR forgotten);
        DELETE FROM conversations_fact WHERE id IN (SELECT id FROM facts WHERE erased);
        UPDATE conversations_fact SET (text, folded, changed_at, former_wordings, status) = (
            SELECT text, folded, changed_at, former_wordings, iif(forgotten, 'forgotten', status)
            FROM facts WHERE facts.id = conversations_fact.id
        ) WHERE id IN (SELECT id FROM facts);
    """)
