"""Choose the tools that a model is told of, within their share of the budget."""

import json
from collections.abc import Sequence

from conversations.llm import tokens
from conversations.llm.budget import Budget
from conversations.memory.toolset import Toolset
from conversations.models import Conversation, Turn
from conversations.providers import ToolSpec
from conversations.providers.tools.schemas import plain_schema
from conversations.tools import registry
from conversations.tools.base import Context, Tool

SMALLEST_WINDOW = 8000
SHARE = 0.25
MOST_TOOLS = 128
"""OpenAI refuses more."""


def takes_tools(budget: Budget) -> bool:
    return budget.takes_tools and budget.window >= SMALLEST_WINDOW


def available(context: Context) -> list[Tool]:
    """List the turn's tools. Nobody is present for a reminder's turn, so it gets those that only read."""
    return [tool for tool in registry.tools_for(context) if not (tool.changes and context.turn.by_pippa)]


def within_budget(tools: Sequence[Tool], budget: Budget) -> Toolset:
    """Describe those that fit, in order."""
    specs: list[ToolSpec] = []
    used = 0
    for tool in tools:
        described = json.dumps(
            [tool.name, tool.description, plain_schema(tool.parameters)], ensure_ascii=False
        )
        size = tokens.estimate(described) + tokens.MESSAGE_OVERHEAD
        if used + size <= budget.total * SHARE and len(specs) < MOST_TOOLS:
            specs.append(ToolSpec(tool.name, tool.description, tool.parameters))
            used += size
    return Toolset(tuple(specs), used, left_out=len(specs) < len(tools))


def for_next_question(conversation: Conversation, question: str, budget: Budget) -> Toolset:
    """Describe the tools that a draft would get."""
    if not takes_tools(budget):
        return Toolset()
    draft = Turn(
        account=conversation.account,
        conversation=conversation,
        seq=conversation.turn_count + 1,
        text=question,
    )
    return within_budget(available(Context(draft, budget)), budget)
