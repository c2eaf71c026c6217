"""The rules about tools for which the strictest real servers refuse a request."""

import json
import re
from itertools import chain

from .model_formats import OllamaFormat, OpenAIFormat
from .model_script import calls_in, results_in

NAME = r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}"


def broken_rule(call, wire):
    """Return a sentence on the first rule that the request breaks, if any."""
    return next(chain(_in_tools(call), _in_order(call, wire), _in_calls(call, wire)), None)


def _in_tools(call):
    if call.body.get("tools") == [] or ("tool_choice" in call.body and not call.tools):
        yield "The list of functions is empty."
    if len(call.tools) < len(call.body.get("tools", [])):
        yield "Two functions have one name."
    for name, schema in call.tools.items():
        if not re.fullmatch(NAME, name):
            yield f"The name {name!r} does not match {NAME}."
        if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf"}:
            yield f"The schema of {name} is not that of a plain object."
        if re.search(r'"\$(ref|defs|schema)":', json.dumps(schema)):
            yield f"The schema of {name} has an unknown keyword."


def _in_order(call, wire):
    waiting, before = [], None
    for message in call.body["messages"]:
        role = message["role"]
        for id, result in results_in(message):
            if id not in waiting:
                yield f"The result for {id} follows no such call."
            waiting.remove(id)
            if isinstance(wire, OpenAIFormat) and not isinstance(result["content"], str):
                yield "A result must be plain text."
        if waiting and role != "tool":
            break
        if isinstance(wire, OpenAIFormat) and (before, role) == ("tool", "user"):
            yield "Unexpected role 'user' after role 'tool'"
        waiting += [id for id, _, _ in calls_in(message)]
        before = role
    if waiting:
        yield f"The calls {waiting} have no results."


def _in_calls(call, wire):
    calls = [each for message in call.body["messages"] for each in calls_in(message)]
    if calls and not isinstance(wire, OllamaFormat):
        if not call.tools:
            yield "A request with calls must define its functions."
        if len({id for id, _, _ in calls if id}) < len(calls):
            yield "Each call needs an id of its own."
    for _, name, arguments in calls:
        if not re.fullmatch(NAME, name):
            yield f"The name {name!r} does not match {NAME}."
        if not isinstance(_parsed(arguments) if isinstance(wire, OpenAIFormat) else arguments, dict):
            yield f"The arguments of {name} are not an object."


def _parsed(arguments):
    try:
        return json.loads(arguments)
    except (TypeError, ValueError):
        return None
