"""Takes the README's pictures, of a real engine with a scripted model: `python -m tests.project.pictures`."""

import io
import tempfile
from contextlib import closing
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from PIL import Image, ImageDraw
from playwright.sync_api import expect, sync_playwright

from tests.pippa.go.network import Network
from tests.pippa.go.phone import SCREEN, Phone
from tests.support.browser import launch, sign_in
from tests.support.engine import Engine
from tests.support.environment import ROOT
from tests.support.model_server import ModelServer, Use
from tests.support.person import new_id

IMAGES = ROOT / "docs" / "images"
MODEL = "home-model"
ZONE = "Asia/Seoul"
EARLIER = [
    ("Why is my sourdough flat?", "desktop", "Why is my sourdough flat?"),
    ("이사 준비 목록", "phone", "이사 전에 뭘 챙겨야 할까?"),
    ("Reviewing the backup script", "cli", "Is this script safe to run twice?"),
    ("Lunches for Mina", "desktop", "Remember that Mina is allergic to peanuts."),
    ("엄마 생신 선물", "phone", "엄마 생신에 뭘 드리면 좋을까?"),
    ("Learning the cello at forty", "desktop", "Is forty too late for the cello?"),
]
PLAN = """Go to **Udo**, the little island off the east coast.

| When | What |
|---|---|
| 9:00 | Ferry from Seongsan |
| 10:00 | Cycle the coast road |

Udo is famous for its peanut ice cream, but **Mina is allergic**. Get her the tangerine one."""


def converse(model, person):
    """Return the conversation to show."""
    person.call("PATCH", "/api/account", {"time_zone": ZONE})
    for name in ("The flat", "Garden"):
        person.call("POST", "/api/projects", {"id": new_id(), "name": name})
    for title, surface, question in EARLIER:
        turn = person.ask(person.new_conversation(title=title, origin_surface=surface), question)
        person.http.post(f"/api/turns/{turn['request_id']}/seen").raise_for_status()
    trip = person.new_conversation(title="A weekend on Jeju", origin_surface="phone")
    model.queue(Use("search_memory", {"query": "Mina"}), PLAN)
    person.ask(trip, "What should Mina and I do on Jeju on Saturday?")
    today = datetime.now(ZoneInfo(ZONE)).date()
    saturday = today + timedelta(days=(4 - today.weekday()) % 7 + 1)
    reminder = {"text": "배 타러 갈 시간이에요", "at": f"{saturday}T08:00"}
    model.queue(Use("set_reminder", reminder), "네, 토요일 아침 8시에 알려 드릴게요.")
    person.ask(trip, "그날 아침 8시에 알려줘")
    return trip


def take_desktop(browser, person, trip):
    screen = {"viewport": {"width": 1180, "height": 760}, "device_scale_factor": 1.5}
    with browser.new_context(base_url=person.url, timezone_id=ZONE, **screen) as context:
        sign_in(context, person)
        page = context.new_page()
        page.goto(f"/c/{trip}")
        expect(page.get_by_text("Get her the tangerine one.")).to_be_visible()
        page.screenshot(path=IMAGES / "desktop.png", animations="disabled")


def take_phone(browser, network, person, trip):
    with browser.new_context(
        base_url=network.url, timezone_id=ZONE, device_scale_factor=2, **SCREEN
    ) as context:
        phone = Phone(context, network, person).pair()
        phone.wait_until_installed()
        phone.go_to(f"c={trip}")
        expect(phone.log.get_by_role("button", name="Undo")).to_be_visible()
        phone.go_offline()
        phone.send("Taking off now. And if it rains?")
        expect(phone.waiting).to_contain_text("holding")
        phone.box.blur()
        framed(Image.open(io.BytesIO(phone.page.screenshot()))).save(IMAGES / "phone.png", optimize=True)


def framed(screen, border=14, radius=84):
    size = (screen.width + 2 * border, screen.height + 2 * border)
    picture, corners = Image.new("RGBA", size), Image.new("L", screen.size)
    ImageDraw.Draw(picture).rounded_rectangle((0, 0, *size), radius + border, "#2b322e")
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, *screen.size), radius, 255)
    picture.paste(screen, (border, border), corners)
    return picture


def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer() as model,
        closing(Engine(scratch, model, PIPPA_MODEL=f"openai:{MODEL}")) as engine,
        closing(Network(engine.port)) as network,
        sync_playwright() as playwright,
    ):
        model.models = [MODEL]
        person, browser = engine.populate().start().owner, launch(playwright)
        trip = converse(model, person)
        take_desktop(browser, person, trip)
        take_phone(browser, network, person, trip)


if __name__ == "__main__":
    main()
