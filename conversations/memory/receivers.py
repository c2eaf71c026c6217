"""Keep summaries and pins in step with the log."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.translation import gettext as _

from conversations.llm import budget
from conversations.log import signals
from conversations.log.forking import clone
from conversations.memory import exchanges, summaries, turn_cache
from conversations.memory.shares import Shares
from conversations.models import Conversation, Document, Job, Summary, Turn
from pippa.base.prepared import prepared
from pippa.errors import Conflict


@receiver(signals.turns_changed)
def drop_summaries(turns: Sequence[Turn], **_signal: Any) -> None:
    conversation_id, first_seq, last_seq = turns[0].conversation_id, turns[0].seq, turns[-1].seq
    # A merged summary lies within a current one, and there are few of those however long the log is.
    if _current_reaching(conversation_id, first_seq):
        Summary.objects.filter(
            conversation_id=conversation_id, first_seq__lte=last_seq, last_seq__gte=first_seq
        ).delete()


@prepared
def _current_reaching(conversation_id: int, seq: int) -> QuerySet[Summary, int]:
    return summaries.current(conversation_id).filter(last_seq__gte=seq).values_list("pk", flat=True)[:1]


@receiver(signals.turns_erased)
def drop_cached_turns(turns: Sequence[Turn], **_signal: Any) -> None:
    transaction.on_commit(partial(turn_cache.drop, turns[0].conversation_id))


@receiver(signals.fork_filled)
def copy_summaries(source: Conversation, fork: Conversation, **_signal: Any) -> None:
    # After a turn that was left behind, a range no longer names the same turns.
    unshifted = fork.turns.filter(seq=F("copied_from__seq")).count()
    originals = list(source.summaries.filter(last_seq__lt=fork.turn_count, last_seq__lte=unshifted))
    copies: dict[int | None, Summary] = {}
    for level in sorted({summary.level for summary in originals}, reverse=True):
        made = {
            summary.pk: clone(summary, conversation=fork, merged_into=copies.get(summary.merged_into_id))
            for summary in originals
            if summary.level == level
        }
        Summary.objects.bulk_create(made.values())
        copies.update(made.items())


@receiver(signals.pinning)
def limit_pins(conversation: Conversation, checks: list[Callable[[], None]], **_signal: Any) -> None:
    # Finding the window may mean asking the provider, which must not happen under the lock.
    room = Shares(budget.for_conversation(conversation)).pins

    def check() -> None:
        if sum(each.tokens for each in exchanges.pinned(conversation)) > room:
            raise Conflict(
                "pins_too_large",
                _("There is no room to pin this: the model can hold about %(tokens)d pinned tokens.")
                % {"tokens": room},
            )

    checks.append(check)


@receiver(signals.erasing_in_copy)
def drop_summaries_in_copy(scripts: list[str], **_signal: Any) -> None:
    scripts.append("""
        CREATE TEMP TABLE summaries AS
            SELECT summary.id FROM conversations_summary summary
            JOIN conversations_turn turn USING (conversation_id)
            WHERE turn.id IN changed AND seq BETWEEN first_seq AND last_seq;
        UPDATE conversations_summary SET merged_into_id = NULL WHERE merged_into_id IN summaries;
        DELETE FROM conversations_summary WHERE id IN summaries;
    """)


@receiver(post_delete, sender=Document)
def drop_document_job(instance: Document, **_signal: Any) -> None:
    """Delete the job with its file, because a provider's error may quote the text."""
    Job.objects.filter(kind="document", subject=instance.pk).delete()


@receiver(signals.erasing_in_copy)
def drop_documents_in_copy(scripts: list[str], tables: set[str], **_signal: Any) -> None:
    if Document._meta.db_table in tables:
        scripts.append("""
            CREATE TEMP TABLE documents AS
                SELECT attachment_id FROM enclosures EXCEPT
                SELECT attachment_id FROM conversations_enclosure WHERE id NOT IN (SELECT id FROM enclosures);
            DELETE FROM conversations_documentsummary WHERE document_id IN documents;
            DELETE FROM conversations_document WHERE attachment_id IN documents;
        """)
