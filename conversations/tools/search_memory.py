"""The tool that searches earlier conversations, files and facts, as recall does for each question."""

from datetime import date, datetime, time, timedelta, tzinfo
from itertools import groupby

from django.db.models import Q
from django.utils import timezone

from conversations.facts import related
from conversations.llm import tokens
from conversations.memory import days, quoting, recalled
from conversations.memory.quoting import Quote
from conversations.models import Conversation, Turn
from conversations.models.log import said_at
from conversations.recall.index import keys
from conversations.recall.languages.calendar import Span
from conversations.recall.retrieval import by_date, ranking
from conversations.recall.retrieval.sources import Sources, draws_on_all
from conversations.tools import references
from conversations.tools.base import Arguments, Context, Result, Tool, ToolError

MOST_TOKENS = 3000
NOTE_TOKENS = 60
FACTS_SHARE = 0.25
MOST_FACTS = 12
OUTDATED_TOKENS = 20
"""For the words that say since when a fact is outdated."""
FIRST_DAY, LAST_DAY = date(1900, 1, 1), date(3000, 1, 1)


def tools(context: Context) -> list[Tool]:
    return [SEARCH_MEMORY]


def _run(context: Context, arguments: Arguments) -> Result:
    turn, query = context.turn, arguments["query"].strip()
    span, room = _span(arguments), min(context.room, MOST_TOKENS) - NOTE_TOKENS
    if not (query or span):
        raise ToolError("Give some words to search for, or the days to look at.")
    facts, spent = _facts(turn.conversation, query, span, int(room * FACTS_SHARE))
    sources = _Sources(turn, span)
    chosen = _fitting(turn, sources, _ranked(turn, sources, query), room - spent)
    notes = [] if chosen or facts else ["Nothing was found. Other words, or another language, may find it."]
    if span and notes and (chosen := _fitting(turn, sources, _sample(turn, sources, span), room)):
        notes = [f"{'Nothing matched those words. ' if query else ''}This is a sample of those days."]
    if not draws_on_all(turn.conversation):
        searched = "project" if turn.conversation.project_id else "conversation"
        notes.append(f"Only this {searched} was searched, as the person has chosen.")
    return Result(" ".join(notes), references.stored(*facts, *_passages(turn.conversation, chosen)))


def _span(arguments: Arguments) -> Span | None:
    first, end = _day(arguments, "after", FIRST_DAY), _day(arguments, "before", LAST_DAY)
    if end < first:
        raise ToolError('"before" must not be earlier than "after".')
    # The same day for both can only mean that day.
    return None if (first, end) == (FIRST_DAY, LAST_DAY) else Span(first, max(end - timedelta(days=1), first))


def _day(arguments: Arguments, name: str, default: date) -> date:
    try:
        day = datetime.fromisoformat(arguments[name]).date() if arguments.get(name) else default
    except ValueError:
        raise ToolError(f'"{name}" must be a date, written as YYYY-MM-DD.') from None
    return min(max(day, FIRST_DAY), LAST_DAY)


def _bounds(span: Span, zone: tzinfo) -> tuple[datetime, datetime]:
    return datetime.combine(span.first, time.min, zone), datetime.combine(span.last, time.max, zone)


class _Sources(Sources):
    """Recall's sources, narrowed to some days before anything is ranked."""

    def __init__(self, turn: Turn, span: Span | None) -> None:
        super().__init__(turn.conversation, turn.seq, lambda seq: 0 < seq <= turn.seq)
        self.within: dict[int, datetime] | None = None
        if span:
            start, end = _bounds(span, turn.conversation.account.zone)
            near = Q(created_at__range=(start, end)) | Q(written_at__range=(start, end))
            columns = ("conversation_id", "seq", "created_at", "written_at")
            rows = self.turns(turn.seq + 1).filter(near).values_list(*columns)
            said = {keys.of_turn(pk, seq): said_at(arrived, written) for pk, seq, arrived, written in rows}
            self.within = {key: moment for key, moment in said.items() if start <= moment <= end}

    def allows(self, key: int) -> bool:
        return (self.within is None or keys.turn_start(key) in self.within) and super().allows(key)


def _ranked(turn: Turn, sources: _Sources, query: str) -> list[int]:
    if not query:
        return []
    now = timezone.localtime(turn.said_at, turn.conversation.account.zone)
    asked = ranking.Query(query, (), now, turn.seq, in_files=True)
    return ranking.rank(sources, asked, weakest=recalled.WEAKEST, in_prompt=lambda passage: False)


def _sample(turn: Turn, sources: _Sources, span: Span) -> list[int]:
    """Choose questions from all over the span, which may be open at either end."""
    zone = turn.conversation.account.zone
    if not (said := [moment.astimezone(zone).date() for moment in (sources.within or {}).values()]):
        return []
    period = by_date.find(sources.turns(turn.seq), [Span(min(said), max(said))], zone)
    return period.keys if period else []


def _fitting(turn: Turn, sources: _Sources, ranked: list[int], room: int) -> list[Quote]:
    quotes = quoting.read(turn.conversation, {*ranked, *map(keys.turn_start, ranked)})
    asking = keys.of_turn(turn.conversation_id, turn.seq)
    best_first = [
        quote
        for key in ranked
        if (quote := quotes.get(key)) and sources.allows(key)
        # The question holds the words that are searched for, and the model has it already.
        if keys.turn_start(key) != asking or quote.file_name
    ]
    return recalled.fitting(best_first, quotes, {turn.text}, room)


def _passages(conversation: Conversation, chosen: list[Quote]) -> list[references.Passages]:
    turns = Turn.objects.filter(account=conversation.account_id, passages__in=[each.key for each in chosen])
    rows = turns.values_list("conversation_id", "seq", "request_id", "copy_key")
    ids = {keys.of_turn(pk, seq): (request_id, copy_key) for pk, seq, request_id, copy_key in rows}
    return [
        references.Passages(
            request_id=ids[start][0], copy_key=ids[start][1], places=[each.key - start for each in of_turn]
        )
        for start, of_turn in groupby(chosen, lambda quote: keys.turn_start(quote.key))
        if start in ids
    ]


def _facts(
    reader: Conversation, query: str, span: Span | None, room: int
) -> tuple[list[references.Facts], int]:
    """Return a reference to the nearest facts that fit, if there are any, and the tokens that they take."""
    nearest = related.find(reader.account_id, [query], 4 * MOST_FACTS) if query else []
    facts = references.readable_facts(reader)
    found = (facts.filter(said_at__range=_bounds(span, reader.account.zone)) if span else facts).in_bulk(
        nearest
    )
    ids, spent = [], tokens.estimate(references.FACTS_HEADING)
    for fact in [found[key] for key in nearest if key in found][:MOST_FACTS]:
        cost = (
            tokens.estimate(f"- {fact.text}\n") + days.MARK_TOKENS + OUTDATED_TOKENS * bool(fact.outdated_at)
        )
        if spent + cost <= room:
            ids.append(fact.public_id)
            spent += cost
    return ([references.Facts(facts=ids)], spent) if ids else ([], 0)


SEARCH_MEMORY = Tool(
    name="search_memory",
    description="Search your earlier conversations and the user's files for what is not shown here.",
    parameters={
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "Key words, in the language that they were said in"},
            "after": {"type": ["string", "null"], "description": "From this day on, as YYYY-MM-DD"},
            "before": {"type": ["string", "null"], "description": "Before this day, as YYYY-MM-DD"},
        },
        "required": ["query"],
    },
    run=_run,
)
