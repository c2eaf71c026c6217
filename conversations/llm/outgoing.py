"""The one place where words leave for a model. It checks that they may, and counts the tokens.

`origin` says whose words they are. It is None only for text of Pippa's own, such as a connection test.
"""

from collections.abc import Callable, Sequence
from typing import Self

from conversations import providers
from conversations.llm import privacy, tokens, usage
from conversations.llm.privacy import Origin
from conversations.providers import Address, End, Piece, Reasoning, Request, Sound, Text, ToolCall, Transcript
from pippa.base.database import release_connection

MOST_CREDIBLE_COUNT = 10**9


class Call(providers.Call):
    """A streamed request. Entering the `with` raises `NoPrivateModel` if the words may not be sent."""

    def __init__(
        self,
        address: Address,
        request: Request,
        stall_seconds: float,
        pause_seconds: float = 0,
        *,
        origin: Origin | None,
    ) -> None:
        super().__init__(address, request, stall_seconds, pause_seconds)
        self._origin = origin
        self._written: list[str] = []
        self._end: End | None = None

    def __enter__(self) -> Self:
        _check(self._address, self._origin)
        return super().__enter__()

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        # A refused request costs nothing, but one that was stopped or broke off does.
        if self._origin and (self._end or self._written):
            self._record(self._origin.account_id, self._end or End())

    def take(self, timeout: float | None = None) -> list[Piece]:
        pieces = super().take(timeout)
        for piece in pieces:
            match piece:
                case Text(text) | Reasoning(text) | ToolCall(arguments=text):
                    self._written.append(text)
                case End():
                    self._end = piece
        return pieces

    def _record(self, account_id: int, end: End) -> None:
        prompt, reply, estimated = _credible(end.prompt_tokens), _credible(end.reply_tokens), 0
        if not prompt:
            estimated += (prompt := sum(tokens.estimate(each.text) for each in self._request.messages))
        if not reply:
            estimated += (reply := tokens.estimate("".join(self._written)))
        usage.record(account_id, self._address, prompt=prompt, reply=reply, estimated=estimated)


def embed(
    address: Address,
    texts: Sequence[str],
    timeout: float,
    *,
    origin: Origin | None,
    run: Callable[[Callable[[], list[list[float]]]], list[list[float]]] = lambda request: request(),
) -> list[list[float]]:
    """Return one vector a text. `run` may move the request, which uses no database, to another thread."""
    _check(address, origin)
    vectors = run(lambda: providers.embed(address, texts, timeout))
    if origin:
        estimated = sum(map(tokens.estimate, texts))
        usage.record(origin.account_id, address, prompt=estimated, estimated=estimated)
    return vectors


def transcribe(address: Address, sound: Sound, timeout: float, *, origin: Origin | None) -> Transcript:
    _check(address, origin)
    transcript = providers.transcribe(address, sound, timeout)
    if origin:
        estimated = tokens.estimate(transcript.text)
        usage.record(origin.account_id, address, prompt=0, reply=estimated, estimated=estimated)
    return transcript


def _check(address: Address, origin: Origin | None) -> None:
    if origin:
        privacy.check(address, origin)
        release_connection()


def _credible(count: int | None) -> int:
    return count if isinstance(count, int) and 0 < count < MOST_CREDIBLE_COUNT else 0
