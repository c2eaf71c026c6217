"""List the tools that a turn has. Every turn calls these functions, so they must be quick."""

from collections.abc import Callable, Iterable

from conversations.tools import forget, read_attachment, remember, reminders, search_memory
from conversations.tools.base import Context, EngineCall, Tool
from conversations.tools.mcp import tools as mcp
from conversations.tools.web import listing as web
from conversations.tools.web import recall_pages

TOOLS: list[Callable[[Context], Iterable[Tool]]] = [
    # A line for each file. When the descriptions do not all fit the budget, the last are left out.
    search_memory.tools,
    read_attachment.tools,
    remember.tools,
    forget.tools,
    reminders.tools,
    web.tools,
    mcp.tools,
]

ENGINE_CALLS: list[Callable[[Context, bool], Iterable[EngineCall]]] = [
    # Each is told whether the model is offered tools.
    recall_pages.engine_calls,
    web.engine_calls,
]


def tools_for(context: Context) -> list[Tool]:
    return [tool for listing in TOOLS for tool in listing(context)]


def engine_calls(context: Context, *, model_has_tools: bool) -> list[EngineCall]:
    return [call for listing in ENGINE_CALLS for call in listing(context, model_has_tools)]
