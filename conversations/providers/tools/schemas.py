"""Reduce any JSON Schema to the keywords that every provider takes.

One schema that a server dislikes fails the whole request. Gemini is the strictest: it knows no `$ref`,
no list of types, and only strings in an `enum`. The result is for the model to read, not for validation.
"""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

MOST_NODES = 400
MOST_DEPTH = 12
"""References can make a short schema expand without bound."""

TYPES = ("string", "integer", "number", "boolean", "array", "object")
TYPE_SHOWN_BY = {"properties": "object", "items": "array", "prefixItems": "array"}
BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")
DESCRIBED = (
    "const",
    "enum",
    "default",
    "format",
    "pattern",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "uniqueItems",
)
"""Keywords that some server refuses, so they move into the description."""


def plain_schema(schema: Mapping[str, Any]) -> Schema:
    """Return the schema of a tool's arguments as one object, with its references written out."""
    reduced = _Reducer(schema).reduce(schema, ("#",))
    # No provider takes alternatives at the top, so the model is shown the arguments of them all.
    properties: Schema = {}
    for part in [*reduced.get("anyOf", []), reduced]:
        properties |= part.get("properties", {})
    required = {"required": reduced["required"]} if "required" in reduced else {}
    return {"type": "object", "properties": properties, **required}


class _Reducer:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root = root
        self._nodes = 0

    def reduce(self, node: Any, path: tuple[str, ...]) -> Schema:
        """`path` has an item for each level above this node: the reference that led there, or ""."""
        self._nodes += 1
        node, path = self._merged(node, (*path, ""))
        reduced = _own_keywords(node)
        if self._nodes < MOST_NODES and len(path) < 2 * MOST_DEPTH:
            reduced = self._with_alternatives(reduced | self._children(node, reduced, path), node, path)
        if reduced.get("type") == "array" and not reduced.get("items"):
            reduced["items"] = {"type": "string"}
        return reduced

    def _merged(self, node: Any, path: tuple[str, ...]) -> tuple[Schema, tuple[str, ...]]:
        """Return the node joined with what its `$ref` and `allOf` name."""
        if not isinstance(node, Mapping):
            return {}, path
        merged, parts = dict(node), _list(node.get("allOf"))
        if isinstance(reference := node.get("$ref"), str):
            target = self._target(reference)
            parts = [{"type": target.get("type")} if reference in path else target, *parts]
            path = (*path, reference)
        inner_path = path
        for part in parts:
            self._nodes += 1
            if self._nodes >= MOST_NODES or len(path) >= 2 * MOST_DEPTH:
                break
            part, followed = self._merged(part, (*path, ""))
            inner_path += tuple(filter(None, followed[len(path) :]))
            merged = part | merged | _joined_properties(part, merged)
        return merged, inner_path

    def _target(self, reference: str) -> Mapping[str, Any]:
        """Follow a pointer within this schema. One to another document is never fetched."""
        document, *names = unquote(reference).split("/")
        node: Any = self._root if document == "#" else {}
        for name in names:
            children = {str(n): item for n, item in enumerate(node)} if isinstance(node, list) else node
            node = _mapping(children).get(name.replace("~1", "/").replace("~0", "~"))
        return _mapping(node)

    def _children(self, node: Schema, reduced: Schema, path: tuple[str, ...]) -> Schema:
        if reduced.get("type") == "array":
            items = node.get("prefixItems") or node.get("items")
            return {"items": self.reduce({"anyOf": items} if isinstance(items, list) else items, path)}
        if reduced.get("type") != "object" or not (given := _mapping(node.get("properties"))):
            return {}
        properties = {name: self.reduce(value, path) for name, value in given.items()}
        required = [name for name in properties if name in _list(node.get("required"))]
        return {"properties": properties, **({"required": required} if required else {})}

    def _with_alternatives(self, reduced: Schema, node: Schema, path: tuple[str, ...]) -> Schema:
        given = _list(node.get("anyOf")) + _list(node.get("oneOf"))
        alternatives = [each for each in (self.reduce(one, path) for one in given) if _is_typed(each)]
        if len(alternatives) == 1:
            return alternatives[0] | reduced | _joined_properties(alternatives[0], reduced)
        return reduced | {"anyOf": alternatives} if alternatives else reduced


def _own_keywords(node: Schema) -> Schema:
    """Return what the node says of itself, without the schemas inside it."""
    reduced: Schema = {name: node[name] for name in BOUNDS if type(node.get(name)) in (int, float)}
    described = {name: node[name] for name in DESCRIBED if node.get(name) is not None}
    types = [name for name in _list(node.get("type")) if name in TYPES]
    types = types or [shown for keyword, shown in TYPE_SHOWN_BY.items() if keyword in node][:1]
    values = [value for value in _list(node.get("enum", node.get("const"))) if value is not None]
    if values and all(isinstance(value, str) and value for value in values):
        types, reduced["enum"] = ["string"], values
        described = {name: value for name, value in described.items() if name not in ("enum", "const")}
    if types:
        reduced = {"type": types[0], **reduced}
    if len(types) > 1:
        described["type"] = types
    notes = [f"({name}: {json.dumps(value, ensure_ascii=False)})" for name, value in described.items()]
    if description := " ".join([str(node.get("description") or ""), *notes]).strip():
        reduced["description"] = description
    return reduced


def _joined_properties(first: Schema, second: Schema) -> Schema:
    joined: Schema = {
        "properties": {**_mapping(first.get("properties")), **_mapping(second.get("properties"))},
        "required": _list(first.get("required")),
    }
    joined["required"] += [name for name in _list(second.get("required")) if name not in joined["required"]]
    return {name: value for name, value in joined.items() if value}


def _is_typed(reduced: Schema) -> bool:
    return "type" in reduced or "anyOf" in reduced


def _list(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}
