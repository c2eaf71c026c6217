"""Read an account's facts, with their sources."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from conversations import reading
from conversations.models import Conversation, Fact, FactSource, Turn
from conversations.reading import content_refused
from conversations.recall.languages import words
from pippa.accounts.models import Account
from pippa.errors import Gone, NotFound

LONGEST_QUERY = 200


@dataclass(frozen=True)
class Source:
    conversation_id: UUID
    title: str
    request_id: UUID
    seq: int
    said_at: datetime
    quote: str


@dataclass(frozen=True)
class Entry:
    """A fact as the person sees it."""

    id: UUID
    text: str
    status: str
    said_at: datetime
    outdated_at: datetime | None
    by_hand: bool
    edited: bool
    private: bool
    imported_from: str
    sources: list[Source]


@dataclass(frozen=True)
class Page:
    results: list[Entry]
    next: str | None


def fact(account: Account, public_id: UUID, *, forgotten_too: bool = False) -> Fact:
    found = account.facts.filter(public_id=public_id).first()
    if found is None or (found.status == Fact.Status.WITHDRAWN and not forgotten_too):
        raise NotFound("fact_not_found", _("There is no such fact."))
    if found.status == Fact.Status.FORGOTTEN and not forgotten_too:
        raise Gone("fact_forgotten", _("That fact has been forgotten."))
    return found


def page(
    account: Account, *, q: str = "", status: str = "", limit: int | None = None, cursor: str = ""
) -> Page:
    """Return the facts that hold every word of `q`, newest first. Without `limit`, return them all."""
    listed = account.facts.filter(status__in=[each for each in Fact.KNOWN if status in ("", each)])
    for word in words.split(q[:LONGEST_QUERY]):
        listed = listed.filter(Q(folded__contains=word) | Q(pk__in=_with_stem(account, word)))
    if q.strip() and not words.split(q):
        listed = listed.filter(text__contains=q.strip())
    if cursor:
        moment, pk = reading.position(cursor)
        listed = listed.filter(Q(said_at__lt=moment) | Q(pk__lt=pk), said_at__lte=moment)
    found = list(listed.order_by("-said_at", "-pk")[: limit and limit + 1])
    if limit is None or len(found) <= limit:
        return Page(entries(found), None)
    return Page(entries(found[:limit]), reading.cursor_at(found[limit - 1].said_at, found[limit - 1].pk))


def _with_stem(account: Account, word: str) -> QuerySet[Fact]:
    term = words.whole(word) if words.is_paired(word) else words.stem(word)
    return Fact.objects.filter(terms__account=account, terms__term=words.fingerprint(term))


def entry(of: Fact) -> Entry:
    return entries([of])[0]


def entries(facts: Sequence[Fact]) -> list[Entry]:
    found = _sources(FactSource.objects.filter(fact__in=facts, turn__conversation__kept_apart=False))
    return [
        Entry(
            each.public_id,
            each.text,
            each.status,
            each.said_at,
            each.outdated_at,
            each.by_hand,
            edited=each.changed_at is not None,
            private=each.private,
            imported_from=each.imported_from,
            sources=found[each.pk],
        )
        for each in facts
    ]


def sources(of: Fact) -> list[Source]:
    """Return every turn that still says it, so that the person can erase them once it is forgotten."""
    return _sources(of.sources.all())[of.pk]


def _sources(rows: QuerySet[FactSource]) -> dict[int, list[Source]]:
    """Group sources by fact, oldest first. Of a turn's copies, the oldest that is left stands for all."""
    rows = (
        rows.filter(turn__conversation__state=Conversation.State.OPEN)
        .exclude(turn__status=Turn.Status.ERASED)
        .select_related(None)
        .select_related("turn__conversation")
        .defer("turn__text")
    )
    first = {(row.fact_id, row.turn.copy_key): row for row in rows.order_by("-turn_id")}
    by_fact = defaultdict(list)
    for row in sorted(first.values(), key=lambda row: (row.turn.said_at, row.turn_id)):
        turn, conversation = row.turn, row.turn.conversation
        by_fact[row.fact_id].append(
            Source(
                conversation.public_id, conversation.title, turn.request_id, turn.seq, turn.said_at, row.quote
            )
        )
    return by_fact


def noted(turn: Turn) -> list[Fact]:
    """Return what was learnt from a turn. It takes no query if `reading.for_display` loaded the turn."""
    if turn.conversation.kept_apart:
        return []
    return [source.fact for source in turn.fact_sources.all() if source.fact.status in Fact.KNOWN]


def for_models(account_id: int, *, private: bool = False) -> QuerySet[Fact]:
    """Return the facts that may be sent: for a `private` conversation, the private ones too."""
    # What a content filter refused would have every prompt refused.
    refused = FactSource.objects.filter(content_refused("turn__"), fact=OuterRef("pk"))
    known = Fact.objects.filter(account=account_id, status__in=Fact.KNOWN).exclude(Exists(refused))
    return known if private else known.filter(private=False)


def forgotten_sources() -> QuerySet[FactSource]:
    """Return the sources of forgotten facts, whose turns reach no other conversation."""
    return FactSource.objects.filter(fact__status=Fact.Status.FORGOTTEN)
