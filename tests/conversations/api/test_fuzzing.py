"""Schemathesis against a real engine. For a longer run, raise FUZZ_EXAMPLES and vary FUZZ_SEED."""

import os

import pytest
import schemathesis
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.support.environment import ON_POSTGRESQL
from tests.support.model_server import Use
from tests.support.person import new_id
from tests.system.routes import parameters, routes

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 5))
# Each database gets other examples.
SEED = int(os.environ.get("FUZZ_SEED", 2 if ON_POSTGRESQL else 1))
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
# An engine of its own, as wrong pairing codes get this address throttled.
ENGINE_SETTINGS = {"PIPPA_CONTEXT_TOKENS": 16_000}
OWNERS = ("/api/connections", "/api/models/choices")

ROUTES = [
    (method.upper(), path)
    for path, methods in sorted(SchemaGenerator().get_schema(public=True)["paths"].items())
    for method in methods
    # It never ends, and parses its query as a turn's stream does.
    if path != "/api/events"
]


@pytest.fixture(scope="module")
def schema(module_engine):
    return schemathesis.openapi.from_dict(module_engine.owner.call("GET", "/api/schema"))


def real_ids(engine, person, names):
    """Make the things that these parameters name. A random id only ever reaches "not found"."""

    def create(path, **fields):
        return person.call("POST", path, {"id": new_id(), **fields})["id"]

    ids = {"number": 1}
    conversation = ids["conversation_id"] = person.new_conversation(title="Fuzzed")
    if "step_id" in names:
        engine.model.respond = lambda call: "Done." if call.used else Use("list_reminders")
    if "attachment_id" in names:
        ids["attachment_id"] = person.upload("note.txt", b"A note")
    if names & {"conversation_id", "request_id", "attachment_id"}:
        enclosed = [ids["attachment_id"]] if "attachment_id" in ids else []
        ids["request_id"] = person.send(conversation, "Hello", attachments=enclosed)
    if "step_id" in names:
        ids["step_id"] = person.finished(ids["request_id"])["steps"][0]["id"]
    if "fact_id" in names:
        ids["fact_id"] = create("/api/facts", text="Likes tea")
    if "project_id" in names:
        ids["project_id"] = create("/api/projects", name="Trip")
    if "reminder_id" in names:
        ids["reminder_id"] = create(
            "/api/reminders", conversation_id=conversation, text="Tea", cron="0 16 * * *"
        )
    return ids


@pytest.fixture(scope="module")
def reader(module_engine):
    """A person who has one of everything, and its ids. The routes that only read share them."""
    person = module_engine.person()
    return person, real_ids(module_engine, person, {name for _, path in ROUTES for name in parameters(path)})


@pytest.fixture
def caller(engine, reader, method, path):
    if path.startswith(OWNERS):
        home = {"name": new_id(), "provider": "other", "url": f"{engine.model.url}/v1"}
        return engine.owner, engine.owner.call("POST", "/api/connections", home)
    if method == "GET":
        return reader
    person = engine.person()
    return person, real_ids(engine, person, {*parameters(path)})


def test_every_route_of_the_api_is_in_the_schema():
    served = {route for route in routes() if route.startswith("/api/")}
    assert served - {path for _, path in ROUTES} == {"/api/events", "/api/schema"}


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_any_request_gets_an_answer_that_the_schema_describes(schema, caller, method, path):
    person, ids = caller
    operation = schema[path][method]
    responses = schema.raw_schema["paths"][path][method.lower()]["responses"]

    @seed(SEED)
    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(data=st.data())
    def fuzz(mode, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        if case.path_parameters and data.draw(st.sampled_from([True, True, True, False])):
            case.path_parameters = {name: ids[name] for name in case.path_parameters}
        if path.startswith("/api/connections") and isinstance(case.body, dict):
            # The engine asks each connection for its models, so none may be anywhere but here.
            case.body["url"] = ids["url"]
        response = case.call(person.url, headers={"Authorization": f"Bearer {person.token}"}, timeout=60)
        case.validate_response(response, checks=CHECKS)
        described = responses[str(response.status_code)]["description"]
        assert response.status_code < 400 or f"`{response.json()['error']['code']}`" in described

    fuzz(GenerationMode.POSITIVE)
    if operation.body or operation.query:
        fuzz(GenerationMode.NEGATIVE)
