"""The tool interface: what a tool is, what it is given, and what it returns.

A tool only does its work. `answering/` checks the arguments, asks for consent, stores the step, and
bounds its time and the size of its result.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from conversations.llm.budget import Budget
from conversations.models import Document, Step, Turn
from conversations.providers import Image

Arguments = Mapping[str, Any]

STEP_SECONDS = 120
"""The longest that the engine waits for one call."""


@dataclass(frozen=True)
class Context:
    """The turn that tools are listed for, or that one is called in."""

    turn: Turn
    """With its conversation and that conversation's account."""
    budget: Budget
    steps: Sequence[Step] = ()
    """The reply's steps from earlier rounds."""
    room: int = 0
    """The tokens that the result may take. The engine cuts a longer one, and says so."""
    step: Step | None = None
    """The step being run, or None while tools are listed."""
    stopped: threading.Event = field(default_factory=threading.Event)
    """Set once nobody waits for the result: after Stop, at the time limit, or at shutdown."""


@dataclass(frozen=True)
class Source:
    """A web page that the answer may rest on."""

    title: str
    url: str


@dataclass(frozen=True)
class KeptPage:
    """A web page's whole text, which the engine stores with the step for later turns."""

    title: str
    text: str
    notes: Mapping[str, Any]
    """JSON to store with it. It has the page's `url`."""
    with_summaries: "Callable[[Document], Result] | None" = None
    """If given, the engine has the page summarised, waits briefly, and stores this result instead."""


@dataclass(frozen=True)
class Result:
    text: str = ""
    """Stored as it is, so it must quote no turn, file or fact. Those go in `references`."""
    references: Sequence[Mapping[str, Any]] = ()
    """JSON that names turns and files without their words. Their text is read anew at each use."""
    sources: Sequence[Source] = ()
    pictures: Sequence[Image] = ()
    notes: Mapping[str, Any] = field(default_factory=dict)
    """JSON for the reply's later steps to read, in `Step.notes`. It is neither shown nor sent."""
    page: KeptPage | None = None


class ToolError(Exception):
    """The call failed. The message, in English, is the result that the model reads."""


class OutcomeUnknown(ToolError):
    """The call was sent, and no answer came. If the tool changes the world, it may have done so."""


def never(context: Context, arguments: Arguments) -> bool:
    return False


def always(context: Context, arguments: Arguments) -> bool:
    return True


@dataclass(frozen=True)
class Tool:
    """A function that a model may call. The line that shows a call to the person is in `lines.py`."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON schema of an object. Arguments that do not match it never reach `run`."""
    run: Callable[[Context, Arguments], Result]
    changes: bool = False
    """It may change the world, so it never runs twice by itself."""
    outside: bool = False
    """It reaches beyond the engine. It runs on a thread of its own, and its result is not trusted."""
    needs_consent: Callable[[Context, Arguments], bool] = never
    """The tool's own rule. The engine also asks before a repeat of a change, before a change within
    Pippa once the reply has read from outside, and before a private conversation reaches outside."""


@dataclass(frozen=True)
class EngineCall:
    """A call that the engine makes before it asks the model. Its result is quoted beside the question."""

    tool: Tool
    arguments: Arguments
