"""Search all of a person's conversations, a page at a time."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, Self
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from conversations import reading
from conversations.models import Conversation, Turn
from conversations.recall.index import backlog, fulltext
from conversations.recall.search import hits
from conversations.recall.search.filters import NO_FILTERS, Filters
from conversations.recall.search.hits import Hit
from conversations.recall.search.query import SearchQuery
from conversations.recall.search.snippets import Snippet
from pippa.accounts.models import Account
from pippa.errors import Refusal

PAGE = 20
LONGEST_QUERY = 500
MOST_EXCERPTS = 2
_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Result:
    conversation_id: UUID | None
    title: str
    request_id: UUID | None
    seq: int | None
    created_at: datetime
    in_title: bool
    superseded: bool
    snippet: Snippet
    project_id: UUID | None = None
    """Set in place of the conversation and the turn for a project's file, whose name is the title."""


@dataclass(frozen=True)
class Page:
    results: list[Result]
    next: str | None


class Position(NamedTuple):
    """A hit's place among the results, lowest first. It stays the same while turns come and go."""

    tier: int
    age: int
    negated_key: int

    @classmethod
    def of(cls, tier: int, hit: Hit) -> Self:
        return cls(tier, (_END_OF_TIME - hit.said_at) // timedelta(microseconds=1), -hit.key)

    @classmethod
    def parse(cls, cursor: str) -> Self:
        try:
            tier, age, negated_key = map(int, cursor.split("_"))
        except ValueError:
            raise Refusal("invalid", _("That cursor did not come from this list.")) from None
        return cls(tier, age, negated_key)

    def __str__(self) -> str:
        return "_".join(map(str, self))


def search(
    account: Account,
    query: str,
    *,
    limit: int = PAGE,
    cursor: str = "",
    within: Conversation | None = None,
    filters: Filters = NO_FILTERS,
) -> Page:
    """Find the turns and titles that hold every word: the exact phrase first, and otherwise the newest."""
    backlog.finish_said(account.pk)
    parsed = SearchQuery(query)
    after = Position.parse(cursor) if cursor else None
    # Earlier pages are found again and skipped, which is what keeps their turns and copies out of this one.
    ranked = _without_repeats(_ranked(account, parsed, within, filters))
    found = list(islice((each for each in ranked if after is None or each[0] > after), limit + 1))
    results = [
        _result(hit if within else _in_listed_version(hit), parsed) for _position, hit in found[:limit]
    ]
    return Page(results, str(found[limit - 1][0]) if len(found) > limit else None)


def turn_ids(account_id: int, query: str, limit: int) -> list[int]:
    """Find the best turns for the admin, where each copy is a row of its own."""
    turns = hits.Turns(account_id, fulltext.account_scope(account_id))
    found: set[int] = set()
    for hit in chain.from_iterable(map(turns.meeting, SearchQuery(query).tiers())):
        assert hit.turn
        found.add(hit.turn.pk)
        if len(found) == limit:
            break
    return list(found)


def _ranked(
    account: Account, parsed: SearchQuery, within: Conversation | None, filters: Filters
) -> Iterator[tuple[Position, Hit]]:
    scope = fulltext.conversation_scope(within.pk) if within else fulltext.account_scope(account.pk)
    span = filters.span(account)
    turns = hits.Turns(
        account.pk,
        scope,
        span,
        filters.passage_test(),
        filters.project.file_log_id if filters.project else None,
    )
    titles = hits.Titles(_titled(account, within, filters))
    for tier, conditions in enumerate(parsed.tiers()):
        named = [hit for hit in titles.meeting(conditions) if not span or span[0] <= hit.said_at <= span[1]]
        for hit in heapq.merge(turns.meeting(conditions), named, key=partial(Position.of, tier)):
            yield Position.of(tier, hit), hit


def _titled(account: Account, within: Conversation | None, filters: Filters) -> QuerySet[Conversation]:
    """Return the conversations whose titles are searched. Nobody spoke a title."""
    own = Conversation.objects.filter(account=account)
    titled = own.visible().filter(pk=within.pk) if within else own.listed()
    if filters.speaker:
        return titled.none()
    return titled.filter(project=filters.project) if filters.project else titled


def _without_repeats(ranked: Iterator[tuple[Position, Hit]]) -> Iterator[tuple[Position, Hit]]:
    """Keep one hit for a turn, its copies and its edits, and a title's if no hit has shown it yet."""
    places: set[tuple[int, int]] = set()
    turns: set[UUID | None] = set()
    titles: set[tuple[UUID, str]] = set()
    for position, hit in ranked:
        title = hit.conversation.family, hit.conversation.title
        turn = hit.turn.copy_key if hit.turn else None
        own_places = _places(hit)
        is_repeat = title in titles if hit.in_title else turn in turns or not places.isdisjoint(own_places)
        if not is_repeat:
            yield position, hit
            turns.add(turn)
        titles.add(title)
        places |= own_places


def _places(hit: Hit) -> set[tuple[int, int]]:
    """Return the conversation and seq of a turn and, if it is an edit, of the turn that it replaced."""
    conversation = hit.conversation
    if hit.in_title or hit.turn is None or not conversation.has_versions:
        return set()
    is_edit = conversation.version_of and conversation.fork_before_seq == hit.turn.seq
    holders = [conversation.pk, conversation.fork_of_id] if is_edit else [conversation.pk]
    return {(holder, hit.turn.seq) for holder in holders if holder}


def _in_listed_version(hit: Hit) -> Hit:
    """Point a hit at the version that its row opens, if that has a copy of the turn."""
    if hit.turn is None or not hit.conversation.superseded:
        return hit
    copies = Turn.objects.filter(account=hit.turn.account_id, copy_key=hit.turn.copy_key)
    listed = copies.filter(conversation__in=reading.versions(hit.conversation).listed())
    copy = listed.select_related("conversation").defer("text").first()
    return replace(hit, conversation=copy.conversation, turn=copy) if copy else hit


def _result(hit: Hit, parsed: SearchQuery) -> Result:
    snippet = Snippet.joining(Snippet.around(text, parsed.spans(text)) for text in hit.texts[:MOST_EXCERPTS])
    if (
        hit.turn
        and hit.conversation.state == Conversation.State.FILES
        and (project := hit.conversation.project)
    ):
        name = "".join(each.name for each in hit.turn.attachments)
        return Result(None, name, None, None, hit.said_at, False, False, snippet, project.public_id)
    return Result(
        conversation_id=hit.conversation.public_id,
        title=hit.conversation.title,
        request_id=hit.turn.request_id if hit.turn else None,
        seq=hit.turn.seq if hit.turn else None,
        created_at=hit.said_at,
        in_title=hit.in_title,
        superseded=hit.conversation.superseded,
        snippet=snippet,
    )
