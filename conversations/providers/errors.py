"""Sorts whatever a provider, its client or the network raises into a `Problem`.

The clients' exceptions are told apart by shape, since importing one client must not import the others.
"""

import json
import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime

from .base import Address, Problem, ProviderError
from .cleaning import storable

DETAIL_LENGTH = 400

# Statuses alone mislead: OpenAI is out of credit with a 429, Anthropic with a 400, and a server without
# vision may say so with a 500. The first wording that matches wins.
WORDINGS = {
    Problem.NO_CREDIT: r"insufficient[_ ](quota|credits|balance)|credit balance|billing_error",
    Problem.TOO_LONG: (
        r"context_length_exceeded|exceed_context_size|(prompt|input) (is )?too long|maximum context length"
        r"|exceeds? (the )?(available |max |maximum )?(context|model length)|request_too_large"
        r"|than the (maximum model|context) length|exceeds the maximum number of tokens"
    ),
    Problem.NO_IMAGES: (
        r"(not support|n't support|unsupported|no endpoints found)[^.]{0,60}(image|vision|multimodal)"
        r"|(image|vision|multimodal)[^.]{0,60}(not|only) (supported|enabled)"
        r"|not a multimodal model|missing data required for image|unknown variant .image_url"
    ),
    Problem.BAD_KEY: r"authentication_error|invalid_api_key|api key not valid",
    Problem.UNKNOWN_MODEL: r"model_not_found|not a valid model|invalid model|model not exist",
}
STATUSES = {
    401: Problem.BAD_KEY,
    402: Problem.NO_CREDIT,
    403: Problem.BAD_KEY,
    404: Problem.UNKNOWN_MODEL,
    408: Problem.BUSY,
    409: Problem.BUSY,
    413: Problem.TOO_LONG,
    429: Problem.BUSY,
}
WINDOW = re.compile(
    r'(?:"n_ctx": ?|context length is |maximum model length of |tokens > |limit of |context size \()(\d+)'
)
PROMPT_TOKENS = re.compile(
    r'(?:"n_prompt_tokens": ?|resulted in |too long: |request has |request \(|\((?=\d+ in the messages))(\d+)'
)


@contextmanager
def sorted_errors(address: Address) -> Iterator[None]:
    """Let nothing out but a `ProviderError` whose detail is short, storable and free of the key."""
    try:
        yield
    except Exception as raised:
        error = raised if isinstance(raised, ProviderError) else _sort(raised)
        detail = error.detail.replace(address.key, "[key]") if address.key else error.detail
        error.detail = storable(" ".join(detail.split())[:DETAIL_LENGTH])
        # The client's own exception may quote the key, so it stays out of tracebacks.
        raise error from None


def _sort(error: Exception) -> ProviderError:
    families = {family.__name__ for cause in (error, error.__cause__) for family in type(cause).__mro__}
    detail = f"{type(error).__name__}: {error.__cause__ or error}"
    if families & {"ReadError", "RemoteProtocolError", "JSONDecodeError"}:
        return ProviderError(Problem.BROKEN_STREAM, detail)
    if families & {"APIConnectionError", "TransportError", "ConnectionError"}:
        return ProviderError(Problem.UNREACHABLE, detail)
    if families & {"APIError", "ResponseError"}:
        return _sort_refusal(error)
    return ProviderError(Problem.REFUSED, detail)


def _sort_refusal(error: Exception) -> ProviderError:
    body = getattr(error, "body", None) or getattr(error, "error", None) or str(error)
    said = body if isinstance(body, str) else json.dumps(body)
    status = _status(error, body)
    problem = _problem(status, said)
    sorted_error = ProviderError(problem, f"HTTP {status}: {_message(body)}" if status else _message(body))
    if problem is Problem.TOO_LONG:
        sorted_error.window = _figure(WINDOW, said)
        sorted_error.prompt_tokens = _figure(PROMPT_TOKENS, said)
    if (response := getattr(error, "response", None)) is not None:
        sorted_error.retry_after = _seconds(response.headers.get("retry-after", ""))
    return sorted_error


def _status(error: Exception, body: object) -> int | None:
    """None for an error that came inside a stream, unless it names a status itself, as OpenRouter's do."""
    named = body.get("code") if isinstance(body, dict) else None
    statuses = (getattr(error, "status_code", None), named)
    return next((status for status in statuses if isinstance(status, int) and status >= 300), None)


def _problem(status: int | None, said: str) -> Problem:
    for problem, wording in WORDINGS.items():
        if re.search(wording, said, re.IGNORECASE):
            return problem
    if status is None or status >= 500:
        return Problem.BUSY
    return STATUSES.get(status, Problem.REFUSED)


def _message(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body)


def _figure(pattern: re.Pattern[str], said: str) -> int | None:
    found = pattern.search(said)
    return int(found[1]) if found else None


def _seconds(retry_after: str) -> float | None:
    """`Retry-After` is a number of seconds or a date."""
    with suppress(ValueError):
        seconds = float(retry_after)
        return max(seconds, 0) if math.isfinite(seconds) else None
    with suppress(ValueError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None
