"""Tools and calls in Anthropic's format, in which a message is a list of blocks."""

import json
from typing import Any

from ..base import ToolCall, ToolSpec
from ..cleaning import storable

Block = dict[str, Any]

THINKING = ("thinking", "redacted_thinking")
STREAMED = ("text", "thinking", "signature", "partial_json")


def described(tool: ToolSpec) -> Block:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}


def with_calls(text: list[Block], calls: tuple[ToolCall, ...]) -> list[Block]:
    """Return an assistant message's blocks. One that has thinking must go back exactly as it came."""
    blocks = [] if any(call.state for call in calls) else list(text)
    for call in calls:
        blocks += json.loads(call.state or "[]")
        blocks.append(
            {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        )
    return blocks


class CallCollector:
    """A buffer that joins a stream's events into calls, each with the blocks before it as its state."""

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._at_index: dict[int | None, Block] = {}

    def feed(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "content_block_start", "content_block": dict(block)}:
                self._blocks.append(block)
                self._at_index[event.get("index")] = block
            case {"type": "content_block_delta", "delta": dict(delta)}:
                block = self._at_index.get(event.get("index"), {})
                for name in delta.keys() & STREAMED:
                    block[name] = (block.get(name) or "") + (delta[name] or "")

    def calls(self) -> list[ToolCall]:
        has_thinking = any(block.get("type") in THINKING for block in self._blocks)
        calls, before = [], list[Block]()
        for block in self._blocks:
            if block.get("type") == "tool_use":
                whole = json.dumps(block["input"]) if block.get("input") else ""
                state = storable(json.dumps(before, ensure_ascii=False)) if has_thinking else ""
                arguments = block.get("partial_json") or whole
                calls.append(ToolCall(block.get("id") or "", block.get("name") or "", arguments, state))
                before = []
            elif block.get("type") in THINKING or (block.get("text") or "").strip():
                before.append(block)
        return calls
