"""Settings → Connections, the table of tokens, and the desktop's picker."""

import re

import pytest

from conversations import providers
from conversations.llm import usage
from conversations.models import Connection
from pippa.preferences import connections
from tests.support.connections import HOME, start
from tests.support.in_process import ask, signed_in

pytestmark = pytest.mark.any_database

PAGE = "/settings/connections/"
KEY = "sk-never-shown"


@pytest.fixture
def client(owner, scripted):
    return signed_in(owner)


@pytest.fixture
def fields(second_server):
    second_server.key = KEY
    return {"name": "집 pc", "provider": "other", "url": f"{second_server.url}/v1", "key": KEY}


def is_saved(response):
    return response.headers.get("HX-Redirect") == PAGE


def selected(page):
    return re.findall(r'<option value="([^"]*)" selected', page.text)


def test_one_is_tested_added_changed_and_removed_and_its_key_is_never_shown(client, fields):
    tested = client.post(f"{PAGE}add", {**fields, "test": ""})
    assert "lists 1 model" in tested.text
    assert not Connection.objects.exists()
    assert is_saved(client.post(f"{PAGE}add", {**fields, "private": "on"}))

    own = f"{PAGE}집 pc/"
    assert is_saved(client.post(own, {**fields, "key": "", "members": "chosen", "member_models": ["test"]}))
    stored = Connection.objects.get()
    assert (stored.key, stored.private, stored.member_models) == (KEY, False, ["test"])
    pages = [tested, *map(client.get, [PAGE, own, f"{PAGE}jobs", "/settings/model/", "/desktop/models"])]
    assert [(page.status_code, KEY in page.text) for page in pages] == [(200, False)] * 6

    assert is_saved(client.post(f"{own}remove"))
    assert client.get(own).status_code == 404


def test_one_that_fails_its_test_is_saved_only_on_request(client, fields):
    wrong = {**fields, "key": "wrong"}
    assert "refused the key" in client.post(f"{PAGE}add", wrong).text
    assert not Connection.objects.exists()
    assert is_saved(client.post(f"{PAGE}add", {**wrong, "untested": ""}))


def test_a_saved_key_is_not_sent_to_a_new_address_even_to_test_it(client, fields, scripted):
    client.post(f"{PAGE}add", fields)
    scripted.key = KEY
    moved = {**fields, "url": f"{scripted.url}/v1", "key": "", "members": "all", "test": ""}
    assert "refused the key" in client.post(f"{PAGE}집 pc/", moved).text


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"name": "a/b"}, "A name has"),
        ({"name": "Default"}, "has that name"),
        ({"name": "taken"}, "has that name"),
        ({"url": ""}, "address"),
        ({"url": "localhost:8080"}, "must look like"),
        ({"provider": "local"}, "Provider: "),
    ],
)
def test_what_is_wrong_is_said_and_nothing_is_stored(client, fields, wrong, said):
    connections.add("taken", "other", fields["url"])
    assert said in client.post(f"{PAGE}add", fields | wrong).text
    assert [(each.name, each.key) for each in Connection.objects.all()] == [("taken", "")]


def test_the_default_connection_can_be_marked_private(client):
    assert 'name="url"' not in client.get(f"{PAGE}default/").text
    assert is_saved(client.post(f"{PAGE}default/", {"private": "on", "members": "all"}))
    assert 'data-starts="model=openai%3Atest"' in client.get("/").text


def test_each_job_gets_a_model_from_any_connection(client, home, settings):
    settings.PIPPA_SUMMARY_MODEL = settings.PIPPA_EMBEDDINGS = ""
    assert selected(client.get(f"{PAGE}jobs")) == ["openai:test", "", ""]
    chosen = {"answers": "openai:test", "summaries": HOME, "embeddings": "home/openai:"}
    assert "Give the model" in client.post(f"{PAGE}jobs", chosen).text
    assert is_saved(client.post(f"{PAGE}jobs", {**chosen, "embeddings_name": "vectors"}))

    assert selected(client.get(f"{PAGE}jobs")) == ["openai:test", HOME, "home/openai:vectors"]
    assert client.get("/settings/model/").text.count("It is on another connection") == 2


def test_a_job_that_a_variable_names_is_left_alone_and_a_failing_model_is_not_chosen(client, home):
    before = connections.choices()
    home.key = "another"
    assert "refused the key" in client.post(f"{PAGE}jobs", {"answers": HOME}).text
    home.key = None
    assert is_saved(client.post(f"{PAGE}jobs", {"answers": HOME}))

    assert {job for job, model in connections.choices().items() if model != before[job]} == {"answers"}
    assert f"answers with <code>{HOME}</code>" in client.get("/settings/model/").text


def test_a_member_reaches_none_of_it_and_sees_only_their_own_tokens(client, owner, account, home):
    member = signed_in(account)
    for place in ("", "add", "jobs", "home/"):
        assert member.get(PAGE + place).status_code == 403
    for place in ("add", "jobs", "home/", "home/remove"):
        assert member.post(PAGE + place).status_code == 403

    usage.record(owner.pk, providers.Address.named("openai:large"), prompt=12_345)
    ask(start(account, HOME), "Hello")
    own, everyone = member.get(f"{PAGE}usage").text, client.get(f"{PAGE}usage").text
    assert (HOME in own, "12,345" in own) == (True, False)
    assert all(each in everyone for each in (HOME, "12,345", "member", "owner"))


def test_a_members_picker_has_only_the_models_that_they_may_use(account, home):
    home.models = ["test", "costly"]
    connections.change("home", member_models=["test"])
    picker = signed_in(account).get("/desktop/models?temporary=true").text
    assert re.findall(r'href="(/\?[^"]*)"', picker) == [
        "/?temporary=True",
        "/?temporary=True&amp;model=home%2Fopenai%3Atest",
    ]


def test_a_models_name_loses_only_its_connection_and_provider():
    models = ["qwen3:8b", "ollama:qwen3:8b", "home/openai:vendor/gpt", "vendor/model:free", ""]
    assert list(map(providers.model_name, models)) == [
        "qwen3:8b",
        "qwen3:8b",
        "vendor/gpt",
        "vendor/model:free",
        "",
    ]
