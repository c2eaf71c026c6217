"""Submit, cancel, retry and pin turns."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from conversations import limits, reading
from conversations.log import attempts, consent, privacy, recordings, signals, unfinished_steps, versions
from conversations.log.attachments import uploaded
from conversations.log.writing import writing
from conversations.models import Conversation, Enclosure, Reply, Turn
from conversations.workers import dispatch
from pippa.accounts.models import Account
from pippa.base.prepared import first, prepared
from pippa.base.text import storable
from pippa.errors import Conflict, Refusal, TooLarge


def submit_turn(
    account: Account,
    conversation_id: UUID,
    request_id: UUID,
    *,
    text: str,
    surface: str,
    attachments: Sequence[UUID] = (),
    written_at: datetime | None = None,
    search_web: bool = False,
) -> tuple[Turn, bool]:
    """Return the turn under this request id, and whether this call stored it."""
    text = storable(text)
    check_question(text, attachments)
    with writing(account.pk) as write:
        conversation = reading.conversation(account, conversation_id)
        if existing := first(_stored(account.pk, request_id)):
            _check_same_request(existing, conversation, text, attachments)
            return existing, False
        enclosed = uploaded(account, attachments) if attachments else []
        privacy.follow_model(write, conversation)
        turn = conversation.turns.create(
            account=account,
            request_id=request_id,
            seq=conversation.turn_count + 1,
            surface=surface,
            text=text,
            written_at=_plausible_time(written_at),
            search_web=search_web,
            revision=write.revision,
        )
        Enclosure.objects.bulk_create(
            Enclosure(turn=turn, attachment=attachment, position=position)
            for position, attachment in enumerate(enclosed)
        )
        recordings.claim(write, turn, enclosed)
        versions.note_new_turn(write, conversation, turn)
        consent.decline_for_next_message(write, conversation)
        signals.send_turns_changed([turn])
        signals.turn_submitted.send(Turn, write=write, turn=turn)
        dispatch.notify_answer(conversation.pk)
        return turn, True


@prepared
def _stored(account_id: int, request_id: UUID) -> QuerySet[Turn]:
    return Turn.objects.filter(account=account_id, request_id=request_id)


def check_question(text: str, attachments: Sequence[UUID] = ()) -> None:
    if len(text.encode()) > limits.TEXT_BYTES:
        raise TooLarge(_("A message can hold 1 MB of text at most."))
    if len(attachments) > limits.ATTACHMENTS_PER_TURN:
        raise TooLarge(_("A message can carry 10 attachments at most."))
    if not text.strip() and not attachments:
        raise Refusal("invalid", _("A message needs text or an attachment."))


def _plausible_time(moment: datetime | None) -> datetime | None:
    """Drop a time that an import would refuse. Some languages write "no time" as year 1."""
    earliest, latest = datetime(2, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
    return moment if moment and earliest <= moment < latest else None


def _check_same_request(
    existing: Turn, conversation: Conversation, text: str, attachments: Sequence[UUID]
) -> None:
    reading.refuse_if_erased(existing)
    stored = (
        existing.conversation_id,
        existing.typed,
        [attachment.public_id for attachment in existing.attachments],
    )
    if stored != (conversation.pk, text, list(attachments)):
        raise Conflict("request_id_conflict", _("That request id belongs to a different message."))


def cancel_turn(account: Account, request_id: UUID) -> Turn:
    with writing(account.pk) as write:
        turn = reading.turn(account, request_id)
        if not turn.finished:
            turn.replies.filter(status=Reply.Status.ANSWERING).update(
                status=Reply.Status.CANCELLED, finished_at=timezone.now()
            )
            attempts.settle(write, turn, Turn.Status.CANCELLED)
            dispatch.notify_answer(turn.conversation_id)
        return turn


def retry_turn(account: Account, request_id: UUID, attempt: int) -> Turn:
    """Ask for a new answer in place of `attempt`. Naming the attempt is what makes a repeat harmless."""
    with writing(account.pk) as write:
        turn = reading.turn(account, request_id)
        if turn.attempt != attempt or not turn.finished:
            return turn
        if turn.is_statement:
            raise Conflict("nothing_to_retry", _("That is a reminder, so there is no other answer to try."))
        if not reading.can_retry(turn):
            raise Conflict("later_turn_answered", _("A later message has an answer. Edit this one to fork."))
        unfinished_steps.carry_over_after_outage(turn)
        if turn.has_recordings:
            recordings.request_missing(turn)
        write.change(turn, status=Turn.Status.PENDING, attempt=attempt + 1, reply=None)
        signals.send_turns_changed([turn])
        dispatch.notify_answer(turn.conversation_id)
        return turn


def pin_turn(account: Account, request_id: UUID, pinned: bool) -> Turn:
    checks: list[Callable[[], None]] = []
    if pinned:
        signals.pinning.send(Turn, conversation=reading.turn(account, request_id).conversation, checks=checks)
    with writing(account.pk) as write:
        turn = reading.turn(account, request_id)
        if turn.pinned == pinned:
            return turn
        write.change(turn, pinned=pinned)
        for check in checks:
            check()
        return turn
