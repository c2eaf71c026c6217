"""Any JSON Schema becomes one that every provider takes."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.providers.tools.schemas import plain_schema

pytestmark = pytest.mark.any_database

TEXT = {"type": "string"}
PLACE = {"type": "object", "properties": {"city": TEXT}, "required": ["city"]}
KEYWORDS = {"type", "description", "enum", "properties", "required", "items", "anyOf", "minimum"}


def argument(schema, **root):
    return plain_schema({"type": "object", "properties": {"it": schema}, **root})["properties"]["it"]


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ({"$ref": "#/$defs/Place", "description": "Where"}, {**PLACE, "description": "Where"}),
        ({"allOf": [{"$ref": "#/$defs/Place"}]}, PLACE),
        ({"$ref": "#/$defs/Place/properties/city"}, TEXT),
        ({"anyOf": [{"$ref": "#/$defs/Place"}, {"type": "null"}], "default": None, "title": "It"}, PLACE),
        ({"oneOf": [TEXT, {"type": "integer"}]}, {"anyOf": [TEXT, {"type": "integer"}]}),
        ({"type": ["null", "string"]}, TEXT),
        ({"const": "on"}, {**TEXT, "enum": ["on"]}),
        ({"type": "integer", "enum": [1, 2]}, {"type": "integer", "description": "(enum: [1, 2])"}),
        ({**TEXT, "format": "uri", "description": "Link"}, {**TEXT, "description": 'Link (format: "uri")'}),
        ({"type": "array"}, {"type": "array", "items": TEXT}),
        ({"prefixItems": [PLACE]}, {"type": "array", "items": PLACE}),
        ({**PLACE, "required": ["city", "gone"], "additionalProperties": False}, PLACE),
        ({**TEXT, "properties": {"a": TEXT}}, TEXT),
        ({"$ref": "https://example.org/place.json"}, {}),
        (True, {}),
    ],
)
def test_what_some_server_refuses_is_rewritten(written, sent):
    assert argument(written, **{"$defs": {"Place": PLACE}}) == sent


@pytest.mark.parametrize("schema", [{}, {"type": "object"}, {"$schema": "x", "properties": None}])
def test_a_tool_without_arguments_has_an_empty_object(schema):
    assert plain_schema(schema) == {"type": "object", "properties": {}}


def test_alternatives_at_the_top_become_one_object():
    other = {"properties": {"title": TEXT}, "required": ["title"]}
    assert plain_schema({"oneOf": [PLACE, other]}) == {
        "type": "object",
        "properties": {"city": TEXT, "title": TEXT},
    }


def test_a_schema_that_holds_itself_is_written_out_once():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}
    sent = argument({"$ref": "#/$defs/Node"}, **{"$defs": {"Node": node}})
    assert sent == {"type": "object", "properties": {"next": {"type": "object"}}}


@pytest.mark.parametrize("keyword", ["properties", "allOf"])
def test_references_cannot_make_a_schema_huge(keyword):
    def level(number):
        inner = {"$ref": f"#/$defs/{number + 1}"}
        return {keyword: dict.fromkeys("abcdefgh", inner) if keyword == "properties" else [inner] * 8}

    levels = {str(number): level(number) for number in range(2000)}
    assert len(json.dumps(argument({"$ref": "#/$defs/0"}, **{"$defs": levels}))) < 20_000


NAMES = st.sampled_from([*sorted(KEYWORDS), "$ref", "allOf", "oneOf", "const", "prefixItems"])
LEAVES = st.sampled_from([None, True, 1, "", "#", "#/properties", "object", "array", "string", "null"])
ANYTHING = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=12)


def nodes(schema):
    yield schema
    items = [schema["items"]] if "items" in schema else []
    for inner in [*schema.get("properties", {}).values(), *schema.get("anyOf", []), *items]:
        yield from nodes(inner)


@settings(max_examples=60, deadline=None)
@given(st.dictionaries(NAMES, ANYTHING))
def test_even_a_malformed_schema_gives_a_plain_one_and_is_left_unchanged(written):
    schema = {**written, "properties": {"it": written}}
    before = copy.deepcopy(schema)
    for node in nodes(plain_schema(schema)):
        assert node.keys() <= KEYWORDS
        assert set(node.get("required", ())) <= node.get("properties", {}).keys()
    assert schema == before
