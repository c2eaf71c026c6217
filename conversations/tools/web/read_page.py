"""The `read_page` tool."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from conversations.llm import tokens
from conversations.memory.document_outline import outline
from conversations.models import Document
from conversations.tools import long_pages
from conversations.tools.base import Arguments, Context, KeptPage, Result, Source, Tool, ToolError
from conversations.tools.web import addresses, coverage, known_addresses, pages
from conversations.tools.web.pages import NotRead, Page
from pippa.base.http import guard

LINKS_SHARE = 0.15
"""Of a result that cannot hold the whole page."""
FOUND_SHARE = 0.8
"""Of such a result, for the passages, if the model said what to look for."""
MOST_LINKS = 100
MOST_PASTED = 3
"""The addresses in one message that are read for a model without tools."""
FRAME_TOKENS = 10

CALL_AGAIN = "For more, call again with `find`, or with `start` (from 0 to {length})."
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
    """What is summarised counts as read, and excerpts as nothing."""
    is_behind: bool = False
    """More summaries are on their way."""


def _run(context: Context, arguments: Arguments) -> Result:
    if not (url := addresses.normalised(arguments["url"])):
        raise NotRead(guard.Reason.INVALID)
    page = pages.fetch(url, context.stopped)
    write = partial(_result, context, arguments, url, page)
    is_long = tokens.estimate(page.text) > _room(context, page)
    if not (is_long or _is_by_engine(context)):
        return write(None)
    # A model that asks for a place in the page has no need of summaries.
    wants_all = is_long and arguments.get("start") is None and not arguments.get("find")
    notes = {"url": page.url, "note": page.note, "is_whole": page.is_whole}
    return replace(write(None), page=KeptPage(page.title, page.text, notes, write if wants_all else None))


def _is_by_engine(context: Context) -> bool:
    """Say whether the model takes no tools, and so could not open the page again."""
    return context.step is not None and context.step.round == 0


def _heading(context: Context, page: Page) -> str:
    too_many = _is_by_engine(context) and len(addresses.pasted(context.turn.text)) > MOST_PASTED
    return _lines(tokens.head(page.title, context.room // 10), page.note, TOO_MANY if too_many else "")


def _room(context: Context, page: Page) -> int:
    return context.room - tokens.estimate(_heading(context, page)) - FRAME_TOKENS


def _result(context: Context, arguments: Arguments, url: str, page: Page, stored: Document | None) -> Result:
    question = arguments.get("find") or _without_addresses(context.turn.text)
    chosen = _select(context, page, arguments, question, stored)
    room = _room(context, page) - tokens.estimate(chosen.note + chosen.text)
    links = _links_that_fit(page.links, question, room)
    listed = "Links:\n" + "".join(map(_line, links)).rstrip() if links else ""
    # An address in a summary is a model's wording, which the page itself may not have given.
    quoted = (each for each in addresses.written(chosen.text) if stored is None or each in page.text)
    return Result(
        "\n\n".join(filter(None, [_lines(_heading(context, page), chosen.note), chosen.text, listed])),
        sources=[Source(page.title, page.url)],
        notes={
            known_addresses.NOTE: sorted({url, page.url, *quoted, *(link.url for link in links)}),
            coverage.NOTE: [chosen.start, chosen.end, page.is_whole and chosen.end == len(page.text)],
            coverage.BEHIND: chosen.is_behind,
        },
    )


def _needs_consent(context: Context, arguments: Arguments) -> bool:
    # What is no address at all fails with nothing sent, so there is nothing to allow.
    url = addresses.normalised(arguments["url"])
    return bool(url) and not known_addresses.is_known(context.turn, url)


def _select(
    context: Context, page: Page, arguments: Arguments, question: str, stored: Document | None
) -> _Selection:
    start, length, room = arguments.get("start"), len(page.text), _room(context, page)
    if not start and tokens.estimate(page.text) <= room:
        return _Selection(page.text, end=length)
    room -= int(room * LINKS_SHARE) if page.links else 0
    # Some models send every argument, with 0 or "" for those that they do not mean.
    if start is None or (start == 0 and arguments.get("find")):
        more = "" if _is_by_engine(context) else CALL_AGAIN.format(length=length)
        share = FOUND_SHARE if arguments.get("find") else long_pages.PASSAGES_SHARE
        document = stored or outline(0, page.text)
        short = long_pages.abridge(page.text, document, room - tokens.estimate(more), question, share)
        quoted = long_pages.passages(short.spans, (page.text[first:end] for first, end, _ in short.spans))
        return _Selection(
            short.stand_in.text + quoted,
            f"{short.stand_in.note} {more}".strip(),
            end=short.read_up_to,
            is_behind=stored is not None and coverage.is_behind(short.stand_in, context.turn.conversation),
        )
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
