"""`pippa consent`: list the requests that wait, and allow or decline one."""

import json

from outbox.kit import Engine, Failure
from outbox.kit.engine import Json
from outbox.kit.errors import Invalid, NotHeld
from outbox.terminal import asking, device, steps
from outbox.terminal.output import Exit, leave, printable, say
from outbox.terminal.waiting import WaitingLine


def show(*, as_json: bool) -> None:
    with device.online() as engine:
        requests = _read(engine)
    if as_json:
        print(json.dumps(requests, indent=2))
    elif requests:
        print(*map(_described, requests), sep="\n\n")
    else:
        say("Nothing waits for your consent.")


def answer(typed: str, *, approved: bool, wait: bool) -> None:
    with device.online() as engine:
        request = _find(engine, typed)
        request_id = request["request_id"]
        try:
            too_late = steps.decide(engine, request_id, request["step"]["id"], approved=approved)
        except Failure:
            say("Your answer may not have reached Pippa. It is safe to give it again.")
            raise
        if too_late:
            leave(Exit.REFUSED, too_late)
        if not wait:
            leave(Exit.DELIVERED, "Allowed." if approved else "Declined.")
        with WaitingLine() as line:
            ending = steps.follow_answer(engine, request_id, line)
    asking.print_answer(ending, line)
    if isinstance(ending, Failure):
        leave(Exit.OUT_OF_REACH, f"Pippa has your answer, but hers did not come through. {ending}")
    leave(*asking.how_it_ended(request_id, ending))


def _read(engine: Engine) -> list[Json]:
    requests = engine.call("GET", "consent-requests").get("results")
    if not isinstance(requests, list):
        raise Failure.impostor()
    return requests


def _find(engine: Engine, typed: str) -> Json:
    found = [each for each in _read(engine) if typed and each["step"]["id"].startswith(typed.lower())]
    if len(found) > 1:
        raise Invalid(f"More than one id begins with {typed}. Type more of it.")
    if not found:
        raise NotHeld(
            f"No request that waits has an id that begins with {typed}. It may have been answered already. "
            "`pippa consent list` shows those that wait."
        )
    return found[0]


def _described(request: Json) -> str:
    step, title = request["step"], request["title"] or request["conversation_id"]
    return printable(f"In “{title}”:\n{steps.request_text(step)}\n{steps.commands_for(step)}")
