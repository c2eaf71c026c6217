"""Several connections at once: their API, their keys, their models, and who may use them."""

import json
import logging
import socket
import uuid

import pytest

from conversations.archive import export
from conversations.llm import budget, model_lists, selection
from conversations.llm.config import effective_config
from conversations.models import Connection, Job
from conversations.providers import Address
from conversations.recall.models import Vector
from pippa.operations.doctor import Level
from pippa.operations.doctor import connections as doctor
from pippa.preferences import connections
from tests.support.connections import HOME, finish_jobs, received, start
from tests.support.in_process import ask, signed_in
from tests.support.model_server import ModelServer

KEY = "sk-second-4711"
SECOND = "second/openai:test"


@pytest.fixture
def described(second_server):
    return {"name": "second", "provider": "openai", "url": f"{second_server.url}/v1", "key": KEY}


@pytest.fixture
def second(db, scripted, second_server, described):
    connections.add(**described)
    return second_server


@pytest.fixture
def silent_url():
    """A port that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def closed_url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


def post(api, path, **body):
    return api.post(f"/api/{path}", body, format="json")


def patch(api, path, **body):
    return api.patch(f"/api/{path}", body, format="json")


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.any_database
def test_todays_settings_are_the_default_connection_with_nothing_to_do(owner_api, scripted):
    [default] = owner_api.get("/api/connections").json()["results"]
    assert (default["name"], default["url"], default["default"]) == ("default", f"{scripted.url}/v1", True)
    assert owner_api.get("/api/models").json()["results"] == ["openai:test"]
    assert not Connection.objects.exists()


def test_adding_a_connection_twice_makes_one_and_a_different_one_cannot_take_its_name(owner_api, described):
    first, again = (post(owner_api, "connections", **described) for _ in range(2))
    assert (first.status_code, again.status_code, first.json()) == (201, 200, again.json())
    assert refusal(post(owner_api, "connections", **described, private=True)) == (409, "connection_exists")
    assert not Connection.objects.get().private


@pytest.mark.any_database
@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama", "lm-studio"])
def test_each_connection_answers_its_own_conversations_with_its_own_key(
    owner_api, account, scripted, second_server, described, settings, provider
):
    settings.PIPPA_MODEL_KEY = scripted.key = "sk-default"
    second_server.key, second_server.models = KEY, ["team/big:8b"]
    post(owner_api, "connections", **described | {"provider": provider})
    model = f"second/{'openai' if provider == 'lm-studio' else provider}:team/big:8b"
    assert owner_api.get("/api/models").json()["results"] == ["openai:test", model]

    there, here = ask(start(account, model), "Over there"), ask(start(account), "Right here")
    assert (there.status, there.reply.model, here.status) == ("answered", model, "answered")
    assert [call.model for call in second_server.calls] == ["team/big:8b"]
    assert "sk-default" not in str(second_server.calls[0].headers)
    assert KEY not in str(scripted.calls[0].headers)


@pytest.mark.any_database
def test_a_key_is_in_no_response_page_log_export_or_error(owner, owner_api, second, described, caplog):
    caplog.set_level(logging.INFO)
    second.key = "another"
    turn = ask(start(owner, SECOND), "Hello")
    assert turn.reply.error_code == "model_key_refused"
    browser, row = signed_in(owner), Connection.objects.get().pk
    responses = [
        post(owner_api, "connections", **described),
        post(owner_api, "connections", **described | {"url": "nonsense"}),
        patch(owner_api, "connections/second", key=KEY),
        patch(owner_api, "connections/second", key=f"{KEY}é"),
        *map(owner_api.get, ["/api/connections", "/api/connections/second", "/api/models", "/api/usage"]),
        owner_api.get(f"/api/turns/{turn.request_id}"),
        browser.get("/admin/conversations/connection/"),
        browser.get(f"/admin/conversations/connection/{row}/change/"),
        browser.get("/settings/model/"),
    ]
    assert [each.status_code for each in responses] == [200, 400, 200, 400, *[200] * 8]
    shown = [
        *(each.content.decode() for each in responses),
        json.dumps(list(export._records(owner, {})), default=str),
        turn.reply.error_detail,
        str(list(doctor.connections())),
        repr(effective_config()),
        caplog.text,
    ]
    assert not [text for text in shown if KEY in text]
    assert browser.get("/admin/conversations/connection/?key__startswith=sk").status_code == 400


@pytest.mark.any_database
def test_a_password_in_the_default_address_is_not_shown(owner_api, settings):
    settings.PIPPA_MODEL, settings.PIPPA_MODEL_URL = "openai:test", "http://me:hunter2@127.0.0.1:1/v1"
    assert owner_api.get("/api/connections/default").json()["url"] == "http://127.0.0.1:1/v1"


@pytest.mark.any_database
def test_a_key_stays_through_other_changes_and_never_follows_an_edited_address(owner_api, account, second):
    conversation = start(account, SECOND)
    shown = owner_api.get("/api/connections/second").json()
    assert patch(owner_api, "connections/second", **shown | {"member_models": ["test"]}).json()["has_key"]
    ask(conversation, "One")
    assert KEY in str(second.calls[0].headers)
    with ModelServer() as elsewhere:
        assert not patch(owner_api, "connections/second", url=f"{elsewhere.url}/v1").json()["has_key"]
        assert ask(conversation, "Two").status == "answered"
        assert KEY not in str(elsewhere.calls[0].headers)


@pytest.mark.any_database
def test_another_provider_forgets_the_key_too(owner_api, second, described):
    changed = patch(owner_api, "connections/second", provider="ollama", url=described["url"]).json()
    assert (changed["provider"], changed["has_key"]) == ("ollama", False)


@pytest.mark.any_database
@pytest.mark.parametrize(
    "wrong",
    [
        *({"name": name} for name in ("", "a/b", "a:b", " a", "..", "a\nb", "a\0", "x" * 41, 7, None)),
        *({"provider": provider} for provider in ("", "local", "nobody", [])),
        *({"url": url} for url in ("ftp://x", "127.0.0.1:1", "http://[", "http://a:b@127.0.0.1:1")),
        {"url": "http://127.0.0.1:1/v1?key=abc"},
        {"provider": "other", "url": ""},
        {"key": "a\nb"},
        {"private": "perhaps"},
        {"member_models": "all"},
    ],
    ids=repr,
)
def test_a_bad_connection_is_refused_and_nothing_is_stored(owner_api, wrong):
    good = {"name": "집 서버", "provider": "openai", "url": "http://127.0.0.1:1/v1", "key": ""}
    assert refusal(post(owner_api, "connections", **good | wrong)) == (400, "invalid")
    assert not Connection.objects.exists()
    assert post(owner_api, "connections", **good).status_code == 201
    assert owner_api.get("/api/connections/집 서버").status_code == 200


def test_the_default_connection_is_neither_replaced_nor_deleted_here(owner_api, scripted, described):
    assert refusal(post(owner_api, "connections", **described | {"name": "Default"}))[0] == 409
    assert refusal(patch(owner_api, "connections/default", url=described["url"])) == (
        409,
        "default_connection",
    )
    assert refusal(owner_api.delete("/api/connections/default")) == (409, "default_connection")
    assert refusal(patch(owner_api, "connections/default", name="other")) == (400, "invalid")
    assert refusal(patch(owner_api, "connections/%00", private=True)) == (404, "connection_not_found")
    assert refusal(owner_api.get("/api/connections/nobody")) == (404, "connection_not_found")


@pytest.mark.any_database
def test_connections_and_choices_are_the_owners_alone(api, second, described):
    for response in (
        api.get("/api/connections"),
        api.get("/api/connections/second"),
        post(api, "connections", **described | {"name": "mine"}),
        patch(api, "connections/second", private=True),
        api.delete("/api/connections/second"),
        api.get("/api/models/choices"),
        patch(api, "models/choices", answers=SECOND),
    ):
        assert refusal(response) == (403, "owner_only")
    assert list(Connection.objects.values_list("name", "private")) == [("second", False)]


@pytest.mark.any_database
def test_a_connection_that_is_down_or_slow_costs_only_its_own_models(
    api, second, closed_url, silent_url, monkeypatch
):
    connections.add("down", "ollama", closed_url)
    assert api.get("/api/models").json()["unlisted"] == ["down"]
    connections.add("slow", "ollama", silent_url)
    monkeypatch.setattr(model_lists, "TIMEOUT_SECONDS", 0.05)
    listed = api.get("/api/models").json()
    assert (listed["results"], listed["unlisted"]) == (["openai:test", SECOND], ["down", "slow"])
    assert listed["models"][1] == {"id": SECOND, "name": "test", "connection": "second", "private": False}

    asked = []
    monkeypatch.setattr(model_lists, "fetch", lambda server: asked.append(server.connection))
    api.get("/api/models")
    assert asked == ["down"]


@pytest.mark.any_database
def test_a_conversation_starts_with_a_model_and_kept_apart_even_while_its_server_is_down(
    api, second, closed_url
):
    connections.add("asleep", "ollama", closed_url)
    for model in (SECOND, "asleep/ollama:any"):
        made = post(api, "conversations", id=str(uuid.uuid4()), model=model, kept_apart=True).json()
        assert (made["model"], made["kept_apart"], made["private"]) == (model, True, False)
    for model in ("second/openai:none", "second/ollama:test", "nobody/openai:test", "default/openai:test"):
        assert refusal(post(api, "conversations", id=str(uuid.uuid4()), model=model)) == (400, "invalid")


@pytest.mark.any_database
def test_members_are_offered_given_and_answered_by_only_what_the_owner_allows(
    owner, owner_api, api, account, scripted, second
):
    second.models, scripted.models = ["test", "costly"], ["test", "large"]
    costly = "second/openai:costly"
    begun, owners = start(account, costly), start(owner, costly)
    patch(owner_api, "connections/second", member_models=["test"])
    patch(owner_api, "connections/default", member_models=[])

    assert api.get("/api/models").json()["results"] == ["openai:test", SECOND]
    assert len(owner_api.get("/api/models").json()["results"]) == 4
    for model in (costly, "openai:large"):
        assert post(api, "conversations", id=str(uuid.uuid4()), model=model).status_code == 400
        assert patch(api, f"conversations/{begun.public_id}", model=model).status_code == 400
    turn = ask(begun, "Hello")
    assert (turn.reply.model, turn.reply.notices, second.calls) == ("openai:test", ["model_replaced"], [])
    assert ask(owners, "Hello").reply.model == costly


@pytest.mark.any_database
def test_the_owner_gives_each_job_a_model_from_any_connection(owner_api, account, scripted, second, settings):
    settings.PIPPA_SUMMARY_MODEL = ""
    second.models = ["test", "summary"]
    chosen = {"answers": SECOND, "summaries": "second/openai:summary", "embeddings": "second/openai:vectors"}
    assert patch(owner_api, "models/choices", **chosen).json() == chosen | {"speech": ""}
    assert owner_api.get("/api/models").json()["results"][:2] == [SECOND, "openai:test"]

    ask(start(account), "I keep bees")
    finish_jobs()
    assert (len(second.calls), len(second.summary_calls), len(second.fact_calls)) == (1, 1, 1)
    assert "I keep bees" in second.embedded
    assert "bees" not in received(scripted)

    restored = patch(owner_api, "models/choices", answers="", summaries="", embeddings="").json()
    assert restored == {"answers": "openai:test", "summaries": "", "embeddings": "", "speech": ""}


@pytest.mark.any_database
def test_a_choice_that_cannot_be_made_changes_no_job(owner_api, scripted, second):
    scripted.models = ["test", "large"]
    before = owner_api.get("/api/models/choices").json()
    for wrong, expected in (
        ({"summaries": SECOND}, (409, "set_by_environment")),
        ({"answers": "openai:large"}, (409, "set_by_environment")),
        ({"answers": "second/openai:none"}, (400, "invalid")),
        ({"embeddings": "nobody/openai:vectors"}, (400, "invalid")),
    ):
        assert refusal(patch(owner_api, "models/choices", **{"answers": SECOND} | wrong)) == expected
    assert patch(owner_api, "models/choices", **before).json() == before


@pytest.mark.any_database
def test_choosing_answers_elsewhere_keeps_the_saved_default_connection(owner_api, second, scripted, settings):
    settings.PIPPA_MODEL = settings.PIPPA_SUMMARY_MODEL = ""
    saved = Address("openai", "test", f"{scripted.url}/v1", "sk-saved")
    selection.choose(saved)
    patch(owner_api, "models/choices", answers=SECOND)
    assert str(selection.default_model()) == SECOND
    patch(owner_api, "models/choices", answers="openai:test")
    assert selection.default_model() == saved


def test_deleting_a_connection_in_use_returns_its_jobs_and_conversations_to_the_default(
    owner_api, account, second
):
    patch(owner_api, "models/choices", answers=SECOND, embeddings="second/openai:vectors")
    conversation = start(account, SECOND)
    ask(conversation, "One")
    finish_jobs()
    assert Vector.objects.exists()

    assert [owner_api.delete("/api/connections/second").status_code for _ in range(2)] == [204, 204]
    turn = ask(conversation, "Two")
    finish_jobs()
    assert (turn.reply.model, turn.reply.notices) == ("openai:test", ["model_replaced"])
    assert not Vector.objects.exists()
    assert not Job.objects.exists()


@pytest.mark.any_database
def test_doctor_checks_every_connection_and_says_what_private_conversations_lack(account, home, closed_url):
    ask(start(account, HOME), "Hello")
    connections.add("down", "ollama", closed_url)
    connections.add("locked", "openai", f"{home.url}/v1", "wrong")
    home.key = "home-key"
    down, working, locked, vectors = doctor.connections()
    assert [each.level for each in (down, working, locked)] == [Level.PROBLEM, Level.OK, Level.PROBLEM]
    assert (closed_url in down.fix, "key" in locked.fix, "is not private" in vectors.message) == (True,) * 3

    connections.remove("home")
    assert "no private model: 1" in list(doctor.connections())[2].message


@pytest.mark.any_database
def test_a_window_set_for_the_default_connection_never_enlarges_anothers(account, second, settings):
    settings.PIPPA_CONTEXT_TOKENS, second.declared_window = 200_000, 8192
    assert [budget.for_conversation(start(account, model)).window for model in ("", SECOND)] == [
        200_000,
        8192,
    ]
