"""Offer memories and instructions from another product, and apply those that the person accepts."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from itertools import islice
from typing import Annotated, Self
from uuid import UUID, uuid5

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import AfterValidator, model_validator

from conversations import limits
from conversations.facts import memory_lists, store
from conversations.log import projects
from conversations.log.importing.records import Code, Moment, Record, Text
from conversations.log.writing import writing
from conversations.models import Fact, Project, Suggestion
from conversations.workers import jobs
from pippa.accounts.models import LONGEST_INSTRUCTIONS, Account
from pippa.base.text import one_line
from pippa.errors import Conflict, NotFound, Refusal, TooLarge

# Ids are derived under this, so changing it would offer again all that was declined.
NAMESPACE = UUID("0b6f5a3e-52d4-4f0e-8a41-7c9d2e6b3f18")
BATCH_OFFERS = 100
BATCH_DECISIONS = 10


class Offered(StrEnum):
    NEW = "new"
    KNOWN = "known"
    """It is waiting already, or was accepted, declined or forgotten."""
    TOO_MANY = "too_many"


class SuggestionRecord(Record):
    """A suggestion in an import or an export. Without `id`, that derives from its words."""

    id: UUID | None = None
    kind: Suggestion.Kind = Suggestion.Kind.FACT
    status: Suggestion.Status = Suggestion.Status.WAITING
    source: Code = Suggestion.PASTED
    project_id: UUID | None = None
    said_at: Moment | None = None
    text: Annotated[Text, AfterValidator(str.strip)] = ""

    @model_validator(mode="after")
    def _settle(self) -> Self:
        is_fact = self.kind == Suggestion.Kind.FACT
        self.text = one_line(self.text, limits.FACT_CHARACTERS) if is_fact else self.text
        if bool(self.text) != (self.status == Suggestion.Status.WAITING):
            raise ValueError("a suggestion has a text while it is waiting, and only then")
        if not (self.id or self.text):
            raise ValueError("a decided suggestion needs its id")
        return self

    @cached_property
    def public_id(self) -> UUID:
        return self.id or uuid5(NAMESPACE, f"{self.kind} {self.project_id} {store.fold(self.text)}")


def from_list(source: str, text: str, *, prose: bool = False) -> Iterator[SuggestionRecord]:
    for statement in memory_lists.statements(text, prose=prose):
        yield SuggestionRecord(source=source, text=statement.text, said_at=statement.said_at)


def waiting(account: Account) -> QuerySet[Suggestion]:
    """Return those that are undecided, instructions first, each with its `project_name`."""
    project = account.projects.filter(public_id=OuterRef("project_id"))
    undecided = account.suggestions.filter(status=Suggestion.Status.WAITING)
    return undecided.annotate(project_name=Subquery(project.values("name"))).order_by("-kind", "pk")


def records(account: Account) -> Iterator[SuggestionRecord]:
    fields = [name for name in SuggestionRecord.model_fields if name != "id"]
    for row in account.suggestions.order_by("pk").values("public_id", *fields):
        yield SuggestionRecord(id=row.pop("public_id"), **row)


def paste(account: Account, text: str) -> Counter[Offered]:
    if len(text) > limits.PASTED_MEMORY_CHARACTERS:
        raise TooLarge(_("A list of memories can hold 100,000 characters at most."))
    if counts := offer(account, from_list(Suggestion.PASTED, text)):
        return counts
    raise Refusal("invalid", _("Paste the memories, one to a line."))


def offer(account: Account, arriving: Iterable[SuggestionRecord]) -> Counter[Offered]:
    """Store the suggestions that are new, and count what became of those that were waiting."""
    counts: Counter[Offered] = Counter()
    remaining = iter(arriving)
    while batch := list(islice(remaining, BATCH_OFFERS)):
        with writing(account.pk):
            decided = [each for each in batch if each.status != Suggestion.Status.WAITING]
            _keep_decisions(account, decided)
            counts.update(_add(account, [each for each in batch if each.status == Suggestion.Status.WAITING]))
    return counts


def _keep_decisions(account: Account, decided: list[SuggestionRecord]) -> None:
    Suggestion.objects.bulk_create([_row(account, each) for each in decided], ignore_conflicts=True)
    for status in {each.status for each in decided}:
        ids = [each.public_id for each in decided if each.status == status]
        _close(account.suggestions.filter(public_id__in=ids), status)


def _add(account: Account, batch: list[SuggestionRecord]) -> list[Offered]:
    ids = [each.public_id for each in batch]
    held = {
        *account.suggestions.filter(public_id__in=ids).values_list("public_id", flat=True),
        *account.facts.filter(public_id__in=ids).values_list("public_id", flat=True),
    }
    facts = account.facts.filter(folded__in=[store.fold(each.text) for each in batch])
    known = set(facts.values_list("folded", flat=True))
    changed = list(account.facts.exclude(changed_at=None))
    room = limits.SUGGESTIONS - account.suggestions.filter(status=Suggestion.Status.WAITING).count()
    outcomes, rows = [], list[Suggestion]()
    for record in batch:
        if record.kind == Suggestion.Kind.FACT:
            is_known = store.fold(record.text) in known or store.was_wording_of(changed, record.text)
        else:
            is_known = _is_followed(account, record)
        if is_known or record.public_id in held:
            outcomes.append(Offered.KNOWN)
        elif len(rows) >= room:
            outcomes.append(Offered.TOO_MANY)
        else:
            outcomes.append(Offered.NEW)
            held.add(record.public_id)
            rows.append(_row(account, record))
    Suggestion.objects.bulk_create(rows)
    return outcomes


def _is_followed(account: Account, record: SuggestionRecord) -> bool:
    """Say whether these instructions are in use already, or their project has been deleted."""
    if record.project_id is None:
        return record.text in _standing_instructions(account)
    project = account.projects.filter(public_id=record.project_id).first()
    return project is not None and (project.deleted or record.text in project.instructions)


def _row(account: Account, record: SuggestionRecord) -> Suggestion:
    fields = record.model_dump(exclude={"id"}, exclude_none=True)
    return Suggestion(account=account, public_id=record.public_id, **fields)


def decide(account: Account, *, accept: Collection[UUID] = (), decline: Collection[UUID] = ()) -> None:
    """Accept some and decline others. One that has been decided stays as it is."""
    named = {*accept, *decline}
    if len(named) < len(set(accept)) + len(set(decline)):
        raise Refusal("invalid", _("A suggestion cannot be both accepted and declined."))
    if account.suggestions.filter(public_id__in=named).count() < len(named):
        raise NotFound("suggestion_not_found", _("There is no such suggestion."))
    while True:
        with writing(account.pk):
            batch = list(waiting(account).filter(public_id__in=accept)[:BATCH_DECISIONS])
            if not batch:
                _close(account.suggestions.filter(public_id__in=decline), Suggestion.Status.DECLINED)
                return
            for suggestion in batch:
                _apply(account, suggestion)
            _close(account.suggestions.filter(pk__in=[each.pk for each in batch]), Suggestion.Status.ACCEPTED)


def decline_wordings_of(forgotten: Fact) -> None:
    """Decline those that say what a forgotten fact said, inside a write."""
    rows = Suggestion.objects.filter(account=forgotten.account_id, status=Suggestion.Status.WAITING)
    same = [pk for pk, text in rows.values_list("pk", "text") if store.was_wording_of([forgotten], text)]
    _close(rows.filter(pk__in=same), Suggestion.Status.DECLINED)


def decline_for_project(project: Project) -> None:
    """Decline those that were meant for a deleted project's instructions, inside a write."""
    rows = Suggestion.objects.filter(account=project.account_id, project_id=project.public_id)
    _close(rows, Suggestion.Status.DECLINED)


