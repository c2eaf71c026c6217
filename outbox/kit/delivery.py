"""Deliver one item, and decide after a failure whether and when to retry it."""

from typing import Any

from outbox.kit.engine import Engine, Failure, Json
from outbox.kit.item import Item, Problem, State
from outbox.kit.store import Store

REFUSALS = {
    "too_large",
    "request_id_conflict",
    "conversation_deleted",
    "attachment_conflict",
    "transcript_refused",
    "invalid",
}
UPLOAD_AGAIN = {"attachment_missing", "attachment_incomplete"}
PASSING_STATUSES = {401, 404, 407, 408, 425, 429}
MOST_TIMES_TURNED_AWAY = 5
LONGEST_BACKOFF_SECONDS = 30
LONGEST_PAUSE_SECONDS = 3600


def deliver(item: Item, store: Store, engine: Engine, created: set[str], *, ask_first: bool) -> None:
    """Check, create, upload and submit. Return only if the engine confirms that it has or had the turn."""
    try:
        if ask_first and _has_arrived(item, engine):
            return
        create_once(item, engine, created)
        try:
            _send(item, store, engine)
        except Failure as failure:
            if failure.code not in UPLOAD_AGAIN:
                raise
            if not _has_arrived(item, engine):
                _send(item, store, engine)
    except Failure as failure:
        if (failure.status, failure.code) != (410, "turn_deleted"):
            raise


def create_once(item: Item, engine: Engine, created: set[str]) -> None:
    if item.conversation_id not in created:
        engine.create(item.conversation_id, item.starts)
        created.add(item.conversation_id)


def _has_arrived(item: Item, engine: Engine) -> bool:
    try:
        # If another message has this id, the submit will get the engine's refusal.
        return acknowledges(engine.turn(item.request_id), item)
    except Failure as failure:
        if (failure.status, failure.code) == (404, "turn_not_found"):
            return False
        raise


def _send(item: Item, store: Store, engine: Engine) -> None:
    for attachment in item.attachments:
        engine.upload(attachment, store.read(item, attachment))
    if not acknowledges(engine.submit(item), item):
        raise Failure.impostor()


def acknowledges(turn: Json, item: Item) -> bool:
    try:
        enclosed = [(each["id"], each["sha256"]) for each in turn["attachments"]]
        stored = turn["request_id"], turn["conversation_id"], turn["text"], enclosed
    except (KeyError, TypeError):
        return False
    sent = [(each.id, each.sha256) for each in item.attachments]
    return stored == (item.request_id, item.conversation_id, item.text, sent)


def setback(item: Item, failure: Failure, now: float, *, reports_get_through: bool) -> dict[str, Any]:
    """Return the changes to make to an item after this failure."""
    rejected = 400 <= failure.status < 500 and failure.status not in PASSING_STATUSES
    if rejected and failure.code in REFUSALS:
        return {"state": State.FAILED, "problem": Problem(failure.code, str(failure))}
    turned_away = item.turned_away + (rejected and reports_get_through and failure.code not in UPLOAD_AGAIN)
    if turned_away >= MOST_TIMES_TURNED_AWAY:
        hint = " A proxy may allow less than its size." if failure.status == 413 else ""
        problem = Problem("turned_away", f"It was turned away five times. {failure}{hint}")
        return {"state": State.FAILED, "problem": problem}
    due_at = now + pause(item.tries, failure)
    return {"state": State.QUEUED, "tries": item.tries + 1, "turned_away": turned_away, "due_at": due_at}


def pause(tries: int, failure: Failure) -> float:
    """Return the seconds to wait before the next try."""
    backoff = min(1 << min(tries, 10), LONGEST_BACKOFF_SECONDS)
    return min(max(backoff, failure.retry_after), LONGEST_PAUSE_SECONDS)


def is_due(item: Item, now: float) -> bool:
    # A wait longer than any that is ever set means that the clock was put back.
    return item.state is State.QUEUED and not 0 < item.due_at - now <= LONGEST_PAUSE_SECONDS
