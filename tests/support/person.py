"""Someone using the REST API of a running engine."""

import json
import uuid
from contextlib import contextmanager
from typing import NamedTuple

import httpx

from tests.support.waiting import until

PASSWORD = "correct horse battery"


class Event(NamedTuple):
    name: str
    data: dict
    id: str | None


def new_id():
    return str(uuid.uuid4())


def parse_events(lines):
    fields = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
            continue
        if "event" in fields:
            yield Event(fields["event"], json.loads(fields["data"]), fields.get("id"))
        fields = {}


class Person:
    password = PASSWORD

    def __init__(self, url, username, token, sessions=None):
        self.sessions = sessions or {}
        self.url, self.username, self.token = url, username, token
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)

    def call(self, method, path, body=None):
        return self.http.request(method, path, json=body).raise_for_status().json()

    def new_conversation(self, **fields):
        return self.call("POST", "/api/conversations", {"id": new_id(), **fields})["id"]

    def conversation(self, conversation_id):
        return self.call("GET", f"/api/conversations/{conversation_id}")

    def send(self, conversation_id, text, **fields):
        """The request id, once the turn is stored."""
        body = {"request_id": new_id(), "text": text, **fields}
        return self.call("POST", f"/api/conversations/{conversation_id}/turns", body)["request_id"]

    def turn(self, request_id):
        return self.call("GET", f"/api/turns/{request_id}")

    def turns(self, conversation_id):
        path, found = f"/api/conversations/{conversation_id}/turns?limit=200&after=", []
        while more := self.call("GET", f"{path}{len(found)}")["results"]:
            found += more
        return found

    def finished(self, request_id, seconds=60):
        until(lambda: self.turn(request_id)["status"] not in ("pending", "answering"), seconds, "an answer")
        return self.turn(request_id)

    def ask(self, conversation_id, text, **fields):
        """The turn, once it is finished."""
        return self.finished(self.send(conversation_id, text, **fields))

    def upload(self, name, content):
        response = self.http.put(f"/api/attachments/{new_id()}", params={"name": name}, content=content)
        return response.raise_for_status().json()["id"]

    def pairing_code(self):
        return self.call("POST", "/api/pairing-codes")["code"]

    @contextmanager
    def events(self, path, **headers):
        with self.http.stream("GET", path, headers={"Accept": "text/event-stream", **headers}) as response:
            yield parse_events(response.raise_for_status().iter_lines())
