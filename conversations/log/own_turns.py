"""Add the turns that Pippa begins herself, when a reminder falls due."""

from datetime import datetime
from uuid import UUID

from conversations.log import privacy, signals, versions
from conversations.log.writing import Write
from conversations.models import Reminder, Reply, Turn
from conversations.workers import dispatch, jobs
from pippa.accounts.models import Surface


def add(
    write: Write, reminder: Reminder, request_id: UUID, *, due_at: datetime, fired_at: datetime, words: str
) -> Turn:
    """Queue `words` as a question, or store them as an answer, which waits for no other turn."""
    conversation, asks = reminder.conversation, reminder.kind == Reminder.Kind.ASK
    privacy.follow_model(write, conversation)
    turn = conversation.turns.create(
        account_id=conversation.account_id,
        request_id=request_id,
        seq=conversation.turn_count + 1,
        surface=Surface.API,
        initiator=Turn.Initiator.PIPPA,
        reminder=reminder,
        due_at=due_at,
        created_at=fired_at,
        text=words if asks else "",
        revision=write.revision,
    )
    if asks:
        dispatch.notify_answer(conversation.pk)
    else:
        reply = turn.replies.create(
            attempt=1, status=Reply.Status.ANSWERED, text=words, finished_at=turn.created_at
        )
        write.change(turn, status=Turn.Status.ANSWERED, reply=reply)
        if not conversation.title:
            jobs.request("title", conversation.pk)
    versions.note_new_turn(write, conversation, turn)
    signals.send_turns_changed([turn])
    signals.reminder_fired.send(Turn, write=write, turn=turn)
    return turn


def add_notice(turn: Turn, code: str) -> None:
    """Add a notice to the reply of a turn that is ending in this write."""
    for reply in turn.replies.filter(pk=turn.reply_id or 0):
        reply.notices = [*reply.notices, code]
        reply.save(update_fields=["notices"])
