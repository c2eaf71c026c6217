"""Tools and calls in OpenAI's "function" format, which Ollama's native API follows too."""

import json
from dataclasses import dataclass, field
from typing import Any

from ..base import Message, ToolCall, ToolSpec
from ..cleaning import storable

REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
"""DeepSeek and Kimi refuse a call that comes back without the reasoning that led to it."""
STREAMED_DETAILS = ("text", "summary")


def described(tool: ToolSpec) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def call_fields(message: Message, parse_arguments: bool = False) -> dict[str, Any]:
    """Return the fields that an assistant message's calls add to it, with the state that they came with."""
    fields: dict[str, Any] = {}
    for call in message.calls:
        state = json.loads(call.state or "{}")
        arguments = json.loads(call.arguments) if parse_arguments else call.arguments
        written = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
        fields |= state.get("message", {})
        fields.setdefault("tool_calls", []).append(written | state.get("call", {}))
    return fields


def result_text(message: Message) -> str:
    """Return a result's text. This format has no field that marks an error."""
    return f"Error: {message.text}" if message.is_error else message.text


@dataclass
class _Draft:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""
    extra: dict[str, Any] = field(default_factory=dict)
    repeats: bool = False
    """Only a repeated name tells it from the call before it."""

    @property
    def is_whole(self) -> bool:
        try:
            return self.arguments.rstrip().endswith("}") and isinstance(json.loads(self.arguments), dict)
        except (ValueError, RecursionError):
            return False


class CallCollector:
    """A buffer that joins a stream's fragments into calls.

    Servers omit or repeat ids, indexes and names, so none of these alone says where a call begins.
    """

    def __init__(self) -> None:
        self._drafts: list[_Draft] = []
        self._reasoning: dict[str, list[str]] = {}
        self._details: list[dict[str, Any]] = []

    def feed(self, delta: dict[str, Any]) -> None:
        for name in REASONING_FIELDS:
            if isinstance(delta.get(name), str):
                self._reasoning.setdefault(name, []).append(delta[name])
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        for position, fragment in enumerate(delta.get("tool_calls") or ()):
            self._add_fragment(fragment, may_repeat=not position)

    def calls(self) -> list[ToolCall]:
        drafts = [draft for draft in self._drafts if draft.arguments or (draft.name and not draft.repeats)]
        message: dict[str, Any] = {name: "".join(parts) for name, parts in self._reasoning.items()}
        if self._details:
            message["reasoning_details"] = self._details
        calls: list[ToolCall] = []
        for draft in drafts:
            state = json.dumps({"message": {} if calls else message, "call": draft.extra}, ensure_ascii=False)
            calls.append(ToolCall(draft.id, draft.name, draft.arguments, storable(state)))
        return calls

    def _add_detail(self, detail: dict[str, Any]) -> None:
        """Join the pieces of one of OpenRouter's blocks, since its signature holds only for the whole."""
        last = self._details[-1] if self._details else {}
        streamed = [name for name in STREAMED_DETAILS if name in last]
        if streamed and all(last.get(name) == detail.get(name) for name in ("type", "index")):
            joined = {name: (last[name] or "") + (detail.get(name) or "") for name in streamed}
            last |= {name: value for name, value in detail.items() if value} | joined
        else:
            self._details.append(dict(detail))

    def _add_fragment(self, fragment: dict[str, Any], may_repeat: bool) -> None:
        function = fragment.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments")
        draft = self._draft_for(fragment.get("index"), str(fragment.get("id") or ""), name, may_repeat)
        draft.name = draft.name or name
        if arguments not in (None, ""):
            # Some gateways open every call with an empty object.
            before = "" if draft.arguments == "{}" and str(arguments).startswith("{") else draft.arguments
            draft.arguments = before + (arguments if isinstance(arguments, str) else json.dumps(arguments))
        if fragment.get("extra_content"):
            # Gemini's thought signature.
            draft.extra["extra_content"] = fragment["extra_content"]

    def _draft_for(self, index: int | None, id: str, name: str, may_repeat: bool) -> _Draft:
        at_index = [draft for draft in self._drafts if index in (None, draft.index)]
        with_id = [draft for draft in at_index if id and draft.id == id]
        last = next(reversed(with_id or at_index), None)
        if last and not (name and last.name):
            return last
        repeats = bool(may_repeat and last and name == last.name and id in ("", last.id))
        if last and repeats and not last.is_whole:
            return last
        self._drafts.append(_Draft(index, id, repeats=repeats))
        return self._drafts[-1]
