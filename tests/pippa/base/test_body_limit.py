"""A body is read only within its limit, and a large one only for an account."""

import asyncio
import select
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest

from conversations.providers import loop
from pippa.base.http import body_limit
from tests.support.person import new_id
from tests.support.waiting import until

pytestmark = pytest.mark.any_database
CHUNKED = "Transfer-Encoding: chunked"


def begin(engine, request, *headers):
    """Send the headers, and none of the body."""
    address = urlsplit(engine.url)
    connection = socket.create_connection((address.hostname, address.port), timeout=30)
    connection.sendall(
        "\r\n".join([f"{request} HTTP/1.1", f"Host: {address.netloc}", *headers, "\r\n"]).encode()
    )
    return connection


@pytest.mark.parametrize(
    ("request_line", "headers", "status"),
    [
        ("POST /settings/import/", [CHUNKED], 403),
        (
            "POST /settings/import/",
            ["Content-Length: 400000000", "Cookie: pippa_session=expiredsession"],
            403,
        ),
        (
            f"PUT /api/attachments/{'0' * 8}-0000-0000-0000-{'0' * 12}",
            [CHUNKED, "Authorization: Bearer revoked"],
            401,
        ),
        ("POST /api/conversations", ["Content-Length: 1000000"], 401),
        ("POST /accounts/login/", ["Content-Length: 9000"], 413),
        ("POST /admin/login/", ["Content-Length: 9000"], 413),
        ("POST /api/devices", ["Content-Length: 9000"], 413),
    ],
)
def test_a_stranger_is_answered_before_a_large_body_is_sent(engine, request_line, headers, status):
    with begin(engine, request_line, *headers) as connection:
        assert connection.recv(12) == b"HTTP/1.1 %d" % status


def test_a_long_name_in_chunks_is_refused_too(engine):
    name = iter([b"username=", *[b"%EF%B7%BA" * 1000] * 10])
    assert httpx.post(f"{engine.url}/accounts/login/", content=name, trust_env=False).status_code == 413


def test_one_account_cannot_hold_endless_uploads_and_another_is_not_held_up(engine, person):
    def upload(who):
        return who.http.put(f"/api/attachments/{new_id()}", content=bytes(100_000))

    token = f"Authorization: {person.http.headers['Authorization']}"
    with ExitStack() as held:
        begun = [begin(engine, f"PUT /api/attachments/{new_id()}", CHUNKED, token) for _ in range(33)]
        [refused], _, _ = select.select(list(map(held.enter_context, begun)), [], [], 30)
        assert refused.recv(12) == b"HTTP/1.1 429"
        assert upload(person).json()["error"]["code"] == "too_many_uploads"
        assert upload(engine.person()).status_code == 201
    until(lambda: upload(person).status_code == 201)


def test_a_body_that_stops_arriving_gives_up_its_place(monkeypatch):
    monkeypatch.setattr(body_limit, "SILENT_SECONDS", 0)
    sent = []

    async def read_body(scope, receive, send):
        await receive()

    async def send(message):
        sent.append(message.get("status"))

    limit = body_limit.Limit("/", 10**6, "Too large", at_once=1)
    application = body_limit.BodyLimit(read_body, (limit,), lambda scope: asyncio.sleep(0, 1))
    scope = {"path": "/", "headers": [(b"transfer-encoding", b"chunked")]}
    for _ in range(2):
        loop.start(application(scope, asyncio.Event().wait, send)).result(30)
    assert sent == [408, None] * 2
