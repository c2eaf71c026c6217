"""axe-core finds nothing, however minor, on any page, dialog or sheet.

The desktop's are found in the URL table, and the phone's by their source files, so a new one fails here
until it is covered. The admin is Django's own.
"""

import re
from urllib.parse import urlsplit

import pytest
from django.urls import URLResolver, get_resolver
from playwright.sync_api import expect

from tests.pippa.go.conftest import network, new_phone  # noqa: F401
from tests.support.browser import axe_violations
from tests.support.environment import ROOT
from tests.support.person import new_id

pytestmark = pytest.mark.any_database

NOT_THE_DESKTOP = ("api/", "^api", "admin/", "go/", "accounts/")
PARTS_OF_PAGES = {
    "c/<id:conversation_id>/changes",
    "desktop/answers",
    "settings/devices/newcomer",
    "settings/tools/mcp/checked",
    "settings/uploads/<id:upload_id>/",
    "t/<id:request_id>/attempt",
    "t/<id:request_id>/steps/<id:step_id>",
}
"""The routes that send no page or dialog, and answer 404 to the samples."""
QUERIES = {"search/": "?q=ferry&speaker=person"}

SHEETS = {
    "options": ["Conversation options"],
    "reminder-form": ["Conversation options", "Set a reminder"],
    "models": ["Conversation options", "Model"],
    "turn": ["More"],
    "saw": ["More", "What Pippa saw"],
    "versions": ["More", "Ask it differently"],
    "erase": ["More", "Erase"],
    "attachment": ["ferry.txt"],
    "drawer": ["Conversations"],
    "files": ["Conversations", "Files"],
    "selection": ["Conversations", "Select conversations"],
    "projects": ["Conversations", "Projects", "Travel"],
    "project-files": ["Conversations", "Projects", "Travel", "Files"],
    "project-forms": ["Conversations", "Projects", "New project"],
    "reminders": ["Conversations", "Reminders"],
    "memory": ["Conversations", "Memory"],
    "memory-settings": ["Conversations", "Memory", "Memory settings"],
    "suggestions": ["Conversations", "Memory", "Review them"],
    "fact": ["Conversations", "Memory", "Add a fact"],
}
"""For each file that makes a sheet, the buttons that lead to it from a conversation."""
SHEETS_OF_TROUBLE = {"account", "damaged", "draft", "health", "remedies"}
"""These need something to have gone wrong, and tests/pippa/go/test_attention.py checks them."""

OPEN_DIALOGS = """() => [...document.querySelectorAll("dialog[id], [popover][id]")]
  .filter((each) => !each.querySelector("h2:empty")).map((each) => each.id)"""
TOGGLE = "(each) => each.popover ? each.togglePopover() : each.open ? each.close() : each.showModal()"


def routes(patterns, prefix=""):
    for each in patterns:
        route = f"{prefix}{each.pattern}"
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


@pytest.fixture(scope="module")
def samples(module_engine):
    """The ids of one of everything, by the names that routes give them, so that no page is empty."""
    owner = module_engine.owner

    def create(resource, **fields):
        return owner.call("POST", f"/api/{resource}", {"id": new_id(), **fields})["id"]

    project = create("projects", name="Travel", attachments=[owner.upload("fares.txt", b"Ten")])
    first = owner.new_conversation(title="Trip", project_id=project)
    owner.ask(first, "Which bus?")
    conversation = owner.new_conversation(version_of={"conversation_id": first, "before_seq": 1})
    attachment = owner.upload("ferry.txt", b"Noon")
    owner.call("POST", "/api/suggestions", {"text": "Likes ferries"})
    connection = {"name": "second", "provider": "openai", "url": f"{module_engine.model.url}/v1", "key": ""}
    return {
        "name": owner.call("POST", "/api/connections", connection)["name"],
        "project_id": project,
        "conversation_id": conversation,
        "attachment_id": attachment,
        "request_id": owner.ask(conversation, "Which ferry?", attachments=[attachment])["request_id"],
        "fact_id": create("facts", text="Lives in Busan"),
        "reminder_id": create("reminders", conversation_id=conversation, text="Tea", cron="0 8 1 1 *"),
    }


