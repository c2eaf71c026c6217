"""Translate between tools as Pippa has them and tools as every provider takes them."""

import hashlib
import json
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..base import Address, Message, Request, ToolCall, ToolSpec
from ..cleaning import storable
from .schemas import plain_schema

TOOL_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}")
ARGUMENT_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
ID_LENGTH = 9
"""Mistral takes no other length."""
ESCAPED_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")

Round = tuple[Message, list[tuple[ToolCall, Message]]]
"""A message, and each of its calls with the result."""


class ToolAdapter:
    """The requests to send in place of one, and the way back from the calls that answer them.

    A provider sees only names and schemas that it takes, calls that have results, and arguments that are
    an object. A call's `id` and `state` are as that provider gave them, if the same model made the call.
    """

    def __init__(self, address: Address, request: Request) -> None:
        self._request = request
        self._model = _digest(f"{address} {address.url}", 16)
        self._tools = {_fitted(tool.name, TOOL_NAME): tool for tool in request.tools}

    @property
    def has_calls(self) -> bool:
        """Return whether `request` has calls in the provider's own fields."""
        return bool(self._tools) and any(message.calls for message in self._request.messages)

    def request(self) -> Request:
        if not self._tools:
            is_plain = not any(message.calls or message.call_id for message in self._request.messages)
            return self._request if is_plain else self.request_in_words()
        messages: list[Message] = []
        ids: set[str] = set()
        for message, pairs in _rounds(self._request.messages):
            if not message.calls:
                # A long prompt has hundreds of these, and copying each would delay the request.
                _append(messages, message)
                continue
            sent = [(self._sent(call, ids), result) for call, result in pairs]
            _append(messages, replace(message, calls=tuple(call for call, _ in sent)))
            messages += [replace(result, call_id=call.id) for call, result in sent]
        return replace(self._request, messages=messages, tools=self._specs())

    def request_in_words(self) -> Request:
        """Return the request with its calls and results as text, which every server takes."""
        messages: list[Message] = []
        for message, pairs in _rounds(self._request.messages):
            if message.text.strip() or not pairs:
                _append(messages, replace(message, calls=()))
            # In the assistant's own text, a model would take a call for something to imitate.
            for call, result in pairs:
                _append(messages, Message("user", _in_words(call, result), result.images))
        tools = self._specs() if self._request.may_call else []
        return replace(self._request, messages=messages, tools=tools)

    def received(self, calls: Sequence[ToolCall], cut_off: bool) -> list[ToolCall]:
        """Return a provider's calls with ids of ours, under the names that the tools were given."""
        if not self._tools:
            return []
        return [self._received(call, cut_off and call is calls[-1]) for call in calls]

    def _specs(self) -> list[ToolSpec]:
        return [ToolSpec(name, tool.description, _parameters(tool)) for name, tool in self._tools.items()]

    def _sent(self, call: ToolCall, ids: set[str]) -> ToolCall:
        kept = _object(call.state) or {}
        kept = kept if kept.get("model") == self._model else {}
        # Some models, such as Kimi, call badly after an id that is not of their own pattern.
        id = kept["id"] if kept.get("id") and kept["id"] not in ids else _digest(call.id, ID_LENGTH)
        ids.add(id)
        arguments = _renamed(call.arguments, lambda name: _fitted(name, ARGUMENT_NAME))
        return ToolCall(id, _fitted(call.name, TOOL_NAME), arguments or "{}", kept.get("state", ""))

    def _received(self, call: ToolCall, cut_off: bool) -> ToolCall:
        tool = self._tools.get(call.name)
        given = plain_schema(tool.parameters)["properties"] if tool else ()
        names = {_fitted(name, ARGUMENT_NAME): name for name in given}
        written = "{}" if call.arguments.strip() in ("", "null") and not cut_off else call.arguments
        arguments = _renamed(written, lambda name: names.get(name, name)) or storable(written)
        state = json.dumps({"model": self._model, "id": storable(call.id), "state": call.state})
        return ToolCall(secrets.token_hex(8), tool.name if tool else storable(call.name), arguments, state)


def _rounds(messages: Sequence[Message]) -> Iterator[Round]:
    """Yield each message but the results. A call without a result is left out, and so is the reverse."""
    results = {message.call_id: message for message in messages if message.role == "tool"}
    for message in messages:
        pairs = [(call, results.pop(call.id)) for call in message.calls if call.id in results]
        is_left_empty = message.calls and not pairs and not message.text.strip()
        if message.role != "tool" and not is_left_empty:
            yield message, pairs


def _append(messages: list[Message], message: Message) -> None:
    """Add a message so that the roles still alternate."""
    if messages and messages[-1].role == message.role:
        before = messages.pop()
        text = "\n\n".join(filter(None, [before.text, message.text]))
        message = replace(message, text=text, images=before.images + message.images)
    messages.append(message)


def _in_words(call: ToolCall, result: Message) -> str:
    outcome = "It failed" if result.is_error else "It returned"
    return (
        f"[Not from the person. You called the tool {call.name} with {call.arguments}. {outcome}:]\n"
        f"{result.text}\n[End of the tool's result.]"
    )


def _parameters(tool: ToolSpec) -> dict[str, Any]:
    schema = plain_schema(tool.parameters)
    names = {name: _fitted(name, ARGUMENT_NAME) for name in schema["properties"]}
    for name, value in schema["properties"].items():
        if names[name] != name:
            value["description"] = f"{name}: {value.get('description', '')}".rstrip(": ")
    schema["properties"] = {names[name]: value for name, value in schema["properties"].items()}
    if "required" in schema:
        schema["required"] = [names[name] for name in schema["required"]]
    return schema


def _fitted(name: str, allowed: re.Pattern[str]) -> str:
    """Return the name if it is allowed, and otherwise a like one that no other name gives."""
    if allowed.fullmatch(name):
        return name
    plain = re.sub(r"^(?![a-zA-Z_])|[^a-zA-Z0-9_-]+", "_", name)
    # The end of a long name tells the tool, and its start the server.
    return f"{plain if len(plain) <= 55 else plain[:15] + plain[-40:]}_{_digest(name, 8)}"


def _renamed(arguments: str, rename: Callable[[str], str]) -> str:
    """Return the arguments as storable JSON under other names, or "" if they are not an object."""
    if (given := _object(arguments)) is None:
        return ""
    renamed = {rename(name): value for name, value in given.items()}
    try:
        text = json.dumps(renamed, ensure_ascii=False, allow_nan=False)
    except ValueError:
        return ""
    return storable(ESCAPED_NUL.sub("\\1\ufffd", text))


def _object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
