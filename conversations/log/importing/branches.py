"""Import one branch of another product's tree of messages, beside those of its branches that are here.

A branch's ids do not depend on which was on show. The first conversation to bring a turn holds its id,
and the others hold copies. So a branch belongs in, or leaves, the one that has the last of its ids.
"""

from uuid import UUID

from conversations.log import signals
from conversations.log.importing import turns
from conversations.log.importing.records import TurnRecord
from conversations.log.importing.types import Arrival
from conversations.log.writing import BATCH_TURNS, Write
from conversations.models import Conversation, Reply, Turn
from pippa.accounts.models import Account


def last_stored(account: Account, arrival: Arrival) -> Turn | None:
    """Return the last of the branch's turns that its family holds."""
    family = account.conversations.filter(public_id=arrival.conversation.id).values("family")
    stored = account.turns.filter(conversation__family__in=family)
    stored = stored.exclude(conversation__state=Conversation.State.FILLING).select_related("conversation")
    ids = [record.request_id for record in arrival.turns()]
    for end in range(len(ids), 0, -BATCH_TURNS):
        found = stored.filter(request_id__in=ids[max(end - BATCH_TURNS, 0) : end]).defer("text")
        if last := max(found, key=lambda turn: turn.seq, default=None):
            return last
    return None


def goes_on_after(turn: Turn | None, arrival: Arrival) -> UUID | None:
    """Return the turn's id if new turns follow it in the branch."""
    *_earlier, last = arrival.turns()
    return turn.request_id if turn and turn.request_id != last.request_id else None


def only_shown(record: TurnRecord) -> TurnRecord:
    """Return the record as Pippa 0.1 read it: with the answer on show for its only attempt."""
    if record.on_show is None:
        return record
    replies = [record.on_show.model_copy(update={"attempt": 1})]
    return record.model_copy(update={"replies": replies, "shown": 1, "attempt": 1})


def shows_another(turn: Turn, record: TurnRecord) -> bool:
    """Say whether the turn shows one of the record's other attempts."""
    return turn.answer != record.answer and any(each.text == turn.answer for each in record.replies)


def show_attempt(write: Write, turn: Turn, record: TurnRecord) -> bool:
    """Show the attempt that the record shows, unless something follows the turn."""
    reply = turn.replies.filter(status=Reply.Status.ANSWERED, text=record.answer).first()
    if reply is None or not turn.finished or turn.seq < turn.conversation.turn_count:
        return False
    write.change(turn, reply=reply)
    signals.send_turns_changed([turn])
    return True


def add_attempts(write: Write, turn: Turn, record: TurnRecord) -> int:
    """Add the record's attempts that the turn lacks, and return how many. What it shows stays on show."""
    if len(record.replies) < 2 or turn.status != Turn.Status.ANSWERED:
        return 0
    held = set(turn.replies.values_list("text", flat=True))
    new = [
        turns.new_reply(turn, reply.model_copy(update={"attempt": attempt}))
        for attempt, reply in enumerate(
            (each for each in record.replies if each.text not in held), turn.attempt + 1
        )
    ]
    if new:
        Reply.objects.bulk_create(new)
        write.change(turn, attempt=new[-1].attempt)
    return len(new)