def test_every_page_and_dialog_of_the_desktop(open_page, engine, samples):
    page = open_page(engine.owner, "/healthz", reduced_motion="reduce")
    pages, dialogs = [], []
    for route in routes(get_resolver().url_patterns):
        if route.startswith(NOT_THE_DESKTOP) or route in PARTS_OF_PAGES:
            continue
        path = re.sub(r"<\w+:(\w+)>", lambda name: samples.get(name[1], new_id()), f"/{route}")
        response = page.request.get(path + QUERIES.get(route, ""), max_redirects=0)
        assert response.status != 404, f"Add a sample for {route}, or name it in PARTS_OF_PAGES."
        assert response.status < 500, route
        opening = response.body().lstrip().lower()
        if response.ok and opening.startswith((b"<!doctype", b"<dialog")):
            (dialogs if opening.startswith(b"<dialog") else pages).append(response.url)
    assert {"/", "/files/", "/settings/"} <= {urlsplit(url).path for url in pages}

    found, checked = {}, set()
    for url in [*pages, "/nowhere"]:
        page.goto(url)
        found[url] = axe_violations(page, {"exclude": "#sidebar"} if found else "html")
        for name in sorted(set(page.evaluate(OPEN_DIALOGS)) - checked):
            checked.add(name)
            page.locator(f"#{name}").evaluate(TOGGLE)
            found[f"{url}#{name}"] = axe_violations(page, f"#{name}")
            page.locator(f"#{name}").evaluate(TOGGLE)

    page.goto(f"/c/{samples['conversation_id']}")
    for url in dialogs:
        page.evaluate("(url) => htmx.ajax('GET', url, {target: '#offer', swap: 'innerHTML'})", url)
        expect(page.get_by_role("dialog")).to_be_visible()
        found[url] = axe_violations(page, "#offer")
    page.get_by_role("dialog").press("Escape")
    page.get_by_role("button", name="What Pippa saw").click()
    expect(page.locator("#saw-body")).not_to_be_empty()
    found["saw"] = axe_violations(page, "#saw")

    page.goto("/settings/household/")
    page.get_by_role("button", name="Make an invitation link").click()
    invitation = page.get_by_label("Invitation link").input_value()
    page.goto("/healthz")
    page.context.clear_cookies()
    for url in ("/accounts/login/", invitation, "/accounts/join/spent/"):
        page.goto(url)
        found[url] = axe_violations(page)
    assert_nothing(found)

    page.evaluate("document.querySelector('h1').after(document.createElement('h4'))")
    assert any(each.startswith("heading-order") for each in axe_violations(page)), "A minor fault is found."


def test_every_screen_and_sheet_of_the_phone(new_phone, engine, samples):  # noqa: F811
    phone = new_phone().open()
    expect(phone.page.get_by_label("Pairing code")).to_be_visible()
    found = {"pairing": axe_violations(phone.page)}
    phone.kill()
    page = phone.pair(engine.owner).page
    found["greeting"] = axe_violations(page)
    phone.go_to(f"#c={samples['conversation_id']}")
    phone.wait_for_answers()
    found["conversation"] = axe_violations(page)
    for name, buttons in SHEETS.items():
        for button in buttons:
            before = page.locator("dialog").evaluate_all("(all) => all.at(-1)?.ariaLabel ?? ''")
            page.get_by_role("button", name=re.compile(f"^{button}")).last.tap()
            expect(phone.sheet).not_to_have_attribute("aria-label", before)
        found[name] = axe_violations(page, "dialog:last-of-type")
        page.locator("dialog").evaluate_all("(all) => all.forEach((each) => each.close())")
        expect(page.locator("dialog")).to_have_count(0)
    phone.go_to("#settings")
    expect(phone.sheet).to_contain_text("The outbox is healthy.")
    found["settings"] = axe_violations(page, "dialog")
    assert_nothing(found)


def test_no_sheet_is_left_out():
    sources = {file.stem: file.read_text() for file in (ROOT / "static/go/sheets").glob("*.js")}
    makers = {name for name, source in sources.items() if re.search(r"new Sheet\(|\b(ask|menu)\(", source)}
    assert makers == {*SHEETS, *SHEETS_OF_TROUBLE, "settings", "sheet"}


def assert_nothing(found):
    report = [f"{place}: {violation}" for place, violations in found.items() for violation in violations]
    assert not report, "\n\n".join(report)
