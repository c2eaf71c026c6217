"""Describe facts for an export, and take them from an import."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Self
from uuid import UUID

from django.db.models import Q
from django.utils import timezone
from pydantic import AfterValidator, Field, model_validator

from conversations import limits
from conversations.facts import backlog, noting, remembering, store
from conversations.log.importing.records import Code, Moment, Record, Text
from conversations.log.writing import Write, writing
from conversations.models import Fact, FactSource, Turn
from pippa.accounts.models import Account
from pippa.base.text import one_line

PAGE_FACTS = 200
BATCH_FACTS = 25


class SourceRecord(Record):
    request_id: UUID
    copy_key: UUID | None = None
    quote: Text = ""


class FactRecord(Record):
    id: UUID
    text: Annotated[Text, AfterValidator(lambda text: one_line(text, limits.FACT_CHARACTERS))] = ""
    forgotten: bool = False
    essential: bool = False
    by_hand: bool = False
    imported_from: Code = ""
    private: bool = False
    said_at: Moment | None = None
    changed_at: Moment | None = None
    former_wordings: list[Code] = Field(default_factory=list)
    replaced_by: UUID | None = None
    sources: list[SourceRecord] = Field(default_factory=list)

    @model_validator(mode="after")
    def _settle(self) -> Self:
        if bool(self.text) == self.forgotten:
            raise ValueError("a fact needs a text, unless it is forgotten")
        self.by_hand = self.by_hand or not (self.sources or self.forgotten)
        return self


def records(account: Account) -> Iterator[FactRecord]:
    facts, last = account.facts.select_related("replaced_by").order_by("pk"), 0
    while page := list(facts.filter(pk__gt=last)[:PAGE_FACTS]):
        last = page[-1].pk
        sources: dict[int, dict[UUID, SourceRecord]] = defaultdict(dict)
        rows = FactSource.objects.filter(fact__in=page).order_by("turn__created_at", "turn_id")
        for pk, request_id, key, quote in rows.values_list(
            "fact", "turn__request_id", "turn__copy_key", "quote"
        ):
            sources[pk].setdefault(key, SourceRecord(request_id=request_id, copy_key=key, quote=quote))
        for fact in page:
            yield FactRecord(
                id=fact.public_id,
                forgotten=fact.status == Fact.Status.FORGOTTEN,
                replaced_by=fact.replaced_by.public_id if fact.replaced_by else None,
                private=fact.private,
                imported_from=fact.imported_from,
                sources=list(sources[fact.pk].values()),
                **{
                    name: getattr(fact, name)
                    for name in ("text", "essential", "by_hand", "said_at", "changed_at", "former_wordings")
                },
            )


def import_facts(account: Account, arriving: Sequence[FactRecord]) -> int:
    """Merge facts whose turns have been imported, and return how many are new.

    Forgetting on either side wins, and otherwise the later edit. One whose sources are erased stays out.
    """
    known = account.facts.exclude(status=Fact.Status.FORGOTTEN)
    had = set(known.values_list("pk", flat=True))
    here: dict[UUID | None, int] = {}
    for first in range(0, len(arriving), BATCH_FACTS):
        with writing(account.pk) as write:
            for record in arriving[first : first + BATCH_FACTS]:
                if fact := _merge(write, account, record):
                    here[record.id] = fact.pk
    for record in arriving:
        if record.id in here and record.replaced_by in here:
            with writing(account.pk):
                pair = known.in_bulk([here[record.id], here[record.replaced_by]])
                if len(pair) == 2 and pair[here[record.id]].replaced_by_id is None:
                    store.replace(pair[here[record.id]], pair[here[record.replaced_by]])
    return len(set(known.values_list("pk", flat=True)) - had)


def _merge(write: Write, account: Account, record: FactRecord) -> Fact | None:
    sources = [(turn, each.quote) for each in record.sources if (turn := _turn(account, each))]
    fact = account.facts.filter(public_id=record.id).first() or _twin(account, record, sources)
    if fact is None:
        if not (sources or record.by_hand or record.forgotten):
            return None
        fact = store.create(
            account.pk,
            record.text,
            public_id=record.id,
            status=Fact.Status.FORGOTTEN if record.forgotten else Fact.Status.CURRENT,
            said_at=record.said_at or timezone.now(),
            imported_from=record.imported_from,
            **record.model_dump(include={"essential", "by_hand", "private", "changed_at", "former_wordings"}),
        )
    elif fact.status != Fact.Status.FORGOTTEN:
        fact.former_wordings += record.former_wordings if fact.public_id == record.id else []
        if record.forgotten:
            store.forget(write, fact, record.changed_at or timezone.now())
        elif record.changed_at and (fact.changed_at is None or fact.changed_at < record.changed_at):
            fact.private |= record.private
            store.reword(write, fact, record.text, record.changed_at)
    if record.forgotten:
        _forget_twins(write, fact, [turn for turn, _quote in sources])
    for turn, quote in sources:
        if not turn.fact_sources.filter(fact=fact).exists():
            store.add_source(write, fact, turn, quote)
    store.follow_sources(write, [fact.pk])
    backlog.mark_done(account.pk, [turn.copy_key for turn, quote in sources if _shows_reading(turn, quote)])
    return fact


def _shows_reading(turn: Turn, quote: str) -> bool:
    """Say whether a model must have read the turn. What it asks to have remembered is kept without one."""
    return all(quote != asked for _text, asked in remembering.requests(turn.text))


def _twin(account: Account, record: FactRecord, sources: list[tuple[Turn, str]]) -> Fact | None:
    """Find the same fact under another id, as two engines learn it from one message."""
    if not sources or record.forgotten:
        return None
    turns = [turn for turn, _quote in sources]
    twin = noting.existing(account.pk, record.text, max(turn.said_at for turn in turns))
    if twin and (twin.status == Fact.Status.FORGOTTEN or twin.sources.filter(turn__in=turns).exists()):
        return twin
    return None


def _forget_twins(write: Write, forgotten: Fact, turns: list[Turn]) -> None:
    learnt_here = Fact.objects.filter(sources__turn__in=turns).exclude(status=Fact.Status.FORGOTTEN)
    for fact in learnt_here.distinct():
        if store.wording_hash(forgotten, fact.text) in forgotten.former_wordings:
            store.forget(write, fact, forgotten.changed_at or timezone.now())


def _turn(account: Account, source: SourceRecord) -> Turn | None:
    """Find a copy of the source's turn that is still here and holds the quote."""
    named = account.turns.filter(request_id=source.request_id).values("copy_key")
    copies = account.turns.filter(Q(copy_key__in=named) | Q(copy_key=source.copy_key or source.request_id))
    left = copies.exclude(status=Turn.Status.ERASED).exclude(conversation__state="deleted")
    return next((turn for turn in left if source.quote in turn.text), None)
