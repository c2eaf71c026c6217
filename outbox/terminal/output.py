"""The client's status messages on standard error, and its exit codes."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NoReturn

import typer

from outbox.kit import Drained, Failure, Item, OutboxError, Outcome, State, Status
from outbox.kit.errors import Sealed
from outbox.kit.seal import Seal

PAIR_AGAIN = "Make a pairing code in Pippa's settings, then run `pippa pair URL CODE`."
SEALED_ADVICE = "Nothing in it has been deleted. `pippa outbox reset` moves it aside and starts a new one."


class Exit(IntEnum):
    DELIVERED = 0
    REFUSED = 1
    WRONG_CALL = 2
    OUT_OF_REACH = 75
    NEEDS_CONSENT = 77


def printable(text: str) -> str:
    """Remove the control characters by which a text could drive the terminal."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def say(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)


def leave(code: Exit, sentence: str = "") -> NoReturn:
    if sentence:
        say(sentence)
    raise typer.Exit(int(code))


@contextmanager
def explained() -> Iterator[None]:
    """Turn the kit's errors into messages and exit codes."""
    try:
        yield
    except Sealed as error:
        leave(Exit.REFUSED, f"{error}\n{SEALED_ADVICE}")
    except OutboxError as error:
        leave(Exit.WRONG_CALL if error.code == "invalid" else Exit.REFUSED, str(error))
    except Failure as failure:
        refused = failure.code and failure.status < 500
        leave(Exit.REFUSED if refused else Exit.OUT_OF_REACH, str(failure))


def messages(count: int) -> str:
    return f"{count} message{'' if count == 1 else 's'}"


def refusal(item: Item) -> str:
    assert item.problem
    commands = " | ".join(item.problem.remedies).replace("_", "-")
    return (
        f"Message {item.request_id} was not taken. {item.problem.message}\n"
        f"  pippa outbox {commands} {item.request_id[:8]}"
    )


def sealed(seal: Seal) -> str:
    return f"The outbox is sealed, because {seal.explanation}.\n{SEALED_ADVICE}"


def reset_notice(status: Status) -> str:
    return (
        f"This outbox was reset. Unsent messages may be in the damaged copy, {status.reset_notice}\n"
        "`pippa outbox dismiss` ends this notice."
    )


def news(drained: Drained) -> list[str]:
    """List the warnings to show after any pass, whichever command made it."""
    status = drained.status
    lines = [refusal(item) for item in status.items if item.state is State.FAILED]
    if status.seal:
        lines.append(sealed(status.seal))
    if drained.outcome is Outcome.UNPAIRED:
        lines.append(f"Pippa does not know this device, so its messages stay here. {PAIR_AGAIN}")
    if drained.restored:
        lines.append("Pippa was restored from a backup. She may lack what was said after it was made.")
    if status.reset_notice:
        lines.append(reset_notice(status))
    return lines


def held_for_others(status: Status) -> str:
    return (
        f"Kept for another account or engine: {messages(status.held_for_others)}. "
        "Pair as that account again to send what is kept."
    )
