"""Asks a provider with tools, one round at a time."""

import json

from conversations.providers import Call, Message, Request, ToolCall, ToolSpec
from tests.conversations.providers.calls import TIMEOUT_SECONDS, take_until

QUESTION = [Message("system", "You are Pippa."), Message("user", "What is the weather?")]
WEATHER = ToolSpec(
    "weather", "Get the weather.", {"type": "object", "properties": {"city": {"type": "string"}}}
)
CLOCK = ToolSpec("clock", "Get the time.", {"type": "object"})


def ask(address, *later, tools=(WEATHER, CLOCK), may_call=True):
    request = Request([*QUESTION, *later], 50, 8192, tools=tools, may_call=may_call)
    with Call(address, request, stall_seconds=TIMEOUT_SECONDS) as call:
        return take_until(call)


def calls_in(pieces):
    return [piece for piece in pieces if isinstance(piece, ToolCall)]


def asked_for(pieces):
    return [(call.name, json.loads(call.arguments)) for call in calls_in(pieces)]


def answered(calls, text=""):
    """The messages of a round in which every call returned "Result 1", "Result 2"…"""
    results = [Message("tool", f"Result {n}", call_id=call.id) for n, call in enumerate(calls, 1)]
    return [Message("assistant", text, calls=tuple(calls)), *results]
