"""A device's client for the engine's REST API. Anything but a 2xx with a JSON object is a `Failure`."""

import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import httpx

from outbox.kit.document import Identity
from outbox.kit.errors import Invalid
from outbox.kit.item import MEGABYTE, Attachment, Item, storable

PATIENCE_SECONDS = 7.0
SLOWEST_BYTES_PER_SECOND = MEGABYTE // 2

Json = dict[str, Any]


class Failure(Exception):
    """A failed request.

    `status` is 0 if nothing answered. `code` is empty unless the response had the engine's form of error.
    """

    def __init__(
        self, message: str, *, status: int = 0, code: str = "", retry_after: float = 0, silence: bool = False
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.retry_after = retry_after
        self.silence = silence
        """The connection failed or timed out, so the next request would probably fail too."""

    @classmethod
    def impostor(cls) -> Self:
        """Make the failure for a successful response that did not come from the engine."""
        return cls("Something answered in Pippa's place, such as a network's login page.", status=200)


class Engine:
    def __init__(self, url: str, token: str = "", *, transport: httpx.BaseTransport | None = None) -> None:
        self.url = _checked_url(url)
        if not (token.isascii() and token.isprintable()):
            raise Invalid("That is not one of Pippa's tokens.")
        self._http = httpx.Client(
            base_url=f"{self.url}/api/",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=PATIENCE_SECONDS,
            # The system's trust store, where a household adds its private certificate authority.
            transport=transport or httpx.HTTPTransport(verify=ssl.create_default_context()),
            trust_env=False,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._http.close()

    def pair(self, code: str, name: str, surface: str = "api") -> Json:
        """Trade a pairing code for a `token`."""
        device = {"code": storable(code), "name": storable(name), "surface": surface}
        paired = self.call("POST", "devices", json=device)
        if not isinstance(paired.get("token"), str):
            raise Failure.impostor()
        return paired

    def identify(self, patience: float = PATIENCE_SECONDS) -> Identity:
        return identity_in(self.call("GET", "devices/self", timeout=patience))

    def report(self, health: Json) -> str | None:
        """Send a health report. Return the seal that the operator wants reset, if any."""
        reply = self.call("PUT", "devices/self/outbox", json=health)
        if "reset" not in reply:
            raise Failure.impostor()
        return reply["reset"] and str(reply["reset"])

    def turn(self, request_id: str) -> Json:
        return _expect_fields(self.call("GET", f"turns/{request_id}"), request_id=request_id)

    def create(self, conversation_id: str, starts: Mapping[str, object] | None = None) -> None:
        options = starts or {}
        made = self.call("POST", "conversations", json={**options, "id": conversation_id})
        _expect_fields(made, id=conversation_id)
        # An earlier release ignores these, and the words would go to another model or be kept for good.
        ignored = [name for name in ("model", "temporary") if name in options and not made.get(name)]
        if ignored and not made.get("turn_count"):
            message = f"The engine did not take the conversation's {ignored[0]} option. Upgrade it."
            raise Failure(message, status=400, code="invalid")

    def upload(self, attachment: Attachment, content: bytes) -> None:
        stored = self.call(
            "PUT",
            f"attachments/{attachment.id}",
            params={"name": attachment.name} | ({"voice_note": "true"} if attachment.voice_note else {}),
            headers={"X-Content-SHA256": attachment.sha256, "Content-Type": "application/octet-stream"},
            content=content,
            # A proxy may take the whole file before it passes any of it on.
            timeout=PATIENCE_SECONDS + len(content) / SLOWEST_BYTES_PER_SECOND,
        )
        _expect_fields(stored, id=attachment.id, sha256=attachment.sha256)

    def submit(self, item: Item) -> Json:
        return self.call("POST", f"conversations/{item.conversation_id}/turns", json=_question(item))

    def submit_batch(self, items: Sequence[Item]) -> list[Json]:
        """Submit messages without files, all or none. An engine of version 0.1 answers 404."""
        questions = [_question(item) | {"conversation_id": item.conversation_id} for item in items]
        receipts = self.call("POST", "turns", json={"turns": questions}).get("results")
        if not isinstance(receipts, list) or not all(isinstance(each, dict) for each in receipts):
            raise Failure.impostor()
        return [{"attachments": [], **receipt} for receipt in receipts]

    def call(self, method: str, path: str, **options: Any) -> Json:
        with self.stream(method, path, **options) as response:
            body = _json(response)
        if not body:
            raise Failure.impostor()
        return body

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.TimeoutException as error:
            raise Failure(f"{self.url} did not answer in time.", silence=True) from error
        except httpx.HTTPError as error:
            unreachable = isinstance(error, httpx.ConnectError)
            raise Failure(
                f"Cannot reach {self.url}: {str(error).rstrip('.')}.", silence=unreachable
            ) from error


def identity_in(device: Json) -> Identity:
    ids = [device.get(name) for name in ("engine_id", "account_id", "log_epoch")]
    if not all(isinstance(each, str) for each in ids):
        raise Failure.impostor()
    return Identity(*(storable(str(each)) for each in ids))


def _question(item: Item) -> Json:
    return {
        "request_id": item.request_id,
        "text": item.text,
        "attachments": [attachment.id for attachment in item.attachments],
        "written_at": item.written_at,
        "search_web": item.search_web,
    }


def _checked_url(url: str) -> str:
    try:
        parsed = httpx.URL(url.strip())
    except (httpx.InvalidURL, ValueError):
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise Invalid(f"The engine's address must look like https://pippa.example.net, not {url!r}.")
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def _expect_fields(reply: Json, **expected: str) -> Json:
    if any(reply.get(name) != value for name, value in expected.items()):
        raise Failure.impostor()
    return reply


def _json(response: httpx.Response) -> Json:
    response.read()
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def _refusal(response: httpx.Response) -> Failure:
    status, pause = response.status_code, response.headers.get("Retry-After", "")
    match _json(response):
        case {"error": {"code": str(code), "message": str(message)}}:
            pass
        case _:
            code, message = "", f"Something on the way to Pippa answered {status} {response.reason_phrase}."
    retry_after = float(pause) if pause.isdecimal() else 0
    return Failure(storable(message), status=status, code=code, retry_after=retry_after)
