"""Oversized, deeply nested or slow-to-render input gets a refusal or plain text, within a cap on memory."""

import http.client
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from uuid import UUID

import pytest

from conversations.limits import ATTACHMENT_BYTES, MEGABYTE, TEXT_BYTES
from tests.support.model_server import Script
from tests.support.person import new_id

pytestmark = pytest.mark.any_database

# An engine of its own, so that its memory and its files are these tests' doing.
# A forked one would hold more libraries, and collect its garbage less often.
ENGINE_SETTINGS = {"TEST_FORKING": "off"}
MEMORY_CAP = 400 * MEGABYTE
JSON = {"Content-Type": "application/json"}


@pytest.fixture(autouse=True)
def _within_the_memory_cap(engine):
    yield
    # Only Linux tells the peak memory of a running process.
    if sys.platform == "linux":
        status = Path(f"/proc/{engine.process.pid}/status").read_text()
        assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024 < MEMORY_CAP


def refusal(response):
    assert len(response.content) < 3000
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize(
    ("method", "path", "limit"),
    [
        ("PUT", f"/api/attachments/{UUID(int=0)}", "50 MB"),
        ("POST", "/api/conversations", "1 MB"),
        ("POST", "/accounts/login/", "8 KB"),
        ("POST", "/admin/accounts/account/add/", "64 KB"),
        ("POST", "/api/dictation", "50 MB"),
        ("POST", "/settings/import/", "4 GB"),
    ],
)
def test_an_oversized_body_is_refused_before_a_byte_of_it_is_sent(engine, method, path, limit):
    with closing(http.client.HTTPConnection("127.0.0.1", engine.port, timeout=60)) as connection:
        connection.request(method, path, headers={"Content-Length": str(10**12)})
        response = connection.getresponse()
        assert (response.status, limit in json.load(response)["error"]["message"]) == (413, True)


def test_an_upload_that_does_not_state_its_length_is_cut_off_at_the_limit(engine, person):
    chunks = (bytes(MEGABYTE) for _ in range(ATTACHMENT_BYTES // MEGABYTE + 1))
    assert refusal(person.http.put(f"/api/attachments/{new_id()}", content=chunks)) == (413, "too_large")
    assert not list(engine.data_dir.glob("files/*"))


def test_json_that_does_not_state_its_length_is_read(person):
    chunks = iter([b'{"id": ', json.dumps(new_id()).encode(), b"}"])
    assert person.http.post("/api/conversations", content=chunks, headers=JSON).status_code == 201


BODIES = {
    "nested": ('{"id":' + "[" * 20_000 + "]" * 20_000 + "}", 400),
    "nested for megabytes": ("[" * 6 * MEGABYTE, 413),
    "millions of values": ('{"id":[' + "{}," * 2 * MEGABYTE + "0]}", 413),
    "a string that never ends": ('{"id":"' + '\\"' * 3 * MEGABYTE, 400),
    "a number of a million digits": ('{"id":' + "9" * MEGABYTE + "}", 400),
    "a choice of megabytes": ('{"origin_surface":"' + "x" * 6 * MEGABYTE + '"}', 400),
    "a choice of half an emoji": ('{"origin_surface":"\\ud83d"}', 400),
    "not a number": ('{"id":NaN}', 400),
}


@pytest.mark.parametrize("kind", BODIES)
def test_costly_json_is_refused_briefly_even_when_many_send_it_at_once(person, kind):
    body, status = BODIES[kind]
    with ThreadPoolExecutor(4) as senders:
        sent = [
            senders.submit(person.http.post, "/api/conversations", content=body, headers=JSON)
            for _ in range(4)
        ]
    assert {refusal(each.result())[0] for each in sent} == {status}


@pytest.mark.parametrize("charset", ["zlib", "utf-7", "idna", "nonsense"])
def test_json_is_utf_8_whatever_charset_is_claimed(person, charset):
    body = json.dumps({"id": new_id(), "title": "서울 +AGE-"}, ensure_ascii=False)
    headers = {"Content-Type": f"application/json; charset={charset}"}
    assert (
        person.http.post("/api/conversations", content=body, headers=headers).json()["title"] == "서울 +AGE-"
    )


def test_the_largest_message_is_taken_however_it_is_escaped_and_one_byte_more_is_not(person):
    conversation, text = person.new_conversation(), '\x01[{,"\\\n.' * (TEXT_BYTES // 8)
    assert person.ask(conversation, text)["text"] == text
    body = {"request_id": new_id(), "text": text + "."}
    assert refusal(person.http.post(f"/api/conversations/{conversation}/turns", json=body)) == (
        413,
        "too_large",
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"attachments": [""] * 10_000},
        {"written_at": "0001-01-01T00:00:00+23:59"},
        {"written_at": "9999-12-31T23:59:59-23:59"},
    ],
)
def test_a_field_at_the_edge_of_its_type_is_refused(person, fields):
    path = f"/api/conversations/{person.new_conversation()}/turns"
    response = person.http.post(path, json={"request_id": new_id(), "text": "Hello", **fields})
    assert refusal(response) == (400, "invalid")


@pytest.mark.parametrize(
    "query", ["&".join(["limit=1"] * 2000), f"cursor=1_{'9' * 4000}", f"limit={'9' * 5000}"], ids=len
)
def test_an_absurd_query_is_no_fault_of_the_engines(person, query):
    assert person.http.get(f"/api/conversations?{query}").status_code in (200, 400)


SLOW_TO_RENDER = {
    "quotes": "> " * 20_000 + "a",
    "lists": "".join("  " * depth + "- a\n" for depth in range(250)),
    "brackets": "[a](" * 20_000,
    "emphasis": "*a **a " * 12_000,
    "backticks": "".join("`" * length + " " for length in range(1, 400)),
    "a table": "|a" * 3000 + "|\n" + "|-" * 3000 + "|\n" + "|b\n" * 20_000,
    "a formula": "$$" + "\\frac{" * 5000 + "}{1}" * 5000 + "$$",
    "references": "[a]: https://example.net/" + "x" * 40_000 + "\n\n" + "[a] " * 12_000,
    "code": "```c\n" + "/*" * 40_000 + "\n```",
}


@pytest.mark.parametrize("kind", SLOW_TO_RENDER)
def test_an_answer_that_is_slow_to_render_is_kept_whole_and_does_not_swell(engine, person, kind):
    answer = SLOW_TO_RENDER[kind].strip()
    engine.model.queue(Script([answer[:1000], answer[1000:]]))
    request_id = person.send(person.new_conversation(), "Hello")
    with person.events(f"/api/turns/{request_id}/events?html=1") as events:
        turn = list(events)[-1].data
    assert turn["answer"] == answer
    assert 0 < len(turn["answer_html"]) < 2 * MEGABYTE
