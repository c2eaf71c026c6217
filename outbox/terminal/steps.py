"""Follow an answer through its steps: a line for each, its requests for consent, and its sources."""

import select
import sys
import termios
from contextlib import suppress
from dataclasses import dataclass
from textwrap import indent

from outbox.kit import Engine, Failure, follow
from outbox.kit.engine import Json
from outbox.terminal.output import printable, say
from outbox.terminal.waiting import WaitingLine

AWAITING = "awaiting_approval"
SHORT_ID = 8
POLL_SECONDS = 1.0
ANSWERS = {"y": True, "yes": True, "n": False, "no": False}


@dataclass(frozen=True)
class Unanswered:
    """The answer waits for consent, and nobody is at the terminal to give it."""

    steps: list[Json]

    def __str__(self) -> str:
        requests = (f"{request_text(step)}\n{commands_for(step)}" for step in self.steps)
        return "\n\n".join(
            [*requests, "Pippa waits a day for your answer, here, on the desktop or on the phone."]
        )


def follow_answer(engine: Engine, request_id: str, line: WaitingLine) -> Json | Unanswered | Failure:
    """Show the answer until it ends, and return its turn."""
    # Every stream begins with all the steps so far, and so does the next attempt.
    shown: set[str] = set()
    try:
        for event in follow(engine, request_id):
            line.show(event)
            if event.name != "step" or (step := event.data)["id"] in shown:
                continue
            if step["status"] == AWAITING:
                if _is_interactive():
                    with line.paused(), suppress(EOFError):
                        _ask(engine, request_id, step)
                        continue
                steps = engine.call("GET", f"turns/{request_id}")["steps"]
                if waiting := [each for each in steps if each["status"] == AWAITING]:
                    return Unanswered(waiting)
            elif step["status"] != "running":
                shown.add(step["id"])
                line.note(f"{'!' if step['status'] == 'unknown' else '·'} {step['line']}")
    except Failure as failure:
        return failure
    return event.data


def decide(engine: Engine, request_id: str, step_id: str, *, approved: bool) -> str:
    """Send the answer. If an earlier and different one stands, return a sentence that says so."""
    steps = engine.call("POST", f"turns/{request_id}/steps/{step_id}", json={"approved": approved}).get(
        "steps"
    )
    if not isinstance(steps, list):
        raise Failure.impostor()
    if not any(step["id"] == step_id and (step["status"] == "declined") == approved for step in steps):
        return ""
    if approved:
        return "That had already been declined, so it did not run."
    return "That had already been allowed, and the first answer stands."


def request_text(step: Json) -> str:
    call = indent(f"{step['tool']} {step['arguments_text']}", "    ")
    return printable(f"{step['line']}\n{step['explanation']}\n{call}")


def commands_for(step: Json) -> str:
    return "\n".join(f"  pippa consent {verb} {step['id'][:SHORT_ID]}" for verb in ("allow", "decline"))


def say_sources(turn: Json) -> None:
    # An older engine sends none.
    if sources := turn.get("sources"):
        say("Sources:")
        for source in sources:
            say(f"  {source['url']}  {source['title']}".rstrip())


def _is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def _ask(engine: Engine, request_id: str, step: Json) -> None:
    """Ask until the engine has an answer, from here or from another surface. Ctrl-D is an EOFError."""
    if not _still_waits(engine, request_id, step):
        return
    say(f"\n{request_text(step)}")
    while True:
        # What was typed before the question is no answer to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        print("Allow it? [y/n] ", end="", file=sys.stderr, flush=True)
        while not select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
            if not _still_waits(engine, request_id, step):
                say("\nThat was answered elsewhere.")
                return
        if not (typed := sys.stdin.buffer.readline()):
            say("")
            raise EOFError
        if (approved := ANSWERS.get(typed.decode(errors="replace").strip().lower())) is None:
            continue
        try:
            say(decide(engine, request_id, step["id"], approved=approved))
            return
        except Failure as failure:
            if _is_refusal(failure):
                raise
            say(f"Your answer may not have reached Pippa. {failure}")


def _still_waits(engine: Engine, request_id: str, step: Json) -> bool:
    """An engine that is out of reach keeps the request, so that counts as waiting."""
    try:
        return bool(engine.call("GET", f"turns/{request_id}/steps/{step['id']}").get("status") == AWAITING)
    except Failure as failure:
        if _is_refusal(failure):
            raise
        return True


def _is_refusal(failure: Failure) -> bool:
    return bool(failure.code) and failure.status < 500
