"""An installation that has been lived in, and two ways to look at one: through the API, and row by row."""

import hashlib
import io
import json

from PIL import Image

from tests.support.model_server import Failure, Script, Think
from tests.support.person import new_id
from tests.support.waiting import until

ROWS = """
import json
from django.apps import apps

print(json.dumps({
    model._meta.label: list(model._base_manager.order_by("pk").values())
    for model in apps.get_models(include_auto_created=True)
    if model._meta.app_label != "recall" and model.__name__ != "WorkerBeat"
}, default=str))
"""


def use_every_feature(engine, person):
    """Leaves one of everything that a person can leave. The engine's window should be small."""
    trip = person.new_conversation(title="제주도 trip 😀")
    picture = io.BytesIO()
    Image.new("RGB", (16, 8), "teal").save(picture, "PNG")
    enclosed = [
        person.upload("ferry.txt", b"It leaves at 07:40."),
        person.upload("sea.png", picture.getvalue()),
    ]
    first = person.ask(
        trip, "제주도에서 카드결제를 했다. My passport is in the zither case.", attachments=enclosed
    )
    person.call("PATCH", f"/api/turns/{first['request_id']}", {"pinned": True})
    person.http.delete(f"/api/turns/{person.ask(trip, 'Forget this.')['request_id']}").raise_for_status()
    engine.model.queue(Failure(401))
    person.ask(trip, "  This one fails.\n\t'%s' \\ ")
    retried = person.ask(trip, "Say it twice.")["request_id"]
    engine.model.queue(Script([Think("Once more."), "A **second** attempt."]))
    person.call("POST", f"/api/turns/{retried}/retry", {"attempt": 1})
    person.finished(retried)
    person.new_conversation(fork_of={"conversation_id": trip, "before_seq": 2})
    person.call("PATCH", f"/api/conversations/{trip}", {"starred": True})

    project = {"id": new_id(), "name": "Notes", "attachments": [person.upload("plan.txt", b"A plan.")]}
    diary = person.new_conversation(
        title="Diary", project_id=person.call("POST", "/api/projects", project)["id"]
    )
    for day in range(6):
        person.ask(diary, f"Day {day}. " + "We walked along the shore and counted the boats. " * 30)
    deleted = person.new_conversation()
    person.ask(deleted, "Never mind.", attachments=[person.upload("mistake.txt", b"Wrong file.")])
    person.http.delete(f"/api/conversations/{deleted}").raise_for_status()

    counts = {"queued": 1, "syncing": 0, "synced": 0, "failedNeedsAttention": 0}
    report = {"sealed": True, "seal_id": new_id(), "seal_reason": "cut short", "oldest_unsent_at": None}
    person.call("PUT", "/api/devices/self/outbox", {**report, "counts": counts})
    log_in(person)
    until(lambda: not json.loads(engine.shell(ROWS))["conversations.Job"], 60, "the background work")
    return deleted


def log_in(person):
    person.http.get("/accounts/login/")
    form = {"username": person.username, "password": person.password}
    person.http.post(
        "/accounts/login/", data={**form, "csrfmiddlewaretoken": person.http.cookies["csrftoken"]}
    )


def conversations_of(person):
    """Every conversation with its turns, and the hash of the bytes that each attachment downloads as."""
    conversations = person.call("GET", "/api/conversations?limit=200")["results"]
    for conversation in conversations:
        conversation["turns"] = person.turns(conversation["id"])
        for attachment in (each for turn in conversation["turns"] for each in turn["attachments"]):
            download = person.http.get(f"/api/attachments/{attachment['id']}").raise_for_status()
            attachment["downloaded"] = hashlib.sha256(download.content).hexdigest()
    return conversations


def rows_of(engine):
    """Every app's tables, less the search index and the workers' heartbeats."""
    return json.loads(engine.shell(ROWS))


def files_of(engine):
    return {path.name: path.read_bytes() for path in (engine.data_dir / "files").glob("*")}
