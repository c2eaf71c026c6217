import uuid

import pytest

from conversations import log, reading
from conversations.log.attachments import record_reading
from tests.conversations.facts.conftest import memory  # noqa: F401
from tests.conversations.tools.own.conftest import own  # noqa: F401
from tests.support.in_process import client_for, fill
from tests.support.memory import preview
from tests.support.person import new_id

PROSE = "The committee went over the yearly accounts and found them in order.\n"
DETAIL = "The spare key to the boathouse hangs behind the barometer."


def report(pages=60, detail_on=41):
    return "\n\n".join(
        f"[Page {number}]\nChapter mark{number}x.\n{DETAIL if number == detail_on else ''}\n{PROSE * 24}"
        for number in range(1, pages + 1)
    )


class Desk:
    """One account's projects, through the API."""

    def __init__(self, account):
        self.account, self.api = account, client_for(account)

    def call(self, method, path, body=None):
        response = getattr(self.api, method)(f"/api/{path}", body, format="json")
        assert response.status_code < 300, response.content
        return response.json() if response.content else None

    def file(self, name, text):
        """Upload a file that has been read already, which spares the reader's process."""
        attachment, _ = log.store_attachment(self.account, uuid.uuid4(), [text.encode()], name=name)
        record_reading(attachment, "document", text=text)
        return str(attachment.public_id)

    def project(self, name="Boathouse", files=(), **fields):
        attachments = [self.file(*each) for each in dict(files).items()]
        return self.call(
            "post", "projects", {"id": new_id(), "name": name, "attachments": attachments, **fields}
        )["id"]

    def change(self, project, **fields):
        return self.call("patch", f"projects/{project}", fields)

    def start(self, project=None, *said, **fields):
        made = self.call("post", "conversations", {"id": new_id(), "project_id": project, **fields})
        conversation = reading.conversation(self.account, made["id"])
        fill(conversation, [(text, "I see.") for text in said])
        return conversation

    def shown(self, conversation, *names):
        found = self.call("get", f"conversations/{conversation.public_id}")
        return tuple(found[name] for name in names)

    def move(self, project, *conversations):
        ids = [str(each.public_id) for each in conversations]
        self.call("post", "conversations/move", {"conversation_ids": ids, "project_id": project})

    def prompt(self, conversation, question="Hello"):
        conversation = reading.conversation(self.account, conversation.public_id)
        return "\n".join(message.text for message in preview(conversation, question).messages)


@pytest.fixture
def desk(account, scripted):
    return Desk(account)
