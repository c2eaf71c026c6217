"""Quote the pages that a conversation's earlier turns read, for a question that may be about them.

The engine makes this call itself, for any model, and nothing is fetched. It is a step and not a part of the
history, so that a page's words reach no summary, and a reply that has them asks before it changes anything.
"""

from collections.abc import Sequence
from functools import partial

from django.db.models import F

from conversations.llm import tokens
from conversations.models import Step, Turn
from conversations.models.steps import RECALL_PAGES
from conversations.reading import content_refused
from conversations.recall.retrieval import query_terms
from conversations.tools import long_pages, references
from conversations.tools.base import Arguments, Context, EngineCall, Result, Tool
from conversations.tools.web import addresses, coverage

FOLLOW_UPS = 3
"""For so many turns after it was read, a page is quoted whatever the question's words."""
MOST_SEARCHED = 5
MOST_QUOTED = 3
LEAST_ROOM = 300
"""Less than this is of no use for a page, so a small window gets fewer."""


def engine_calls(context: Context, model_has_tools: bool) -> list[EngineCall]:
    turn = context.turn
    if not turn.conversation.has_pages or query_terms.is_small_talk(turn.text):
        return []
    if not (reads := _wanted(turn)):
        return []
    return [EngineCall(Tool(RECALL_PAGES, "", {"type": "object"}, partial(_run, reads)), {})]


def _wanted(turn: Turn) -> list[Step]:
    """Return the steps whose pages match the question, and then those that were read just before it."""
    before = turn.conversation.turns.filter(seq=turn.seq - 1).values_list("text", flat=True)
    questions = [turn.text, *(before if query_terms.follows_up(turn.text) else ())]
    matching, recent = [], []
    for read in _latest_reads(turn):
        if read.page and any(long_pages.is_about(question, read.page.text) for question in questions):
            matching.append(read)
        elif turn.seq - read.turn.seq <= FOLLOW_UPS:
            recent.append(read)
    return [*matching, *recent][:MOST_QUOTED]


def _latest_reads(turn: Turn) -> list[Step]:
    """Return the last step to read each address, newest first. One in the question is to be read afresh."""
    earlier = turn.conversation.turns.filter(seq__lt=turn.seq).exclude(content_refused())
    shown = Step.objects.filter(turn__in=earlier, attempt=F("turn__reply__attempt"), status=Step.Status.DONE)
    reads = shown.exclude(page=None).order_by("-turn__seq", "-position")
    latest: dict[str, int] = {}
    for url, key in reads.values_list("page__notes__url", "pk"):
        latest.setdefault(url, key)
    pasted = addresses.pasted(turn.text)
    keys = [key for url, key in latest.items() if url not in pasted][:MOST_SEARCHED]
    return list(reads.filter(pk__in=keys).select_related("page", "turn").defer("turn__text"))


def _run(reads: Sequence[Step], context: Context, arguments: Arguments) -> Result:
    turn, reads = context.turn, reads[: max(context.room // LEAST_ROOM, 1)]
    parts, in_part, is_behind = [], False, False
    for read, page in ((read, read.page) for read in reads if read.page):
        part = references.PagePart(
            request_id=read.turn.request_id, copy_key=read.turn.copy_key, page_id=page.public_id
        )
        room = context.room // len(reads) - tokens.estimate(references.page_heading(page.name, page.notes))
        if tokens.estimate(page.text) <= room:
            part.spans = [(0, len(page.text), 0)]
        else:
            document = long_pages.request_summaries(turn, page, read_in=read.turn)
            short = long_pages.abridge(page.text, document, room, turn.text)
            part.note, part.spans = short.stand_in.note, short.spans
            part.stand_in = (short.stand_in.newest_summary_id, short.stand_in.room)
            in_part |= short.read_up_to < document.length
            is_behind |= coverage.is_behind(short.stand_in, turn.conversation)
        in_part |= not page.notes["is_whole"]
        parts.append(part)
    notes = {coverage.RECALLED_IN_PART: in_part, coverage.BEHIND: is_behind}
    return Result(references=references.stored(*parts), notes=notes)
