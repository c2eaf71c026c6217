"""The HTTP client for addresses that a person or a model gave.

It reaches only public addresses and those in PIPPA_PRIVATE_HOSTS, within limits of size and time. It uses no
proxy, keeps no cookies, and logs no address.
"""

import socket
import ssl
import time
import zlib
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpcore
import httpx
from django.conf import settings

MAX_BYTES = 1024 * 1024
SECONDS = 20.0
CONNECT_SECONDS = 5.0
"""The wait for each of a host's addresses, so that a dead one leaves time for the next."""
MAX_REDIRECTS = 5
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Pippa)", "Accept": "*/*", "Accept-Encoding": "gzip"}

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# `is_global` passes these in some versions of Python. The last is Azure's address for its own platform.
_RESERVED = [ip_network(n) for n in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")]


class Reason(StrEnum):
    INVALID = "it is not an http or https address"
    PRIVATE = "it is not a public address"
    NO_HOST = "its host was not found"
    UNREACHABLE = "its server could not be reached"
    CERTIFICATE = "its certificate could not be verified"
    TIMEOUT = "its server did not answer in time"
    REDIRECTS = "it redirects too many times"
    BAD_RESPONSE = "its server's answer could not be read"


class GuardError(Exception):
    """A request that was refused or got no response. The message never holds the address."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.value)
        self.reason = reason

    @property
    def refused(self) -> bool:
        """Whether the address is not allowed, so that trying again cannot help."""
        return self.reason in (Reason.INVALID, Reason.PRIVATE)


class CutOff(StrEnum):
    SIZE = "size"
    TIME = "time"
    CONNECTION = "connection"


@dataclass(frozen=True)
class Response:
    url: str
    """The address that answered, after any redirects."""
    status: int
    headers: httpx.Headers
    body: bytes
    cut_off: CutOff | None = None
    """Why `body` is only the beginning, if it is."""


def get(
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    max_bytes: int = MAX_BYTES,
    seconds: float = SECONDS,
    trusted: bool = False,
    follow_redirects: bool = True,
) -> Response:
    """Fetch an address. Any status is returned, not raised.

    `headers` go only to the first host, since they may hold a key. `trusted` says that the owner configured
    this address, so its own host and port may be private.
    """
    first = target = parse(url)
    backend = _Backend(seconds, _exceptions() | ({_endpoint(first)} if trusted else set()))
    for _ in range(MAX_REDIRECTS + 1):
        same_origin = (target.scheme, _endpoint(target)) == (first.scheme, _endpoint(first))
        response = _request(backend, "GET", target, headers if same_origin else None, None, max_bytes)
        if not (follow_redirects and _redirects(response.status, response.headers)):
            return response
        target = parse(response.headers["Location"], base=target)
    raise GuardError(Reason.REDIRECTS)


def post(
    url: str,
    body: bytes,
    *,
    headers: Mapping[str, str] | None = None,
    max_bytes: int = MAX_BYTES,
    seconds: float = SECONDS,
) -> Response:
    """Send a body once. A redirect is returned, not followed."""
    return _request(_Backend(seconds, _exceptions()), "POST", parse(url), headers, body, max_bytes)


def check(url: str, *, https_only: bool = False) -> None:
    """Raise `GuardError` for an address that can be refused without looking up its host.

    This is for forms. A request checks again, on the address that it connects to.
    """
    target = parse(url)
    host, port = _endpoint(target)
    if (host, port) in _exceptions():
        return
    try:
        public = is_public(ip_address(host))
    except ValueError:
        public = host.rstrip(".").rpartition(".")[2] != "localhost"
    if not public:
        raise GuardError(Reason.PRIVATE)
    if https_only and target.scheme != "https":
        raise GuardError(Reason.INVALID)


def parse(url: str, *, base: httpx.URL | None = None) -> httpx.URL:
    """Return an http or https address that has a host, and no user name or password."""
    try:
        target = base.join(url) if base else httpx.URL(url)
        valid = target.scheme in ("http", "https") and target.host and not target.userinfo
    except (httpx.InvalidURL, ValueError):
        raise GuardError(Reason.INVALID) from None
    if not valid or not (target.port is None or 0 < target.port < 65536):
        raise GuardError(Reason.INVALID)
    return target


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        inner = address.ipv4_mapped or address.sixtofour
        if address in _NAT64:
            inner = IPv4Address(address.packed[-4:])
        if inner is not None:
            return is_public(inner)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in n for n in _RESERVED)


def _exceptions() -> set[tuple[str, int]]:
    return set(settings.PIPPA_PRIVATE_HOSTS)


def _endpoint(url: httpx.URL) -> tuple[str, int]:
    return url.raw_host.decode().lower(), url.port or (443 if url.scheme == "https" else 80)


def _redirects(status: int, headers: httpx.Headers) -> bool:
    return status in (301, 302, 303, 307, 308) and "Location" in headers


@cache
def _ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _request(
    backend: "_Backend",
    method: str,
    url: httpx.URL,
    headers: Mapping[str, str] | None,
    body: bytes | None,
    max_bytes: int,
) -> Response:
    sent = httpx.Headers({"Host": url.netloc.decode(), **HEADERS})
    sent.update(headers)
    target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
    context = _ssl_context() if url.scheme == "https" else None
    try:
        with (
            httpcore.ConnectionPool(ssl_context=context, network_backend=backend) as pool,
            pool.stream(method, target, headers=sent.raw, content=body) as response,
        ):
            received = httpx.Headers(response.headers)
            if _redirects(response.status, received):
                return Response(str(url), response.status, received, b"")
            content, cut_off = _read(response.iter_stream(), received.get("Content-Encoding", ""), max_bytes)
            return Response(str(url), response.status, received, content, cut_off)
    except httpcore.TimeoutException:
        raise GuardError(Reason.TIMEOUT) from None
    except httpcore.NetworkError as error:
        unverified = any(isinstance(cause, ssl.SSLCertVerificationError) for cause in error.args)
        raise GuardError(Reason.CERTIFICATE if unverified else Reason.UNREACHABLE) from None
    except (httpcore.ProtocolError, zlib.error):
        raise GuardError(Reason.BAD_RESPONSE) from None


def _read(chunks: Iterable[bytes], encoding: str, max_bytes: int) -> tuple[bytes, CutOff | None]:
    """Read a body up to the limit. httpx's own decoders would inflate each chunk whole."""
    encoding = encoding.strip().lower()
    compressed = encoding in ("gzip", "x-gzip", "deflate")
    if not compressed and encoding not in ("", "identity"):
        raise GuardError(Reason.BAD_RESPONSE)
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body = bytearray()
    try:
        for chunk in chunks:
            body += inflater.decompress(chunk, max_bytes + 1 - len(body)) if compressed else chunk
            if len(body) > max_bytes:
                return bytes(body[:max_bytes]), CutOff.SIZE
            if inflater.eof:
                return bytes(body), None
    except httpcore.TimeoutException:
        return bytes(body), CutOff.TIME
    except (httpcore.NetworkError, httpcore.ProtocolError):
        return bytes(body), CutOff.CONNECTION
    return bytes(body), CutOff.CONNECTION if compressed and body else None


class _Backend(httpcore.NetworkBackend):
    """Resolves a host once, and connects to the very address that it checked."""

    def __init__(self, seconds: float, exceptions: set[tuple[str, int]]) -> None:
        self._deadline = time.monotonic() + seconds
        self._exceptions = exceptions

    def seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise httpcore.TimeoutException
        return left

    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore.NetworkStream:
        allowed = [
            address
            for address in self._resolve(host, port)
            if is_public(ip_address(address)) or {(host.lower(), port), (address, port)} & self._exceptions
        ]
        if not allowed:
            raise GuardError(Reason.PRIVATE)
        for address in allowed[:-1]:
            try:
                return self._connect(address, port, min(CONNECT_SECONDS, self.seconds_left()))
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return self._connect(allowed[-1], port, self.seconds_left())

    def _connect(self, address: str, port: int, seconds: float) -> httpcore.NetworkStream:
        return _Stream(httpcore.SyncBackend().connect_tcp(address, port, seconds), self)

    def _resolve(self, host: str, port: int) -> list[str]:
        # getaddrinfo takes no time-out, so it runs on a thread that can be left behind.
        executor = ThreadPoolExecutor(1)
        lookup = executor.submit(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
        executor.shutdown(wait=False)
        try:
            return [str(address[0]) for *_, address in lookup.result(self.seconds_left())]
        except TimeoutError:
            raise GuardError(Reason.TIMEOUT) from None
        except (OSError, UnicodeError):
            raise GuardError(Reason.NO_HOST) from None


class _Stream(httpcore.NetworkStream):
    """A connection whose every wait ends at the request's deadline, however slowly the bytes come."""

    def __init__(self, stream: httpcore.NetworkStream, backend: _Backend) -> None:
        self._stream = stream
        self._backend = backend

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._backend.seconds_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._backend.seconds_left())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        secured = self._stream.start_tls(ssl_context, server_hostname, self._backend.seconds_left())
        return _Stream(secured, self._backend)

    def close(self) -> None:
        self._stream.close()
