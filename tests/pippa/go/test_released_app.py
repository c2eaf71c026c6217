"""A phone that installed Pippa Go 0.1.0 meets today's engine. Never remake the zip of that app."""

import mimetypes
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.pippa.go.network import SUBMIT, UPLOAD, Network, Relay
from tests.pippa.go.phone import photo

RELEASED = Path(__file__).with_name("app-0.1.0.zip")


class ReleasedRelay(Relay):
    """Serves the released app's files until the network's `files` are cleared."""

    def do_GET(self):
        name = urlsplit(self.path).path[1:]
        name += "index.html" if name.endswith("/") else ""
        if name not in self.server.files:
            self.relay()
            return
        self.send_response(200)
        self.send_header("Content-Type", f"{mimetypes.guess_type(name)[0]}; charset=utf-8")
        self.end_headers()
        self.wfile.write(self.server.files[name])


@pytest.fixture
def network(engine):
    with closing(Network(engine.port)) as relay, zipfile.ZipFile(RELEASED) as app:
        relay.RequestHandlerClass = ReleasedRelay
        relay.files = {name: app.read(name) for name in app.namelist()}
        yield relay


def test_the_released_app_updates_itself_with_its_unsent_messages_intact(installed_phone, network, person):
    phone = installed_phone
    phone.ask("Sent by the old app")
    gateways = [network.spoil(route, (502, "Bad gateway")) for route in (SUBMIT, UPLOAD)]
    phone.attach(photo())
    phone.send("Unsent, with a photo")
    phone.send("안녕, also unsent")
    phone.box.fill("Still typing")
    phone.until(lambda: "Still typing" in str(phone.stored("drafts", "pippa-go")))
    released_caches = phone.page.evaluate("caches.keys()")

    network.files.clear()
    phone.set_visible(True)
    phone.until(
        lambda: phone.page.evaluate("navigator.serviceWorker.ready.then((it) => Boolean(it.waiting))")
    )
    phone.leave_for_the_update()

    written = ["Sent by the old app", "Unsent, with a photo", "안녕, also unsent"]
    expect(phone.questions).to_have_text(written)
    expect(phone.box).to_have_value("Still typing")
    phone.until(lambda: not set(phone.page.evaluate("caches.keys()")) & set(released_caches))
    assert phone.engine_has() == written[:1]

    for gateway in gateways:
        gateway.release()
    phone.set_visible(True)
    phone.wait_for_answers()
    assert phone.engine_has() == written
    assert [file["size"] for file in person.turns(phone.conversation_id)[1]["attachments"]] == [
        len(photo()["buffer"])
    ]
    phone.go_to("#settings")
    expect(phone.sheet.get_by_role("switch", name="Notify me on this phone")).to_be_visible()
