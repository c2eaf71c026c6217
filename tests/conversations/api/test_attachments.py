import hashlib
import os
import socket
import uuid
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from conversations import limits, log
from conversations.log import files
from conversations.log.attachments import retire, sweep_attachments
from conversations.models import Attachment
from tests.support.in_process import client_for, submit
from tests.support.person import new_id


def put(api, attachment_id, content, name="notes.txt", **headers):
    path = f"/api/attachments/{attachment_id}?name={name}"
    return api.put(path, content, content_type="application/octet-stream", headers=headers)


def stored():
    return sorted(path.read_bytes() for path in files.folder().iterdir())


def test_the_same_bytes_again_are_stored_once_and_other_bytes_refused(api):
    attachment_id = new_id()
    statuses = [put(api, attachment_id, content).status_code for content in (b"one", b"one", b"two")]
    assert statuses == [201, 200, 409]
    assert stored() == [b"one"]


def test_a_wrong_checksum_stores_nothing(api):
    refused = put(api, new_id(), b"hal", **{"X-Content-SHA256": hashlib.sha256(b"half").hexdigest()})
    assert refused.json()["error"]["code"] == "attachment_incomplete"
    assert (stored(), Attachment.objects.count()) == ([], 0)


def test_a_name_is_only_a_label(api):
    assert put(api, new_id(), b"x", name="../../etc/a%0D%0Ab%00.txt").json()["name"] == "a b�.txt"


def test_a_turn_can_carry_only_its_own_accounts_uploads(api, conversation, other_account):
    theirs = put(client_for(other_account), new_id(), b"private").json()["id"]
    question = {"request_id": new_id(), "text": "Look", "attachments": [theirs]}
    refused = api.post(f"/api/conversations/{conversation.public_id}/turns", question)
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, "attachment_missing")
    assert api.get(f"/api/attachments/{theirs}").status_code == 404


@pytest.mark.django_db(transaction=True)
def test_the_sweep_takes_old_unclaimed_uploads_and_orphans_only(account, conversation):
    claimed, *_ = (
        log.store_attachment(account, uuid.uuid4(), [content], name="a")[0]
        for content in (b"claimed", b"unclaimed")
    )
    submit(conversation, "Look", attachments=[claimed.public_id])
    files.receive([b"orphan"])
    long_ago = timezone.now() - timedelta(hours=25)
    Attachment.objects.update(uploaded_at=long_ago)
    account.date_joined = long_ago - timedelta(days=1)
    account.save()
    for path in files.folder().iterdir():
        os.utime(path, (long_ago.timestamp(),) * 2)
    log.store_attachment(account, uuid.uuid4(), [b"recent"], name="a")
    files.receive([b"still arriving"])
    sweep_attachments()
    assert stored() == [b"claimed", b"recent", b"still arriving"]


@pytest.mark.parametrize(("limit", "value"), [("UNCLAIMED_FILES", 1), ("UNCLAIMED_BYTES", 5)])
def test_unclaimed_uploads_are_limited_until_a_turn_claims_them(api, conversation, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    first = new_id()
    assert [put(api, each, b"hello").status_code for each in (first, first, new_id())] == [201, 200, 429]
    submit(conversation, "Here", attachments=[Attachment.objects.get().public_id])
    assert put(api, new_id(), b"hello").status_code == 201


def test_a_file_stays_if_retiring_its_record_is_rolled_back(account):
    log.store_attachment(account, uuid.uuid4(), [b"wanted"], name="a")
    with transaction.atomic():
        retire(Attachment.objects.all())
        transaction.set_rollback(True)
    assert (Attachment.objects.count(), stored()) == (1, [b"wanted"])


def test_a_download_is_the_same_bytes_and_cannot_run(person):
    content = b"<script>alert(1)</script>" * 40_000
    for name in ("page.html", "서울.js", "drawing.svg"):
        response = person.http.get(f"/api/attachments/{person.upload(name, content)}")
        assert response.content == content
        assert response.headers["Content-Type"] == "application/octet-stream"
        assert response.headers["Content-Disposition"].startswith("attachment;")
        assert "sandbox" in response.headers["Content-Security-Policy"]


def start_upload(engine, person, attachment_id, length):
    connection = socket.create_connection(("127.0.0.1", engine.port), timeout=30)
    connection.sendall(
        f"PUT /api/attachments/{attachment_id} HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {person.token}\r\nContent-Length: {length}\r\n\r\nthe first bytes".encode()
    )
    return connection


def test_an_upload_that_is_cut_off_is_not_accepted_in_part(engine, person):
    attachment_id = new_id()
    start_upload(engine, person, attachment_id, 1000).close()
    assert person.http.put(f"/api/attachments/{attachment_id}", content=b"x" * 1000).status_code == 201


def test_an_oversized_upload_is_refused_before_it_is_sent(engine, person):
    with start_upload(engine, person, new_id(), limits.ATTACHMENT_BYTES + 1) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_an_upload_of_undeclared_length_is_held_to_the_same_limit(person):
    small = person.http.put(f"/api/attachments/{new_id()}", content=iter([b"in ", b"chunks"]))
    assert small.json()["size"] == 9
    large = person.http.put(f"/api/attachments/{new_id()}", content=iter([b"x" * limits.MEGABYTE] * 51))
    assert (large.status_code, large.json()["error"]["code"]) == (413, "too_large")
