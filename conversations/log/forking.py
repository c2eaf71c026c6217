"""Fork a conversation when an earlier question is edited, by copying the finished turns before it."""

from collections.abc import Sequence
from copy import copy
from typing import Any, TypeVar
from uuid import UUID, uuid5

from django.db.models import F, Model, OuterRef, Subquery
from django.utils.translation import gettext as _

from conversations import reading
from conversations.log import conversations, erasing, privacy, signals, sizes, versions
from conversations.log.conversations import create_conversation
from conversations.log.writing import BATCH_TURNS, Write, writing
from conversations.models import Conversation, Enclosure, Reply, Step, Turn
from conversations.workers import jobs
from pippa.accounts.models import Account
from pippa.errors import Refusal

Row = TypeVar("Row", bound=Model)


def fork_conversation(
    account: Account,
    public_id: UUID,
    *,
    source_id: UUID,
    before_seq: int,
    origin_surface: str,
    title: str = "",
    kept_apart: bool = False,
    model: str | None = None,
    confirm: bool = False,
    temporary: bool = False,
    as_version: bool = False,
    **fields: Any,
) -> tuple[Conversation, bool]:
    """Return the fork under this id, and whether this call made it.

    A new fork can set `kept_apart` on its family, but never clears it. The fork of a private conversation
    is private, and needs `confirm` to have a model on another connection. One made `as_version` shares
    its source's row in lists, and takes it over with its first question.
    """
    with writing(account.pk) as write:
        fork, created = account.conversations.filter(public_id=public_id).first(), False
        if fork is None:
            source = reading.conversation(account, source_id)
            # A fork can go on from the end, but a version replaces a question.
            if not 1 <= before_seq <= source.turn_count + (not as_version):
                raise Refusal("invalid", _("That conversation has no such turn."))
            if temporary and not source.temporary:
                raise Refusal("invalid", _("Only a new conversation can be temporary."))
            if kept_apart:
                conversations.set_kept_apart(write, source, True)
            if as_version:
                fields |= versions.add_to_row(write, source)
            fork, created = create_conversation(
                account,
                public_id,
                origin_surface=origin_surface,
                title=title or source.title,
                title_seq=None if title else source.title_seq,
                state=Conversation.State.FILLING,
                family=source.family,
                fork_of=source,
                fork_before_seq=before_seq,
                project=source.project,
                kept_apart=source.kept_apart,
                apart_by_project=source.apart_by_project,
                temporary=source.temporary,
                private=source.private,
                has_pages=source.has_pages,
                model=source.model if source.private or model is None else model,
                **fields,
            )
            if source.private and model is not None:
                privacy.move(write, fork, model, confirmed=confirm)
            jobs.request("fork", fork.pk)
    while fill(fork.pk):
        pass
    return reading.conversation(account, public_id), created


def fill(fork_id: int) -> bool:
    """Copy one batch of turns, and return whether there is more. Any process can resume the copy."""
    fork = Conversation.objects.get(pk=fork_id)
    with writing(fork.account_id) as write:
        fork.refresh_from_db()
        source = fork.fork_of
        if fork.state != Conversation.State.FILLING or source is None:
            return False
        if source.state == Conversation.State.DELETED:
            erasing.discard(write, fork)
            return False
        copied_up_to = fork.turns.order_by("-seq").values_list("copied_from__seq", flat=True).first() or 0
        rest = source.turns.filter(seq__gt=copied_up_to, seq__lt=fork.fork_before_seq)
        if batch := sizes.first_batch(rest.exclude(status__in=Turn.UNFINISHED).order_by("seq"), BATCH_TURNS):
            _copy_turns(write, batch, fork)
            return True
        signals.fork_filled.send(Conversation, source=source, fork=fork)
        _link_title_to_copy(write, fork)
        write.change(fork, state=Conversation.State.OPEN)
        return False


def _copy_turns(write: Write, originals: Sequence[Turn], fork: Conversation) -> None:
    copies = {
        turn.pk: clone(
            turn,
            conversation=fork,
            request_id=uuid5(fork.public_id, str(turn.request_id)),
            seq=seq,
            copied_from_id=turn.pk,
            reply_id=None,
            unseen_since=None,
            revision=0,
        )
        for seq, turn in enumerate(originals, start=fork.turn_count + 1)
    }
    turns = Turn.objects.bulk_create(copies.values())
    Reply.objects.bulk_create(
        clone(reply, turn=copies[reply.turn_id]) for reply in Reply.objects.filter(turn__in=originals)
    )
    Enclosure.objects.bulk_create(
        clone(each, turn=copies[each.turn_id]) for each in Enclosure.objects.filter(turn__in=originals)
    )
    steps = Step.objects.filter(turn__in=[turn for turn in originals if turn.step_count]).defer(None)
    Step.objects.bulk_create(clone(step, turn=copies[step.turn_id]) for step in steps)
    shown = Reply.objects.filter(turn=OuterRef("pk"), attempt=F("turn__copied_from__reply__attempt"))
    fork.turns.filter(seq__gt=fork.turn_count).update(reply=Subquery(shown.values("pk")))
    write.change(fork, turn_count=turns[-1].seq)
    signals.send_turns_changed(turns)
    signals.turns_copied.send(Turn, write=write, turns=turns)


def _link_title_to_copy(write: Write, fork: Conversation) -> None:
    """Link an inherited title to the fork's copy of its source turn, or clear it if there is no copy."""
    if fork.title_seq:
        copies = fork.turns.filter(copied_from__seq=fork.title_seq).exclude(status=Turn.Status.ERASED)
        seq = copies.values_list("seq", flat=True).first()
        write.change(fork, title=fork.title if seq else "", title_seq=seq)


def clone(row: Row, **changes: Any) -> Row:
    clone = copy(row)
    clone.pk = None
    clone._state.adding = True
    for name, value in changes.items():
        setattr(clone, name, value)
    return clone
