"""The provider interface: its requests, the pieces of its streams, and its errors."""

from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal

from .redaction import credentials_in, redact

Role = Literal["system", "user", "assistant", "tool"]

CONNECT_SECONDS = 10
"""The clients' only time-out. How long a model may be silent is for the caller to say."""


@dataclass(frozen=True)
class Address:
    """Where a model is: `kind:name`, at `url` (empty for the vendor's default), with API key `key`."""

    kind: str
    name: str
    url: str = ""
    key: str = field(default="", repr=False)
    connection: str = ""
    """The name that the owner gave its server. Empty for the default connection."""

    def __str__(self) -> str:
        return f"{self.connection}/" * bool(self.connection) + f"{self.kind}:{self.name}"

    @property
    def shown_url(self) -> str:
        return redact(self.url, [*credentials_in(self.url)])

    @classmethod
    def named(cls, model: str) -> "Address":
        """Undo `str`, which leaves out the URL and the key."""
        server, _, name = model.partition(":")
        connection, _, kind = server.rpartition("/")
        return cls(kind, name, connection=connection)


@dataclass(frozen=True)
class Image:
    content_type: str
    data: bytes = field(repr=False)

    @property
    def base64(self) -> str:
        return b64encode(self.data).decode()


@dataclass(frozen=True)
class ToolSpec:
    """A tool as a model is told of it. The provider adapts any name and JSON Schema to what it takes."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool. A stream yields each one whole, after its text and before `End`."""

    id: str
    """Ours, and unique whatever the server sent."""
    name: str
    arguments: str
    """Meant to be a JSON object, but as the model wrote it: it may be malformed or cut off."""
    state: str = field(default="", repr=False)
    """Opaque text to store and send back with the call. It may hold the model's reasoning."""


@dataclass(frozen=True)
class Message:
    role: Role
    text: str
    images: tuple[Image, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    """An assistant message's calls. The `tool` messages with their results come straight after it."""
    call_id: str = ""
    """The call that a `tool` message is the result of."""
    is_error: bool = False


@dataclass(frozen=True)
class Request:
    """A system message, alternating user and assistant ones, then this reply's calls and their results."""

    messages: Sequence[Message]
    max_tokens: int
    window: int
    background: bool = False
    """Nobody is waiting for it (a summary, a title), so answers take priority."""
    options: bool = True
    """Whether to request optional features: token counts and prompt caching."""
    tools: Sequence[ToolSpec] = ()
    """Without any, the calls and results in `messages` are sent as plain text."""
    may_call: bool = True
    """False tells the model to answer without another call. Some servers ignore that."""

    def without_system_role(self) -> "Request":
        """Return the same request with the system text at the head of the first question."""
        system = [message.text for message in self.messages if message.role == "system"]
        first, *rest = (message for message in self.messages if message.role != "system")
        return replace(self, messages=[replace(first, text="\n\n".join([*system, first.text])), *rest])


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Reasoning:
    text: str


@dataclass(frozen=True)
class WasReasoning:
    """A marker that all the `Text` so far was reasoning. The answer begins after it."""


@dataclass(frozen=True)
class Ping:
    """A keep-alive from the server. `Call` notes it, and does not pass it on."""


@dataclass(frozen=True)
class Busy:
    """A progress report from a model that has produced no text yet."""

    activity: Literal["downloading", "loading", "queued", "reading"]
    percent: int | None = None


@dataclass(frozen=True)
class End:
    """The last piece of every complete stream."""

    cut_off: bool = False
    """The model stopped because it reached `max_tokens`."""
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    model: str = ""
    """The model that wrote it, where that is not the one that was asked for."""


Piece = Text | Reasoning | WasReasoning | ToolCall | Ping | Busy | End


@dataclass(frozen=True)
class Sound:
    """A sound file. A local model takes only 16 kHz mono WAV, of 30 seconds at most."""

    name: str
    content_type: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Transcript:
    text: str
    seconds: float | None = None
    """The sound's length, if the server said."""


@dataclass(frozen=True)
class Abilities:
    """A model's limits as its provider declares them. None means unknown."""

    window: int | None = None
    max_reply_tokens: int | None = None
    sees_images: bool | None = None
    takes_tools: bool | None = None


class Problem(StrEnum):
    UNREACHABLE = "model_unreachable"
    BUSY = "model_busy"
    STALLED = "model_stalled"
    BROKEN_STREAM = "model_broke_off"
    TOO_LONG = "prompt_too_long"
    NO_IMAGES = "model_cannot_see"
    NO_TOOLS = "tools_refused"
    TOO_MANY_IMAGES = "too_many_pictures"
    IMAGE_REFUSED = "picture_refused"
    REPLY_LIMIT_REFUSED = "reply_limit_refused"
    NO_SYSTEM_ROLE = "system_role_refused"
    OPTION_REFUSED = "option_refused"
    BAD_KEY = "model_key_refused"
    NO_CREDIT = "model_out_of_credit"
    UNKNOWN_MODEL = "model_not_found"
    NOT_INSTALLED = "model_not_installed"
    CONTENT_REFUSED = "content_refused"
    REFUSED = "model_refused"

    @property
    def transient(self) -> bool:
        """Return whether the same request may well succeed in a moment."""
        return self in (Problem.UNREACHABLE, Problem.BUSY, Problem.STALLED, Problem.BROKEN_STREAM)


@dataclass(eq=False)
class ProviderError(Exception):
    """The one error that leaves this package. `detail` is for the operator and never holds the key."""

    problem: Problem
    detail: str = ""
    retry_after: float | None = None
    window: int | None = None
    """With TOO_LONG: the real window, if the provider named it."""
    prompt_tokens: int | None = None
    """With TOO_LONG: what the provider counted, if it said."""
    limit: int | None = None
    """With TOO_MANY_IMAGES or REPLY_LIMIT_REFUSED: the most that the provider takes, if it said."""
    status: int | None = None
    unknown_wording: bool = False
    """The error's text matched no known pattern, so `problem` is based on the status alone."""

    def __str__(self) -> str:
        return f"{self.problem}: {self.detail}"


class Provider(ABC):
    """A client for one model. It is asynchronous, so that cancelling a call disconnects at once."""

    can_forbid_calls = True
    """Whether a request can describe tools and still allow no call."""

    def __init__(self, address: Address) -> None:
        self.address = address

    @abstractmethod
    def stream(self, request: Request) -> AsyncGenerator[Piece, None]: ...

    @abstractmethod
    async def abilities(self) -> Abilities: ...

    @abstractmethod
    async def models(self) -> list[str]:
        """Return the names of the models available at this address."""

    @abstractmethod
    async def embed(self, texts: Sequence[str]) -> list[list[float]]: ...

    async def transcribe(self, sound: Sound) -> Transcript:
        raise ProviderError(Problem.REFUSED, "This provider has no speech models.")

    def prepare(self) -> None:  # noqa: B027 (most providers have nothing to do)
        """Begin any slow work that the first request would otherwise wait for."""

    def download_percent(self) -> int | None:
        """Return the progress of the model's download, or None if none is running."""
        return None
