"""Classify whatever a provider, its client or the network raises as a `Problem`.

The clients' exceptions are told apart by class name, since importing one client must not import the others.
"""

import json
import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

from . import error_patterns
from .base import Address, End, Problem, ProviderError
from .cleaning import storable
from .redaction import credentials_in, redact

DETAIL_LENGTH = 400
ECHOES = ("input", "flagged_input", "failed_generation")
"""Fields in which a server quotes the request. The person's words must not be taken for the server's."""


@contextmanager
def classified_errors(address: Address) -> Iterator[None]:
    """Turn any exception into a `ProviderError` whose detail is short, storable and free of the key."""
    try:
        yield
    except Exception as raised:
        error = raised if isinstance(raised, ProviderError) else _classify(raised)
        detail = redact(error.detail, [address.key, *credentials_in(address.url)])
        error.detail = storable(" ".join(detail.split())[:DETAIL_LENGTH])
        # The client's own exception may quote the key, so it stays out of tracebacks.
        raise error from None


def refusal(status: int | None, text: str, retry_after: str = "") -> ProviderError:
    """Classify an error's body. `status` is None inside a stream, where the body may name one."""
    body = _body(text)
    status = status or _named_status(body)
    error_text = " ".join(_flattened(body))
    known = next(
        (
            problem
            for problem, wording in error_patterns.PROBLEMS.items()
            if re.search(wording, error_text, re.I)
        ),
        None,
    )
    if not (known or status) and re.search(error_patterns.TRANSIENT, error_text, re.I):
        known = Problem.BUSY
    by_status = (
        Problem.BUSY if not status or status >= 500 else error_patterns.STATUSES.get(status, Problem.REFUSED)
    )
    error = ProviderError(
        known or by_status,
        f"HTTP {status}: {_message(body)}" if status else _message(body),
        _seconds(retry_after),
        status=status,
        unknown_wording=known is None,
    )
    match known:
        case Problem.TOO_LONG:
            error.window = _number_after(error_patterns.WINDOW, error_text)
            error.prompt_tokens = _number_after(error_patterns.PROMPT_TOKENS, error_text)
        case Problem.REPLY_LIMIT_REFUSED:
            error.limit = _number_after(error_patterns.REPLY_TOKENS, error_text)
        case Problem.TOO_MANY_IMAGES:
            error.limit = _number_after(error_patterns.PICTURES, error_text)
    return error


def ending(reason: str, prompt_tokens: int | None, reply_tokens: int | None) -> End:
    """Return the end of a stream whose finish reason is known to be good, and raise for any other."""
    if re.fullmatch(error_patterns.WHOLE_FINISHES, reason, re.I):
        return End(False, prompt_tokens or None, reply_tokens)
    if re.fullmatch(error_patterns.CUT_FINISHES, reason, re.I):
        return End(True, prompt_tokens or None, reply_tokens)
    detail = f"The answer ended with {reason!r}."
    if re.fullmatch(error_patterns.FILTERED_FINISHES, reason, re.I):
        raise ProviderError(Problem.CONTENT_REFUSED, detail)
    if reason == "model_length":
        raise ProviderError(Problem.TOO_LONG, detail, window=(prompt_tokens or 0) + (reply_tokens or 0))
    raise ProviderError(Problem.BROKEN_STREAM, detail)


def _classify(error: Exception) -> ProviderError:
    class_names = {base.__name__ for cause in (error, error.__cause__) for base in type(cause).__mro__}
    detail = f"{type(error).__name__}: {error.__cause__ or error}"
    if class_names & {"ReadError", "RemoteProtocolError", "JSONDecodeError"}:
        return ProviderError(Problem.BROKEN_STREAM, detail)
    if class_names & {"APIConnectionError", "TransportError", "ConnectionError"}:
        return ProviderError(Problem.UNREACHABLE, detail)
    if class_names & {"APIStatusError", "HTTPStatusError"} and (response := getattr(error, "response", None)):
        return refusal(response.status_code, response.text, response.headers.get("retry-after", ""))
    return ProviderError(Problem.REFUSED, detail)


def _body(text: str) -> Any:
    def without_echoes(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name not in ECHOES}

    try:
        return json.loads(text, object_hook=without_echoes)
    except ValueError:
        return text


def _flattened(body: Any) -> Iterator[str]:
    if isinstance(body, dict):
        for name, value in body.items():
            # A name is kept only beside a number, such as llama-server's `n_ctx`.
            yield from [f"{name}: {value}"] if isinstance(value, int) else _flattened(value)
    elif isinstance(body, list):
        for item in body:
            yield from _flattened(item)
    elif body is not None:
        yield str(body)


def _named_status(body: Any) -> int | None:
    if not isinstance(body, dict):
        return None
    code = body.get("code")
    return code if isinstance(code, int) and 300 <= code < 600 else _named_status(body.get("error"))


def _message(body: Any) -> str:
    if isinstance(body, list) and body:
        return _message(body[0])
    if isinstance(body, dict) and (inner := body.get("message") or body.get("error") or body.get("detail")):
        return _message(inner)
    return str(body)


def _number_after(before: str, error_text: str) -> int | None:
    found = re.search(rf"(?:{before})(\d{{1,3}}(?:,\d{{3}})+|\d{{1,9}})", error_text, re.I)
    return int(found[1].replace(",", "")) if found else None


def _seconds(retry_after: str) -> float | None:
    """Parse `Retry-After`, which is a number of seconds or a date."""
    with suppress(ValueError):
        seconds = float(retry_after)
        return max(seconds, 0) if math.isfinite(seconds) else None
    with suppress(ValueError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None
