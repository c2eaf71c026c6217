"""In a browser, the owner adds an MCP server, sees it connect, chooses how it is used, and removes it."""

from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.mcp_server import McpServer

# The shared engine's owner must not be left with a server if this fails.
ENGINE_SETTINGS = {}


def test_the_owner_adds_a_server_and_allows_a_tool(engine, open_page, tmp_path):
    notes = McpServer(tmp_path)
    notes.set(required_headers={"Authorization": "Bearer s3cret-token"})
    page = open_page(engine.owner, "/settings/tools/")
    section = page.get_by_role("region", name="MCP servers")
    with notes.over_http() as url:
        section.get_by_text("Add a server").click()
        section.get_by_label("Name").fill("my notes")
        section.get_by_label("Address").fill(url)
        section.get_by_label("Headers").fill("Authorization: Bearer s3cret-token")
        section.get_by_role("button", name="Add server").click()
        expect(section).to_contain_text("Begin the name with a letter")
        section.get_by_label("Name").fill("notes")
        section.get_by_role("button", name="Add server").click()
        card = section.get_by_role("region", name="notes")
        expect(card).to_contain_text("Connected")

    card.get_by_text("2 tools").click()
    card.get_by_label("send_note").select_option("Always allow")
    assert_accessible(page)
    card.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(card.get_by_label("send_note")).to_have_value("always")

    card.get_by_role("button", name="Check again").click()
    expect(card).to_contain_text("Pippa could not connect to it.")
    assert "s3cret-token" not in page.content() + engine.output
    card.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(card).to_have_count(0)
