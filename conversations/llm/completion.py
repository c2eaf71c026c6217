"""Get a whole, unstreamed answer from a model.

Background jobs call `ask`, which adds truncation and job errors to the retry loop in `complete`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.conf import settings

from conversations.llm import selection, tokens
from conversations.llm.budget import Budget
from conversations.llm.erasure_watch import ErasureWatch
from conversations.llm.outgoing import Call
from conversations.llm.recovery import Recovery
from conversations.providers import (
    End,
    Message,
    Problem,
    ProviderError,
    Reasoning,
    Request,
    Text,
    WasReasoning,
)
from conversations.workers.jobs import RetryLater
from conversations.workers.lifecycle import raise_if_stopping
from pippa.base.database import release_connection

MOST_CHARACTERS_PER_TOKEN = 20
"""A server that ignores `max_tokens` is stopped at this many times the limit."""


class WindowShrank(RetryLater):
    """The model's window proved smaller than planned. The new size is stored, so plan again."""


class ContentRefused(RetryLater):
    """The provider refuses this text, so asking again cannot help."""


@dataclass(frozen=True)
class Completion:
    """A model's whole response to one request."""

    text: str
    end: End
    reasoned: bool

    @property
    def ran_out_thinking(self) -> bool:
        """Whether reasoning, shown or hidden, left the answer too little of the reply's limit."""
        hidden = (self.end.reply_tokens or 0) > 4 * tokens.estimate(self.text) + 100
        return self.end.cut_off and (self.reasoned or hidden or not self.text.strip())


@dataclass(frozen=True)
class Said:
    """A background job's answer, and the model that wrote it."""

    text: str
    cut_off: bool
    model: str


def ask(
    budget: Budget, instructions: str, text: str, *, expected: int, watch: ErasureWatch | None = None
) -> Said:
    """Ask for an answer of about `expected` tokens. Give a `watch` if the text comes from the log."""
    if budget.origin is None:
        raise ValueError("A job's budget must say whose words it is for.")
    # A remote model may reason first, at length. The built-in one would only ramble, slowly.
    most = 2 * budget.in_model_tokens(expected) if selection.is_built_in(budget.address) else None
    planned = budget.for_background()

    def fitted_text(room: Budget) -> str:
        return tokens.excerpts(text, room.total - tokens.estimate(instructions) - 2 * tokens.MESSAGE_OVERHEAD)

    def compose(room: Budget) -> list[Message]:
        if watch:
            watch.check()
        release_connection()
        return [Message("system", instructions), Message("user", fitted_text(room))]

    recovery = Recovery(planned, raise_if_stopping)
    try:
        answer = complete(recovery, compose, most)
    except ProviderError as error:
        raise (ContentRefused if error.problem is Problem.CONTENT_REFUSED else RetryLater)(
            str(error)
        ) from error
    if answer.ran_out_thinking:
        raise RetryLater(
            "The model was cut off while it was still thinking, with all the room that there is."
        )
    recovery.remember()
    if fitted_text(recovery.budget) != fitted_text(planned):
        raise WindowShrank("The model could be sent only part of the text.")
    return Said(answer.text.strip(), answer.end.cut_off, answer.end.model or str(budget.address))


def complete(
    recovery: Recovery, compose: Callable[[Budget], Sequence[Message]], most_tokens: int | None = None
) -> Completion:
    """Ask until the model answers, or raise its `ProviderError`. Only an origin needs the database.

    `compose` is called before each request, for messages that fit the budget as it then is.
    """
    while True:
        budget = recovery.budget
        messages = compose(budget)
        try:
            answer = _read_stream(budget, budget.request(messages, most_tokens), recovery.tick)
            if cut := tokens.truncation_error(messages, answer.end):
                raise cut
        except ProviderError as error:
            if not recovery.revise(error, messages):
                raise recovery.verdict(error) from None
        else:
            if most_tokens or not answer.ran_out_thinking or not recovery.make_room_to_think():
                return answer


def _read_stream(budget: Budget, request: Request, tick: Callable[[], None]) -> Completion:
    text, reasoned = "", False
    characters_left = MOST_CHARACTERS_PER_TOKEN * request.max_tokens
    with Call(budget.address, request, 3 * settings.PIPPA_STALL_SECONDS, origin=budget.origin) as call:
        while characters_left > 0:
            tick()
            for piece in call.take(timeout=0.5):
                match piece:
                    case End():
                        return Completion(text, piece, reasoned)
                    case Text(more):
                        text, characters_left = text + more, characters_left - len(more)
                    case Reasoning(more):
                        reasoned, characters_left = True, characters_left - len(more)
                    case WasReasoning():
                        text, reasoned = "", True
    return Completion(text, End(cut_off=True), reasoned)