def _close(suggestions: QuerySet[Suggestion], status: Suggestion.Status) -> None:
    """Record a decision and erase the words, inside a write."""
    closed = suggestions.filter(status=Suggestion.Status.WAITING).update(status=status, text="")
    if closed and status == Suggestion.Status.DECLINED:
        jobs.request("scrub", jobs.WHOLE_ENGINE)


def _apply(account: Account, suggestion: Suggestion) -> None:
    if suggestion.kind == Suggestion.Kind.FACT:
        _add_fact(account, suggestion)
    elif suggestion.project_id:
        project = account.projects.filter(public_id=suggestion.project_id, deleted=False).first()
        if project is None:
            message = _("Those notes are for a project that is not here. Import it first, or decline them.")
            raise Conflict("project_missing", message)
        instructions = _extended(project.instructions, suggestion.text)
        projects.update_project(account, project.public_id, instructions=instructions)
    else:
        instructions = _extended(_standing_instructions(account), suggestion.text)
        if len(instructions) > LONGEST_INSTRUCTIONS:
            raise TooLarge(
                _("With these, your instructions would pass 4,000 characters. Copy in what you want.")
            )
        account.instructions = instructions
        account.save(update_fields=["instructions"])


def _add_fact(account: Account, suggestion: Suggestion) -> None:
    same = account.facts.filter(folded=store.fold(suggestion.text), status=Fact.Status.CURRENT)
    if not (same | account.facts.filter(public_id=suggestion.public_id)).exists():
        store.create(
            account.pk,
            suggestion.text,
            public_id=suggestion.public_id,
            said_at=min(suggestion.said_at, timezone.now()),
            by_hand=True,
            imported_from=suggestion.source,
        )


def _standing_instructions(account: Account) -> str:
    return Account.objects.values_list("instructions", flat=True).get(pk=account.pk)


def _extended(instructions: str, more: str) -> str:
    return instructions if more in instructions else f"{instructions}\n\n{more}".strip()
