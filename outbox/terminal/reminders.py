"""`pippa reminders`: list what Pippa has promised to say, or end one."""

import json
from http import HTTPStatus
from uuid import UUID

from outbox.kit import Failure
from outbox.kit.engine import Json
from outbox.terminal import device
from outbox.terminal.output import printable, say


def show(*, as_json: bool) -> None:
    with device.online() as engine:
        reminders = engine.call("GET", "reminders").get("results")
    if not isinstance(reminders, list):
        raise Failure.impostor()
    if as_json:
        print(json.dumps(reminders, indent=2))
    elif reminders:
        print(*map(_line, reminders), sep="\n")
    else:
        say("There are none.")


def end(reminder_id: UUID) -> None:
    with device.online() as engine, engine.stream("DELETE", f"reminders/{reminder_id}") as response:
        if response.status_code != HTTPStatus.NO_CONTENT:
            raise Failure.impostor()
    say("That reminder has ended.")


def say_those_set(turn: Json) -> None:
    """Confirm a turn's reminders from their stored rows, since an answer can get the time wrong."""
    # An older engine sends none.
    for reminder in turn.get("reminders", []):
        if reminder["status"] != "done":
            say(f"Reminder: {_line(reminder)}\n  To undo: pippa reminders --end {reminder['id']}")


def _line(reminder: Json) -> str:
    marks = "[paused] " * (reminder["status"] == "paused") + "[ask] " * (reminder["kind"] == "ask")
    return printable(f"{marks}{reminder['when']}  {' '.join(reminder['text'].split())}")
