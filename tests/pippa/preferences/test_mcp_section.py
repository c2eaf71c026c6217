"""The owner adds MCP servers and chooses how they are used, and no page gives their secrets back."""

import pytest
from django.urls import reverse

from conversations.models import Job
from conversations.tools.mcp import listings, policies, servers
from conversations.tools.mcp.models import AddedServer, ListedTool, Listing, Policy
from conversations.tools.mcp.problems import Problem, Unreachable
from pippa.accounts.models import Account
from tests.support.in_process import signed_in
from tests.support.mcp_server import write_config

pytestmark = pytest.mark.any_database

PAGE = "/settings/tools/"
SECRET = "s3cret-token"
NOTES = {
    "name": "notes",
    "url": f"https://me:{SECRET}@notes.test/{SECRET}?key={SECRET}",
    "headers": f"Authorization: Bearer {SECRET}\r\n\r\nX-Team: a:b",
}


@pytest.fixture
def owner(db):
    return signed_in(Account.objects.create_superuser("owner"))


@pytest.fixture
def server(owner):
    owner.post(reverse("settings-mcp-add"), NOTES)
    [server] = servers.configured()
    listings.record_tools(server, [tool("send"), tool("read", read_only=True)])
    return server


def tool(name, read_only=False, version=1):
    return ListedTool(f"notes__{name}", name, f"<b>{name}</b>", {}, read_only, f"{name}{version}")


def shown(owner):
    """What the page's form for the server would send if nothing were changed."""
    [form] = owner.get(PAGE).context["mcp"]["forms"]
    return {"server": "notes"} | {field.name: field.value() for field in form if field.value() is not False}


def choose(owner, fields):
    return owner.post(reverse("settings-mcp-choose"), fields, follow=True).text


def test_an_added_server_is_stored_whole_and_its_secrets_are_on_no_page(owner, server, settings, tmp_path):
    assert (server.url, server.headers) == (
        NOTES["url"],
        {"Authorization": f"Bearer {SECRET}", "X-Team": "a:b"},
    )
    choose(owner, shown(owner))
    local = {"command": "/opt/run-files", "args": [SECRET], "env": {"KEY": SECRET}}
    settings.PIPPA_MCP_CONFIG = write_config(tmp_path / "mcp.json", files=local)
    page = owner.get(PAGE).text
    assert all(words in page for words in ("notes.test", "run-files", "&lt;b&gt;send&lt;/b&gt;"))
    for model in (AddedServer, Policy):
        admin = f"/admin/mcp/{model._meta.model_name}/"
        for address in (admin, f"{admin}{model.objects.get().pk}/change/"):
            text = owner.get(address).text
            assert "notes" in text
            page += text
    assert SECRET not in page
    assert owner.get("/admin/mcp/addedserver/?headers__icontains=s3").status_code == 400


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"name": "notes"}, "already has this name"),
        ({"name": "my notes"}, "Begin the name with a letter"),
        ({"url": f"python server.py {SECRET}"}, "must begin with http"),
        ({"headers": SECRET}, "Name: value"),
        ({"headers": f"Key: {SECRET}한"}, "Name: value"),
    ],
)
@pytest.mark.parametrize("headers", [{}, {"HX-Request": "true"}])
def test_a_server_that_cannot_be_added_is_explained(owner, server, change, words, headers):
    fields = NOTES | {"name": "second"} | change
    text = owner.post(reverse("settings-mcp-add"), fields, headers=headers, follow=True).text
    assert (words in text, SECRET in text, AddedServer.objects.count()) == (True, False, 1)


def test_saving_the_page_as_it_stands_allows_nothing(owner, server):
    choose(owner, shown(owner))
    choices = policies.choices(server)
    assert {choices.consent(listed) for listed in Listing.objects.get().tools} == {"ask"}
    assert (choices.trusted, choices.member_ids) == (False, set())


def test_the_owners_choices_are_saved_and_shown(owner, server, account):
    choose(owner, shown(owner) | {"trusted": "on", "members": [account.pk], "notes__send": "never"})
    choices = policies.choices(server)
    assert [choices.consent(listed) for listed in Listing.objects.get().tools] == ["never", "always"]
    assert choices.admit(account)
    assert {"trusted": True, "members": [account.pk], "notes__send": "never"}.items() <= shown(owner).items()


def test_a_choice_made_on_an_old_page_is_not_given_to_a_changed_tool(owner, server):
    fields = shown(owner) | {"notes__send": "always"}
    listings.record_tools(server, [tool("send", version=2), tool("read", read_only=True)])
    assert "changed while this page was open" in choose(owner, fields)
    assert not Policy.objects.exists()


def test_the_page_says_when_a_choice_has_lapsed(owner, server):
    choose(owner, shown(owner) | {"notes__send": "always"})
    listings.record_tools(server, [tool("send", version=2)])
    assert "that you always allowed has changed" in owner.get(PAGE).text
    assert shown(owner)["notes__send"] == "ask"
    AddedServer.objects.update(url="https://another.test/")
    assert "settings have changed" in owner.get(PAGE).text


def test_the_page_shows_a_check_and_then_its_outcome(owner, server):
    assert "Checking…" in owner.post(reverse("settings-mcp-check"), {"server": "notes"}, follow=True).text
    assert owner.get(reverse("settings-mcp-checked"), {"server": "notes"}).status_code == 204
    listings.record_failure(server, Unreachable(Problem.UNAUTHORISED, "HTTP 401"))
    card = owner.get(reverse("settings-mcp-checked"), {"server": "notes"}).text
    assert all(words in card for words in ("Not working", "Check its headers", "HTTP 401"))


def test_the_page_says_what_is_wrong_with_the_file(owner, server, settings, tmp_path):
    settings.PIPPA_MCP_CONFIG = str(tmp_path / "missing.json")
    assert all(words in owner.get(PAGE).text for words in ("missing.json cannot be read", "notes.test"))


def test_removing_a_server_deletes_its_keys_tools_and_choices(owner, server):
    choose(owner, shown(owner))
    owner.post(reverse("settings-mcp-remove"), {"server": "notes"})
    assert not any(model.objects.exists() for model in (AddedServer, Listing, Policy))
    assert Job.objects.filter(kind="scrub").exists()


def test_a_member_can_see_and_change_nothing(server, account):
    member = signed_in(account)
    for action in ("add", "choose", "check", "remove"):
        assert member.post(reverse(f"settings-mcp-{action}"), {"server": "notes"}).status_code == 403
    assert member.get(reverse("settings-mcp-checked"), {"server": "notes"}).status_code == 403
