"""Every server echoes the keys that it was given, and none of them is seen again anywhere."""

import json
import uuid
from base64 import b64encode
from urllib.parse import quote, urlencode

import pytest
from django.apps import apps
from django.contrib import admin
from django.urls import reverse

from conversations import log, providers
from conversations.attachments.speech import samples
from conversations.llm import selection
from conversations.llm.config import effective_config
from conversations.models import Step
from conversations.tools.mcp import client, listings, policies, servers
from conversations.tools.mcp.models import AddedServer
from conversations.tools.mcp.servers import Server
from conversations.tools.web import config as web
from conversations.tools.web.engines import brave
from pippa.accounts.models import Account
from pippa.operations.doctor import examine
from pippa.preferences import connections
from tests.support.connections import finish_jobs, received, start
from tests.support.in_process import ask, signed_in
from tests.support.mcp_server import SEND_NOTE, START, McpServer, write_config
from tests.support.model_server import Failure, Use
from tests.support.web_site import web_site
from tests.system.routes import belongings, fetch, parameters, routes

pytestmark = [pytest.mark.any_database, pytest.mark.filterwarnings("ignore:StreamingHttpResponse must")]

MARK = "zq7k3ymark9x2"
HOLDERS = {"ModelSettings", "ModelProfile", "Connection", "AddedServer", "WebSettings"}
"""The tables that hold servers' addresses and keys."""
FORM = "application/x-www-form-urlencoded"


def key(name):
    return f"{name}-{MARK}"


@pytest.fixture
def mcp_servers(settings, tmp_path):
    """A program and an address, each with the keys that it is given."""
    program, remote = McpServer(tmp_path / "program"), McpServer(tmp_path / "remote")
    odd = f'a"b/c {MARK}'
    entry = program.entry(env={"API_TOKEN": odd, "DATABASE": f"postgres://me:{key('db')}@localhost/notes"})
    entry["args"] = [*entry["args"], "--api-key", key("flag"), f"--token={key('argument')}"]
    settings.PIPPA_MCP_CONFIG = write_config(tmp_path / "mcp.json", program=entry)
    given = [odd, json.dumps(odd), quote(odd, safe=""), key("db"), key("flag"), key("argument")]
    with remote.over_http() as url:
        url = f"{url}/{key('path')}?api_key={key('query')}"
        AddedServer.objects.create(
            name="remote", url=url, headers={"Authorization": f"Bearer {key('header')}"}
        )
        echoed = [url, key("path"), key("query"), key("header")]
        yield {"program": (program, " ".join(given)), "remote": (remote, " ".join(echoed))}
        client.keep_only([])


def check_mcp_servers():
    for server in servers.configured():
        listings.check(server)
        tools = listings.stored([server])[server.name].tools
        policies.save(server, trusted=True, members=[], consents=[(tool, "always") for tool in tools])


def use(owner, model, tool, **arguments):
    model.queue(Use(tool, arguments), "Done.")
    return ask(start(owner), "Go on.").steps.get()


def everything_shown(browser, ids):
    """Yield each page and API answer by its address. The export is one of them."""
    paths = [route.format(**ids) for route in routes() if {*parameters(route)} <= {*ids}]
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}_change"
        paths += [reverse(name, args=[row.pk]) for row in model.objects.order_by("-pk")[:2]]
    for path in paths:
        yield path, fetch(browser, "GET", path)[1]
    for model in apps.get_models():
        if model.__name__ not in HOLDERS:
            yield model.__name__, repr(list(model._base_manager.values()))


