"""Share to Pippa: what another app shares lands in a draft."""

import pytest
from playwright.sync_api import expect

from tests.pippa.go.phone import photo

pytestmark = pytest.mark.any_database

# The system opens the app with a form that the manifest describes.
SHARE = """async ({ fields, files }) => {
  const { share_target: target } = await (await fetch("/go/manifest.webmanifest")).json();
  window.share = () => {
    const { action, method, enctype, params } = target;
    const form = Object.assign(document.createElement("form"), { action, method, enctype });
    const add = (properties) => form.append(Object.assign(document.createElement("input"), properties));
    for (const [name, value] of Object.entries(fields)) add({ type: "hidden", name: params[name], value });
    const chosen = new DataTransfer();
    for (const { name, mimeType, bytes } of files) {
      chosen.items.add(new File([new Uint8Array(bytes)], name, { type: mimeType }));
    }
    add({ type: "file", name: params.files[0].name, multiple: true, files: chosen.files });
    document.body.appendChild(form).submit();
  };
}"""


def share(phone, *files, offline=False, **fields):
    files = [{**file, "buffer": None, "bytes": list(file["buffer"])} for file in files]
    phone.page.evaluate(SHARE, {"fields": fields, "files": files})
    if offline:
        phone.go_offline()
    with phone.page.expect_event("load"):
        phone.page.evaluate("share()")


def notes(count):
    return [
        {"name": f"메모 {number}.txt", "mimeType": "text/plain", "buffer": b"Milk"} for number in range(count)
    ]


def test_what_is_shared_joins_a_draft_once_offline_too(installed_phone, person):
    phone = installed_phone
    phone.box.fill("Already typed")
    phone.until(lambda: "Already typed" in str(phone.stored("drafts", "pippa-go")))
    link = "https://example.org/pears?a=1&b=2"

    share(phone, title="<b>Pears</b>", text=f"배 요리\nSee {link}", url=link)
    written = f"Already typed\n<b>Pears</b>\n배 요리\nSee {link}"
    expect(phone.box).to_have_value(written)
    expect(phone.page.locator("#tray")).to_be_hidden()

    share(phone, photo(), *notes(10), offline=True)
    expect(phone.page.get_by_role("alert")).to_contain_text("I left out 메모 9.txt")
    phone.page.reload()
    expect(phone.page.locator("#tray li")).to_have_count(10)
    expect(phone.box).to_have_value(written)
    assert phone.stored() == []

    phone.go_online()
    phone.ask(written)
    [turn] = person.turns(phone.conversation_id)
    assert [(file["name"], file["size"]) for file in turn["attachments"]] == [
        (file["name"], len(file["buffer"])) for file in (photo(), *notes(9))
    ]
    phone.until(lambda: phone.stored("drafts", "pippa-go") == [])


def test_a_share_that_no_service_worker_caught_is_said_to_be_lost(phone):
    share(phone, text="Pears")
    expect(phone.page.get_by_role("alert")).to_contain_text("Please share it again")
