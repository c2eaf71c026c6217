"""Test a model with one short request, before anything depends on it."""

import time
from dataclasses import dataclass

from conversations.llm import budget as budgets
from conversations.llm import outgoing
from conversations.llm.budget import Budget
from conversations.llm.completion import complete
from conversations.llm.recovery import Recovery
from conversations.providers import Address, Message, Problem, ProviderError
from pippa.base.database import release_connection
from pippa.base.text import one_line

TIMEOUT_SECONDS = 25
REPLY_TOKENS = 64
QUESTION = (Message("user", "Say hello in one short sentence."),)


@dataclass(frozen=True)
class Greeting:
    text: str
    seconds: float
    window: int


def try_model(address: Address, window: int = 0) -> Greeting:
    """Ask for a greeting, or raise the `ProviderError` that a turn would meet.

    Given a window, it needs no database.
    """
    window = window or budgets.for_model(address).window
    release_connection()
    began = time.monotonic()

    def raise_if_late() -> None:
        if time.monotonic() - began > TIMEOUT_SECONDS:
            raise ProviderError(Problem.STALLED, f"No whole answer in {TIMEOUT_SECONDS} s.")

    recovery = Recovery(Budget(address, window, REPLY_TOKENS), raise_if_late)
    answer = complete(recovery, lambda _: QUESTION)
    return Greeting(one_line(answer.text, 200), time.monotonic() - began, window)


def try_embedding(address: Address) -> None:
    """Embed two greetings, or raise the `ProviderError` that the background job would meet."""
    release_connection()
    for vector in outgoing.embed(address, ["Hello", "안녕하세요"], TIMEOUT_SECONDS, origin=None):
        if not (
            isinstance(vector, list) and vector and all(isinstance(each, int | float) for each in vector)
        ):
            raise ProviderError(Problem.REFUSED, "What came back is not a list of numbers.")
