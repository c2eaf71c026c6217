import re
import zipfile

from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.exports import chatgpt, id_of, picture, said, zipped


def import_file(page, name, content):
    page.get_by_label("Export file").set_input_files({"name": name, "mimeType": "", "buffer": content})
    page.get_by_role("button", name="Import", exact=True).click()
    return page.get_by_role("region", name=name)


def test_a_chatgpt_zip_moves_in_and_everything_moves_out_without_a_terminal(open_page, person):
    pointer = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-A1"}
    question = said("user", pointer, "제주도에서 찍었어", content_type="multimodal_text")
    chats = [chatgpt("제주 여행", question, "멋지다!"), chatgpt("<b>Broken</b>", mapping=7)]
    page = open_page(person, "/settings/import/")

    card = import_file(page, "chatgpt.zip", zipped({"conversations.json": chats, "file-A1.dat": picture()}))

    expect(card).to_contain_text("1 new conversation · 1 turn · 1 file")
    expect(card.get_by_role("listitem")).to_contain_text("<b>Broken</b>")
    assert_accessible(page)
    page.get_by_role("link", name=re.compile("제주 여행")).click()
    expect(page.get_by_role("log")).to_contain_text("멋지다!")
    assert "제주도에서 찍었어" in page.request.get(f"/c/{id_of('제주 여행')}/export.md").text()

    page.goto("/settings/export/")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the zip").click()
    with zipfile.ZipFile(download.value.path()) as saved:
        log, photo = saved.namelist()
        assert ("멋지다!" in saved.read(log).decode(), saved.read(photo)) == (True, picture())


def test_a_file_that_is_no_export_says_why_until_it_is_dismissed(open_page, person):
    page = open_page(person, "/settings/import/")

    card = import_file(page, "holiday.png", picture())

    expect(card).to_contain_text("holiday.png is not an export")
    card.get_by_role("button", name="Dismiss").click()
    expect(card).to_be_hidden()
    page.reload()
    expect(card).to_be_hidden()


def test_imported_and_pasted_memories_are_reviewed_and_then_name_their_source(open_page, person):
    context = {"content_type": "user_editable_context", "user_profile": "Vegan\n<b>Spy</b>"}
    chat = chatgpt(
        "Chat", said("user", content=context | {"user_instructions": "Be brief."}), said("user", "q")
    )
    page = open_page(person, "/settings/import/")

    card = import_file(page, "chatgpt.zip", zipped({"conversations.json": [chat]}))
    card.get_by_role("link", name="Review them").click()
    page.get_by_label("Memories, one to a line").fill("- Keeps bees\n- vegan")
    page.get_by_role("button", name="Review them").click()
    expect(page.get_by_text("1 memory is ready to review. 1 has been offered before.")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Add to my instructions").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.get_by_label("<b>Spy</b>").uncheck()
    page.get_by_role("button", name="Keep the ticked ones").click()
    page.get_by_role("link", name="See what Pippa knows").click()

    expect(page.locator(".fact")).to_have_text(
        [re.compile("Keeps bees.*From a pasted list", re.S), re.compile("Vegan.*Imported from ChatGPT", re.S)]
    )
    assert person.call("GET", "/api/account")["instructions"] == "Be brief."
