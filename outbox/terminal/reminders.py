"""`pippa reminders`: list what Pippa has promised to say."""

import json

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


def _line(reminder: Json) -> str:
    marks = "[paused] " * reminder["paused"] + "[ask] " * (reminder["kind"] == "ask")
    return printable(f"{marks}{reminder['when']}  {' '.join(reminder['text'].split())}")
