"""What a sample holds besides plain conversations, and how it looks through the API."""

import json

from tests.support.environment import ROOT
from tests.support.installation import ROWS, conversations_of
from tests.support.model_server import Use
from tests.support.person import new_id
from tests.support.waiting import until

FAR_AHEAD = "2100-01-01T08:00:00"


def add_belongings(engine, owner):
    """The engine needs a speech model, and a window that is large enough for tools."""
    connection = {"name": "home", "provider": "openai", "url": f"{engine.model.url}/v1", "key": "not-a-key"}
    owner.call("POST", "/api/connections", {**connection, "private": True})
    project = {"id": new_id(), "name": "Garden", "instructions": "Use metric units.", "kept_apart": True}
    owner.call("POST", "/api/projects", {**project, "attachments": [owner.upload("beds.txt", b"Four beds.")]})
    owner.call("POST", "/api/facts", {"id": new_id(), "text": "고양이 이름은 보리예요."})

    pears = owner.new_conversation(title="Pears")
    owner.ask(pears, "Remember that I grow pears.")
    engine.model.queue(Use("search_memory", {"query": "pears"}), "You grow pears.")
    owner.ask(pears, "What do I grow?")
    engine.model.transcribe = lambda sound: "Plant two more in March."
    sound, note = (ROOT / "tests/support/microphone.wav").read_bytes(), new_id()
    owner.http.put(f"/api/attachments/{note}?name=note.wav&voice_note=true", content=sound).raise_for_status()
    owner.ask(pears, "", attachments=[note])
    owner.ask(owner.new_conversation(version_of={"conversation_id": pears, "before_seq": 3}), "In April.")
    reminder = {"id": new_id(), "conversation_id": pears, "text": "Water them", "time_zone": "Asia/Seoul"}
    owner.call("POST", "/api/reminders", {**reminder, "cron": "0 8 * * 1", "starts_at": FAR_AHEAD})
    until(lambda: not json.loads(engine.shell(ROWS))["conversations.Job"], 120, "the background work")


def belongings_of(owner):
    found = {
        kind: owner.call("GET", f"/api/{kind}")["results"] for kind in ("projects", "facts", "reminders")
    }
    connections = owner.call("GET", "/api/connections")["results"]
    added = [each for each in connections if each["name"] != "default"]
    return {**found, "connections": added, "conversations": conversations_of(owner)}
