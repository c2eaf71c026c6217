"""Every route in the URL table, and one of everything that a route can name."""

import io
import re
import uuid
import zipfile
from base64 import b64encode
from unittest.mock import patch

from django.urls import URLResolver, get_resolver

from conversations import log
from conversations.archive.models import Upload
from conversations.facts import suggestions
from conversations.models import Step
from conversations.streams.poller import poller
from outbox.push.models import Subscription
from pippa.accounts import devices
from tests.support.in_process import ask, client_for
from tests.support.person import new_id

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


def routes(patterns=None, prefix="/"):
    """Yield each as `/c/{conversation_id}`. Those written as regular expressions only catch what is left."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, route)
        elif "^" not in route and "(?P" not in route:
            yield PARAMETER.sub(r"{\1}", route)


def parameters(route):
    return re.findall(r"{(\w+)}", route)


def fetch(client, method, path, body=b"", content_type="application/json"):
    """Return the status, and the headers and body as text. A stream gives its first events."""
    streams = []
    with patch.object(poller, "open", streams.append):
        response = client.generic(method, path, body, content_type)
    if streams:
        content = repr(streams[0].follower.poll()).encode()
    else:
        content = b"".join(response) if response.streaming else response.content
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    return response.status_code, f"{response.headers} {content.decode(errors='replace')}"


def belongings(account, word):
    """Make one of everything, each holding `word`, and return their ids by the names that routes use."""
    api = client_for(account)

    def post(path, **body):
        response = api.post(f"/api/{path}", {"id": new_id(), **body})
        assert response.status_code == 201, response.text
        return response.json()["id"]

    account.instructions = word
    account.save()
    conversation = log.create_conversation(account, uuid.uuid4(), origin_surface="api", title=word)[0]
    file = log.store_attachment(account, uuid.uuid4(), [word.encode()], name=f"{word}.txt")[0]
    # Reading it would start a process.
    account.attachments.update(reading="document")
    turn = ask(conversation, f"Remember that I like {word}.", attachments=[file.public_id])
    picture = {"content_type": "image/png", "base64": b64encode(word.encode()).decode()}
    step = {"turn": turn, "attempt": 1, "round": 1, "tool": word, "arguments": "{}", "result": word}
    done = Step.objects.create(**step, position=1, status="done", pictures=[picture], picture_count=1)
    Step.objects.create(**step, position=2, status="awaiting_approval")
    account.turns.update(step_count=2)
    suggestions.paste(account, f"Collects {word}")
    device = devices.register(account, word, "go")[0]
    subscription = Subscription.objects.create(
        account=account,
        device=device,
        endpoint=f"https://{word}.invalid/",
        p256dh=b"",
        auth=b"",
        language="en",
        problem="gone",
    )
    ids = {
        "conversation_id": conversation.public_id,
        "request_id": turn.request_id,
        "step_id": done.public_id,
        "attachment_id": file.public_id,
        "project_id": post("projects", name=word, instructions=word, attachments=[file.public_id]),
        "fact_id": post("facts", text=f"Keeps {word}"),
        "reminder_id": post("reminders", text=word, cron="0 9 * * *", conversation_id=conversation.public_id),
        "suggestion_id": account.suggestions.get().public_id,
        "device_id": device.public_id,
        "subscription_id": subscription.public_id,
        "upload_id": Upload.objects.create(account=account, name=word, language="en").public_id,
    }
    return {name: str(value) for name, value in ids.items()}
