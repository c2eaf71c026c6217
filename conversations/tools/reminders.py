"""The tools with which Pippa sets, lists and cancels reminders."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid5

from django.utils import translation

from conversations import reminders
from conversations.models import Reminder, Turn
from conversations.models.log import LONGEST_DELAY
from conversations.reminders import listing, quoting
from conversations.tools.base import Arguments, Context, Result, Tool, ToolError
from pippa.errors import Refusal

MOST_MINUTES = 366 * 24 * 60
TIME_PASSED = (
    " Nothing was set. If the user's message arrived late, tell them that the time has passed, and what it"
    " was about. Do not choose another time for them."
)


def tools(context: Context) -> Iterator[Tool]:
    if not context.turn.conversation.temporary:
        yield from (SET, LIST, CANCEL)


def _set(context: Context, arguments: Arguments) -> Result:
    turn, step = context.turn, context.step
    assert step
    try:
        with translation.override("en"):
            reminder, _created = reminders.set_reminder(
                turn.conversation.account,
                uuid5(step.public_id, "reminder"),
                conversation_id=turn.conversation.public_id,
                source=turn,
                text=arguments["text"],
                kind=arguments.get("kind") or Reminder.Kind.SAY,
                time_zone=arguments.get("time_zone") or "",
                at=_once(turn, arguments),
                cron=arguments.get("cron") or "",
                starts_at=_local_time(arguments, "starts_at"),
            )
    except Refusal as refusal:
        raise ToolError(refusal.message + TIME_PASSED * (refusal.code == "time_passed")) from None
    return Result(f"Set. {quoting.schedule(reminder)}")


def _once(turn: Turn, arguments: Arguments) -> datetime | None:
    at, minutes = _local_time(arguments, "at"), arguments.get("in_minutes")
    if at and minutes:
        raise ToolError("Give only one of at, in_minutes and cron.")
    return _written_at(turn) + timedelta(minutes=minutes) if minutes else at


def _written_at(turn: Turn) -> datetime:
    """Unlike `Turn.said_at`, heed even a short delay: ten minutes matter to "in 20 minutes"."""
    written_at = turn.written_at or turn.created_at
    return written_at if timedelta() < turn.created_at - written_at < LONGEST_DELAY else turn.created_at


def _local_time(arguments: Arguments, name: str) -> datetime | None:
    try:
        return datetime.fromisoformat(arguments[name]) if arguments.get(name) else None
    except ValueError:
        raise ToolError(f"Write {name} as YYYY-MM-DDTHH:MM, in the user's local time.") from None


def _list(context: Context, arguments: Arguments) -> Result:
    turn = context.turn
    known = quoting.known_in(turn.conversation).filter(status__in=Reminder.STANDING)
    ids = [str(each) for each in known.values_list("public_id", flat=True)]
    text = "The reminders, soonest first:" if ids else "There are no reminders."
    if listing.standing(turn.conversation.account).count() > len(ids):
        text = f"Some are not listed here, and only the Reminders page shows them. {text}"
    return Result(text, [{"reminders": ids}] if ids else [])


def _cancel(context: Context, arguments: Arguments) -> Result:
    conversation = context.turn.conversation
    try:
        reminder = quoting.known_in(conversation).get(public_id=UUID(arguments["id"]))
    except (ValueError, Reminder.DoesNotExist):
        raise ToolError("No reminder has that id. list_reminders gives the ids.") from None
    reminders.end_reminder(conversation.account, reminder.public_id)
    return Result("Cancelled.")


def _object(*required: str, **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


def _string(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


SET = Tool(
    "set_reminder",
    "Come back to the user later, in this conversation. Give one of at, in_minutes and cron.",
    _object(
        "text",
        text=_string("What to say then, in the user's language; or for ask, the question to answer then."),
        at=_string("Once, at this local time: YYYY-MM-DDTHH:MM."),
        in_minutes={
            "type": "number",
            "minimum": 0,
            "maximum": MOST_MINUTES,
            "description": "Once, this long after the user wrote their message.",
        },
        cron=_string("Repeat, by five cron fields in local time."),
        starts_at=_string("The local time from which cron holds."),
        time_zone=_string("An IANA zone, only if the user names another than their own."),
        kind={
            "type": "string",
            "enum": Reminder.Kind.values,
            "description": "say by default. ask if it needs a fresh answer, such as the weather.",
        },
    ),
    _set,
    changes=True,
)
LIST = Tool("list_reminders", "List the user's reminders, with their ids.", _object(), _list)
CANCEL = Tool(
    "cancel_reminder",
    "End a reminder. To move one, cancel it and set another.",
    _object("id", id=_string("From list_reminders.")),
    _cancel,
    changes=True,
)
