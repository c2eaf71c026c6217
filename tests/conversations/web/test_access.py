import uuid

import pytest

from conversations import log
from conversations.web.access import ACCOUNT_HEADER
from tests.support.in_process import fill, submit

pytestmark = pytest.mark.any_database

READS = [
    "/c/{c}",
    "/c/{c}/stretch",
    "/c/{c}/changes?since=0&first=0",
    "/c/{c}/models",
    "/t/{t}/attempt?attempt=1",
]
WRITES = [
    "/c/{c}/show",
    "/c/{c}/update",
    "/c/{c}/delete",
    "/t/{t}/retry",
    "/t/{t}/pin",
    "/t/{t}/erase",
    "/t/{t}/fork",
]


def script_of(account):
    return {ACCOUNT_HEADER: str(account.public_id)}


def fork_fields(text="Again"):
    return {"fork_id": uuid.uuid4(), "request_id": uuid.uuid4(), "text": text}


def test_another_accounts_conversation_is_simply_not_found(client, other_account):
    theirs, _ = log.create_conversation(other_account, uuid.uuid4(), origin_surface="api", title="Secret")
    ids = {"c": theirs.public_id, "t": submit(theirs, "Secret").request_id}
    fields = {"attempt": 1, "title": "Mine", **fork_fields()}

    assert {client.get(path.format(**ids)).status_code for path in READS} == {404}
    assert {client.post(path.format(**ids), fields).status_code for path in WRITES} == {404}
    assert "Secret" not in client.get("/").text


def test_only_its_owner_is_told_how_an_upload_was_read(client, account, other_account):
    mine, theirs = uuid.uuid4(), uuid.uuid4()
    log.store_attachment(account, mine, [b"Tea"], name="mine.txt")
    log.store_attachment(other_account, theirs, [b"Secret"], name="theirs.txt")

    assert client.get(f"/desktop/attachments/{mine}").json()["name"] == "mine.txt"
    assert client.get(f"/desktop/attachments/{theirs}").status_code == 404


def test_a_visitor_is_sent_to_sign_in(client, conversation):
    client.logout()
    path = f"/c/{conversation.public_id}"
    assert client.get(path).url == f"/accounts/login/?next={path}"


def test_a_tab_drawn_for_someone_else_cannot_act_with_this_cookie(client, conversation, other_account):
    response = client.post(f"/c/{conversation.public_id}/delete", headers=script_of(other_account))
    assert (response.status_code, response.json()["error"]["code"]) == (401, "signed_out")


@pytest.mark.parametrize(
    "path",
    ["/c/{c}/changes", "/c/{c}/stretch?before=-1", "/desktop/sidebar?cursor=x", "/desktop/answers?turn=x"],
)
def test_bad_input_gets_a_clear_error(client, account, conversation, path):
    response = client.get(path.format(c=conversation.public_id), headers=script_of(account))
    assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid")


def test_a_repeated_edit_makes_one_fork_and_an_empty_one_none(client, account, conversation):
    [turn] = fill(conversation, [("Hi", "Hello")])
    path, fields = f"/t/{turn.request_id}/fork", fork_fields()

    assert client.post(path, fork_fields(" "), headers=script_of(account)).status_code == 400
    assert {client.post(path, fields)["HX-Redirect"] for _ in range(2)} == {f"/c/{fields['fork_id']}"}
    assert (account.conversations.count(), account.turns.count()) == (2, 2)
