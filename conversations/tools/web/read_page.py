"""The `read_page` tool."""

from collections.abc import Sequence

from conversations.llm import tokens
from conversations.tools.base import Arguments, Context, Result, Source, Tool, ToolError
from conversations.tools.web import addresses, known_addresses, long_pages, pages
from conversations.tools.web.pages import NotRead
from pippa.base.http import guard

LINKS_SHARE = 0.15
"""Of a result that cannot hold the whole page."""
MOST_LINKS = 100
MOST_PASTED = 3
"""The addresses in one message that are read for a model without tools."""
FRAME_TOKENS = 10

EXCERPTS = "It is long, and you have not read it all: these are excerpts. Say so."
CALL_AGAIN = "For more, call again with `find`, or with `start` (from 0 to {length})."
SEND_AGAIN = "For other passages, the user can send the address again with a narrower question."
PART = "These are characters {start} to {end} of {length}."
REST = "You have not read the rest. Say so, or call again with start={end}."
TOO_MANY = f"Only the first {MOST_PASTED} addresses in the message were opened. Say so."


def _run(context: Context, arguments: Arguments) -> Result:
    if not (url := addresses.normalised(arguments["url"])):
        raise NotRead(guard.Reason.INVALID)
    page = pages.fetch(url, context.stopped)
    by_engine = context.step is not None and context.step.round == 0
    too_many = by_engine and len(addresses.pasted(context.turn.text)) > MOST_PASTED
    heading = [tokens.head(page.title, context.room // 10), page.note, TOO_MANY if too_many else ""]
    room = context.room - tokens.estimate("\n".join(heading)) - FRAME_TOKENS
    question = arguments.get("find") or _without_addresses(context.turn.text)
    text_room = int(room * (1 - LINKS_SHARE if page.links else 1))
    if not arguments.get("start") and tokens.estimate(page.text) <= room:
        note, text = "", page.text
    # Some models send every argument, with 0 or "" for those that they do not mean.
    elif arguments.get("start") or ("start" in arguments and not arguments.get("find")):
        note, text = _part(page.text, int(arguments["start"]), text_room)
    else:
        note = f"{EXCERPTS} {SEND_AGAIN if by_engine else CALL_AGAIN.format(length=len(page.text))}"
        text = long_pages.excerpts(page.text, text_room - tokens.estimate(note), question)
    links = _links_that_fit(page.links, question, room - tokens.estimate(note + text))
    listed = "Links:\n" + "".join(map(_line, links)) if links else ""
    given = {url, page.url, *addresses.written(text), *(link.url for link in links)}
    return Result(
        "\n\n".join(filter(None, ["\n".join(filter(None, [*heading, note])), text, listed.rstrip()])),
        sources=[Source(page.title, page.url)],
        notes={known_addresses.NOTE: sorted(given)},
    )


def _needs_consent(context: Context, arguments: Arguments) -> bool:
    # What is no address at all fails with nothing sent, so there is nothing to allow.
    url = addresses.normalised(arguments["url"])
    return bool(url) and not known_addresses.is_known(context.turn, url)


def _part(whole: str, start: int, room: int) -> tuple[str, str]:
    """Return a note on where the part lies, and the part."""
    if start >= len(whole):
        raise ToolError(f"The page has only {len(whole)} characters.")
    text = long_pages.part(whole, start, room - tokens.estimate(PART + REST) - 2 * FRAME_TOKENS)
    end = start + len(text)
    note = f"{PART} {REST}" if end < len(whole) else PART
    return note.format(start=start, end=end, length=len(whole)), text


def _links_that_fit(links: Sequence[Source], question: str, room: int) -> list[Source]:
    """Choose those that match the question, and then the first."""
    chosen = []
    for index in dict.fromkeys(
        [*long_pages.ranked([link.title for link in links], question), *range(len(links))]
    ):
        if (size := tokens.estimate(_line(links[index]))) <= room and len(chosen) < MOST_LINKS:
            chosen.append(index)
            room -= size
    return [links[index] for index in sorted(chosen)]


def _line(link: Source) -> str:
    return f"{link.title}: {link.url}\n"


def _without_addresses(text: str) -> str:
    return " ".join(word for word in text.split() if "://" not in word)


TOOL = Tool(
    name="read_page",
    description="Read a web page or a PDF. Copy its address exactly from the person, a search or a page.",
    parameters={
        "type": "object",
        "properties": {
            "url": {"type": "string"},
            "find": {"type": "string", "description": "In a long page, words to look for."},
            "start": {"type": "integer", "minimum": 0, "description": "In a long page, where to read on."},
        },
        "required": ["url"],
    },
    run=_run,
    outside=True,
    needs_consent=_needs_consent,
)
