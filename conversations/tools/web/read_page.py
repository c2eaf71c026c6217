"""The `read_page` tool."""

from collections.abc import Sequence
from dataclasses import dataclass

from conversations.llm import tokens
from conversations.tools.base import Arguments, Context, Result, Source, Tool, ToolError
from conversations.tools.web import addresses, coverage, known_addresses, long_pages, pages
from conversations.tools.web.pages import NotRead, Page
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


@dataclass(frozen=True)
class _Selection:
    """What a result holds of a page's text."""

    text: str
    note: str = ""
    start: int = 0
    end: int = 0
    """Excerpts count as nothing read."""


def _run(context: Context, arguments: Arguments) -> Result:
    if not (url := addresses.normalised(arguments["url"])):
        raise NotRead(guard.Reason.INVALID)
    page = pages.fetch(url, context.stopped)
    by_engine = context.step is not None and context.step.round == 0
    too_many = by_engine and len(addresses.pasted(context.turn.text)) > MOST_PASTED
    heading = _lines(tokens.head(page.title, context.room // 10), page.note, TOO_MANY if too_many else "")
    room = context.room - tokens.estimate(heading) - FRAME_TOKENS
    question = arguments.get("find") or _without_addresses(context.turn.text)
    chosen = _select(page, arguments, question, room, by_engine=by_engine)
    links = _links_that_fit(page.links, question, room - tokens.estimate(chosen.note + chosen.text))
    listed = "Links:\n" + "".join(map(_line, links)).rstrip() if links else ""
    given = {url, page.url, *addresses.written(chosen.text), *(link.url for link in links)}
    return Result(
        "\n\n".join(filter(None, [_lines(heading, chosen.note), chosen.text, listed])),
        sources=[Source(page.title, page.url)],
        notes={
            known_addresses.NOTE: sorted(given),
            coverage.NOTE: [chosen.start, chosen.end, page.is_whole and chosen.end == len(page.text)],
        },
    )


def _needs_consent(context: Context, arguments: Arguments) -> bool:
    # What is no address at all fails with nothing sent, so there is nothing to allow.
    url = addresses.normalised(arguments["url"])
    return bool(url) and not known_addresses.is_known(context.turn, url)


def _select(page: Page, arguments: Arguments, question: str, room: int, *, by_engine: bool) -> _Selection:
    start, length = arguments.get("start"), len(page.text)
    if not start and tokens.estimate(page.text) <= room:
        return _Selection(page.text, end=length)
    room -= int(room * LINKS_SHARE) if page.links else 0
    # Some models send every argument, with 0 or "" for those that they do not mean.
    if start is None or (start == 0 and arguments.get("find")):
        note = f"{EXCERPTS} {SEND_AGAIN if by_engine else CALL_AGAIN.format(length=length)}"
        return _Selection(long_pages.excerpts(page.text, room - tokens.estimate(note), question), note)
    if (start := int(start)) >= length:
        raise ToolError(f"The page has only {length} characters.")
    text = long_pages.part(page.text, start, room - tokens.estimate(PART + REST) - 2 * FRAME_TOKENS)
    end = start + len(text)
    note = f"{PART} {REST}" if end < length else PART
    return _Selection(text, note.format(start=start, end=end, length=length), start, end)


def _links_that_fit(links: Sequence[Source], question: str, room: int) -> list[Source]:
    """Choose those that match the question, and then the first."""
    chosen: list[int] = []
    for index in dict.fromkeys(
        [*long_pages.ranked([link.title for link in links], question), *range(len(links))]
    ):
        if (size := tokens.estimate(_line(links[index]))) <= room and len(chosen) < MOST_LINKS:
            chosen.append(index)
            room -= size
    return [links[index] for index in sorted(chosen)]


def _line(link: Source) -> str:
    return f"{link.title}: {link.url}\n"


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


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
