"""The real engine's API inside this process, behind a network that fails to order."""

import json
import re
from dataclasses import dataclass
from uuid import uuid4

import httpx
from django.test import Client

REQUESTS = {
    "identify": r"GET /api/devices/self",
    "report": r"PUT /api/devices/self/outbox",
    "ask": r"GET /api/turns/(?P<id>.+)",
    "create": r"POST /api/conversations",
    "upload": r"PUT /api/attachments/(?P<id>.+)",
    "submit": r"POST /api/conversations/.+/turns",
    "batch": r"POST /api/turns",
}
PAGE = "<!doctype html><title>Welcome</title><p>Accept the terms to go on."


@dataclass
class Fault:
    """In the words of docs/outbox-kit.md."""

    request: str
    kind: str
    id: str | None = None
    times: float = float("inf")
    status: int = 200
    code: str = ""
    retry_after: int = 0
    field: str = ""

    def reply(self, request, network):
        match self.kind:
            case "timeout":
                raise httpx.ReadTimeout("timed out")
            case "portal" | "proxy":
                return httpx.Response(self.status, html=PAGE)
            case "proxy_json":
                return _error(self.status, "404", "Resource not found")
            case "throttled":
                return httpx.Response(429, headers={"Retry-After": str(self.retry_after)})
            case "engine_error":
                return _error(self.status, self.code, "The engine says no.")
            case "wrong_turn":
                return httpx.Response(201, json=self._wrong_turn(request, network.uploads))
            case "drop_reply":
                network.forward(request)
        raise httpx.ReadError("connection reset")

    def _wrong_turn(self, request, uploads):
        sent = json.loads(request.content)
        enclosed = [uploads[each] for each in sent["attachments"]]
        turn = sent | {"conversation_id": request.url.path.split("/")[3], "attachments": enclosed}
        return turn | {self.field: [] if self.field == "attachments" else str(uuid4())}


def _error(status, code, message):
    return httpx.Response(status, json={"error": {"code": code, "message": message}})


class Network(httpx.BaseTransport):
    def __init__(self):
        self.faults = []
        self.tried = []
        """`(request, the id that it is about)`, faulted or not."""
        self.answered = []
        """`(request, the id that it is about, status)` for those that reached the engine."""
        self.before = self.after = lambda name: None
        self.uploads = {}
        self._client = Client(SERVER_NAME="localhost")

    def handle_request(self, request):
        request.read()
        name, subject = _described(request)
        self.before(name)
        self.tried.append((name, subject))
        for fault in self.faults:
            if fault.times > 0 and fault.request in (name, "any") and fault.id in (None, subject):
                fault.times -= 1
                return fault.reply(request, self)
        return self.forward(request)

    def forward(self, request):
        name, subject = _described(request)
        response = self._client.generic(
            request.method,
            request.url.raw_path.decode(),
            request.content,
            request.headers.get("Content-Type", ""),
            headers={key: request.headers[key] for key in request.headers if key.startswith(("auth", "x-"))},
        )
        self.answered.append((name, subject, response.status_code))
        if name == "upload":
            self.uploads[subject] = response.json()
        self.after(name)
        return httpx.Response(response.status_code, headers=response.items(), content=response.content)


def _described(request):
    line = f"{request.method} {request.url.path}"
    name, found = next(
        (name, found) for name, route in REQUESTS.items() if (found := re.fullmatch(route, line))
    )
    if name in ("create", "submit"):
        return name, json.loads(request.content)["id" if name == "create" else "request_id"]
    return name, found.groupdict().get("id")
