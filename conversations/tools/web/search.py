"""The `web_search` tool."""

from collections.abc import Iterable
from functools import partial
from urllib.parse import unquote

from django.utils import translation

from conversations.llm import tokens
from conversations.tools.base import Arguments, Context, Result, Source, Tool, ToolError
from conversations.tools.web import addresses, known_addresses
from conversations.tools.web.engines import Hit, SearchEngine, SearchError

HEADING = "Search results. You have these snippets, and have not read the pages.\n"


def tool(engine: SearchEngine) -> Tool:
    return Tool(
        name="web_search",
        description="Search the web, for what is recent or what you do not know. Gives titles and addresses.",
        parameters={"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
        run=partial(_run, engine),
        outside=True,
    )


def _run(engine: SearchEngine, context: Context, arguments: Arguments) -> Result:
    if not (query := arguments["query"]).strip():
        raise ToolError("The query is empty.")
    try:
        with translation.override(None):
            hits = _that_fit(engine.search(query), context.room - tokens.estimate(HEADING))
    except SearchError as error:
        raise ToolError(f"The search failed. {error} Say that you could not search.") from None
    if not hits:
        return Result("The search found nothing.")
    given = {url for hit in hits for url in (hit.url, *addresses.pasted(hit.snippet))}
    return Result(
        HEADING + "".join(map(_entry, hits)).rstrip(),
        sources=[Source(hit.title, hit.url) for hit in hits],
        notes={known_addresses.NOTE: sorted(url for url in given if not _repeats(url, query))},
    )


def _that_fit(hits: Iterable[Hit], room: int) -> list[Hit]:
    """Keep the best hits whole, and always the first."""
    kept: list[Hit] = []
    for hit in hits:
        if (room := room - tokens.estimate(_entry(hit))) < 0 and kept:
            break
        kept.append(hit)
    return kept


def _entry(hit: Hit) -> str:
    return f"\n{hit.title}\n{hit.url}\n{hit.snippet}\n"


def _repeats(url: str, query: str) -> bool:
    """Say whether the query holds the address. An engine may offer any such address as a hit."""
    return unquote(url).partition("://")[2].rstrip("/").lower() in unquote(query).lower()


def _refuse(context: Context, arguments: Arguments) -> Result:
    raise ToolError("The web is switched off, so nothing was searched. Say so.")


SWITCHED_OFF = Tool("web_search", "", {"type": "object"}, _refuse)
"""For a message that was sent with the switch on, and is answered while the web is off."""
