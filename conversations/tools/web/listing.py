"""The web's tools for a turn, and the calls that the engine makes without being asked by a model."""

from conversations.tools.base import Context, EngineCall, Tool
from conversations.tools.web import addresses, config, known_addresses, read_page, search
from conversations.tools.web.engines.base import shortened


def tools(context: Context) -> list[Tool]:
    engine = config.search_engine()
    return [search.tool(engine), read_page.TOOL] if engine else []


def engine_calls(context: Context, model_has_tools: bool) -> list[EngineCall]:
    """Search if the switch was on, and read pasted addresses for a model that cannot."""
    turn = context.turn
    reads = not model_has_tools and known_addresses.is_own_text(turn)
    pasted = addresses.pasted(turn.text) if reads else []
    query = shortened(turn.text) if turn.search_web else ""
    if not (pasted or query):
        return []
    if (engine := config.search_engine()) is None:
        return [EngineCall(search.SWITCHED_OFF, {"query": query})] if query else []
    calls = [EngineCall(search.tool(engine), {"query": query})] if query else []
    return calls + [EngineCall(read_page.TOOL, {"url": url}) for url in pasted[: read_page.MOST_PASTED]]