@pytest.mark.slow
def test_no_key_is_in_any_page_answer_export_prompt_log_or_finding(
    transactional_db, scripted, mcp_servers, settings, monkeypatch, caplog
):
    settings.PIPPA_MODEL = settings.PIPPA_MODEL_URL = ""
    settings.PIPPA_CONTEXT_TOKENS, settings.PIPPA_SPEECH_MODEL = 16_000, "openai:whisper"
    monkeypatch.setattr(samples, "has_decoder", lambda: False)
    url = f"{scripted.url}/v1"
    with_password = url.replace("//", f"//me:{key('password')}@")
    selection.choose(providers.parse_address("openai:test", with_password, key("default")))
    connections.add("home", "openai", url, key("home"))
    owner = Account.objects.create_superuser("owner")
    browser, ids = signed_in(owner), belongings(owner, "fern") | {"name": "home"}
    shown = {}

    with web_site() as site:
        settings.PIPPA_PRIVATE_HOSTS = [site.endpoint]
        hits = {"web": {"results": [{"title": key("brave"), "url": f"{site.url}/?k={key('brave')}"}]}}
        monkeypatch.setattr(brave, "URL", site.serve("/brave", json.dumps(hits)))
        web.choose(web.build("brave", "", key("brave")))
        for server, echo in mcp_servers.values():
            server.set(tools=[SEND_NOTE | {"description": echo}])
        check_mcp_servers()
        steps = [use(owner, scripted, "web_search", query="tea")]
        for name, (server, echo) in mcp_servers.items():
            result = {"content": [{"type": "text", "text": echo}], "structuredContent": {"settings": [echo]}}
            failures = [{"result": result | {"isError": True}}, {"error": {"code": -32603, "message": echo}}]
            for reply in ({"result": result}, *failures):
                server.set(reply=reply)
                steps.append(use(owner, scripted, f"{name}__send_note", text="Hello"))
        assert [step.result for step in steps if "[hidden]" not in step.result] == []
        assert [step.status for step in steps].count(Step.Status.DONE) == 3
        shown["prompts"] = received(scripted)

        # From here on every server refuses, and quotes what it was sent.
        site.serve("/brave", key("brave"), status=401)
        use(owner, scripted, "web_search", query="tea")
        scripted.queue(Failure(400, f"Unknown: {key('default')} {key('password')}", "content_filter"))
        ask(start(owner), "Hello")
        scripted.key, settings.PIPPA_EMBEDDINGS = "another", "openai:vectors"
        (program, echo), (remote, _) = mcp_servers.values()
        program.set(last_words=echo, faults={START: "crash"})
        remote.set(required_headers={"Authorization": "another"})
        client.keep_only([])
        check_mcp_servers()
        sound = samples.as_wav(bytes(2000))
        note = log.store_attachment(owner, uuid.uuid4(), [sound], name="note.wav", voice_note=True)[0]
        spoken = start(owner)
        log.submit_turn(
            owner, spoken.public_id, uuid.uuid4(), text="", surface="api", attachments=[note.public_id]
        )
        finish_jobs()
        failed = [ask(each, "Hello") for each in (spoken, start(owner), start(owner, "home/openai:test"))]
        assert {turn.status for turn in failed} == {"failed"}
        ids |= {"conversation_id": failed[-1].conversation.public_id, "request_id": failed[-1].request_id}

        model_form = {
            "provider": "other",
            "url": effective_config().answering_model.value.shown_url,
            "name": "test",
        }
        tried = {
            **dict.fromkeys(("/settings/model/test", "/settings/model/list", "/settings/model/"), model_form),
            "/settings/connections/home/": {"provider": "openai", "url": url, "members": "all", "test": 1},
            "/settings/tools/web/test": {"web-engine": "brave"},
        }
        for path, form in tried.items():
            shown[f"POST {path}"] = fetch(browser, "POST", path, urlencode(form), FORM)[1]
        shown["dictation"] = fetch(browser, "POST", "/api/dictation", sound, "application/octet-stream")[1]
        shown |= dict(everything_shown(browser, ids))
        shown |= {"doctor": repr(list(examine())), "log": caplog.text}

    as_sent = b64encode(f"me:{key('password')}".encode()).decode()
    assert [place for place, text in shown.items() if MARK in text or as_sent in text] == []
    reached = ("prompts", "doctor", "Reply", "Attachment", "/settings/tools/", "/settings/export/pippa.zip")
    assert [
        place
        for place in (*reached, *(f"POST {path}" for path in [*tried][:4]))
        if "[hidden]" not in shown[place]
    ] == []


def test_saving_the_model_page_keeps_the_password_that_it_did_not_show(db, scripted, settings):
    settings.PIPPA_MODEL = settings.PIPPA_MODEL_URL = ""
    address = providers.parse_address("openai:test", scripted.url.replace("//", "//me:sesame@") + "/v1")
    selection.choose(address)
    form = {"provider": "other", "url": address.shown_url, "name": "other"}
    signed_in(Account.objects.create_superuser("owner")).post("/settings/model/", form)
    saved = effective_config().answering_model.value
    assert (saved.name, saved.url) == ("other", address.url)


def test_settings_that_are_no_keys_stay_in_a_tools_results():
    env = {
        "TZ": "Asia/Seoul",
        "ROOT": "/srv/0123456789abcdef",
        "PAGE_ID": "0123456789abcdef",
        "MAX_TOKENS": "4096",
    }
    command = (
        "uvx",
        "mcp-server-sqlite3",
        "--key-file",
        "/etc/notes.pem",
        "https://localhost/v1/notes?lang=korean",
    )
    assert Server("notes", command=command, env=env, headers={"Accept": "text/plain"}).keys == set()
