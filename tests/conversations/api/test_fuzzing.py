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

from tests.support.person import new_id

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 8))
SEED = int(os.environ.get("FUZZ_SEED", 1))
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
# An engine of its own, as wrong pairing codes get this address throttled.
ENGINE_SETTINGS = {}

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


@pytest.fixture
def real_ids(person):
    """A random id only ever reaches "not found"."""
    conversation, attachment = person.new_conversation(title="Fuzzed"), person.upload("note.txt", b"A note")
    turn = person.send(conversation, "Hello", attachments=[attachment])
    fact = person.call("POST", "/api/facts", {"id": new_id(), "text": "Likes tea"})["id"]
    reminder = {"id": new_id(), "conversation_id": conversation, "text": "Tea", "cron": "0 16 * * *"}
    return {
        "conversation_id": conversation,
        "request_id": turn,
        "step_id": new_id(),
        "number": 1,
        "attachment_id": attachment,
        "fact_id": fact,
        "project_id": person.call("POST", "/api/projects", {"id": new_id(), "name": "Trip"})["id"],
        "reminder_id": person.call("POST", "/api/reminders", reminder)["id"],
        "name": "default",
    }


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_any_request_gets_an_answer_that_the_schema_describes(schema, person, real_ids, method, path):
    operation = schema[path][method]
    responses = schema.raw_schema["paths"][path][method.lower()]["responses"]

    @seed(SEED)
    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(data=st.data())
    def fuzz(mode, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        if case.path_parameters and data.draw(st.sampled_from([True, True, True, False])):
            case.path_parameters = {name: real_ids[name] for name in case.path_parameters}
        response = case.call(person.url, headers={"Authorization": f"Bearer {person.token}"}, timeout=60)
        case.validate_response(response, checks=CHECKS)
        described = responses[str(response.status_code)]["description"]
        assert response.status_code < 400 or f"`{response.json()['error']['code']}`" in described

    fuzz(GenerationMode.POSITIVE)
    if operation.body or operation.query:
        fuzz(GenerationMode.NEGATIVE)
