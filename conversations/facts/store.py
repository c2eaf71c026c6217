"""Write facts, and keep their status and dates true to their sources. Everything here runs inside a write."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any
from uuid import uuid4

from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import Signal

from conversations.facts import subjects
from conversations.log.writing import Write
from conversations.models import Fact, FactSource, FactTerm, Turn
from conversations.recall.languages import words
from conversations.workers import jobs

fact_changed = Signal()
"""Sent inside a write with `write` and `fact`, which is reworded, forgotten, withdrawn or being erased."""

_SIGNS = re.compile(r"(?<=\w)(?:[+#]+|[-−](?!\w))")
"""The punctuation that tells blood type A+ from A-, and C++ from C#."""


def fold(text: str) -> str:
    """Return the form in which two wordings of a fact count as the same."""
    said = [*words.split(text), *_SIGNS.findall(text)]
    return " ".join(said).removeprefix("the ").removeprefix("user ") or text


def wording_hash(fact: Fact, text: str) -> str:
    return _hash(fact, fold(text))


def was_wording_of(facts: Iterable[Fact], text: str) -> bool:
    """Say whether any of these said this before it was edited or forgotten."""
    folded = fold(text)
    return any(_hash(fact, folded) in fact.former_wordings for fact in facts)


def _hash(fact: Fact, folded: str) -> str:
    return hashlib.sha256(f"{fact.public_id}{folded}".encode()).hexdigest()[:16]


def create(account_id: int, text: str, *, essential: bool = False, **fields: Any) -> Fact:
    fact = Fact.objects.create(
        account_id=account_id,
        text=text,
        folded=fold(text),
        essential=essential or subjects.is_essential(text),
        **{"public_id": uuid4(), **fields},
    )
    _index(fact)
    return fact


def add_source(write: Write, fact: Fact, turn: Turn, quote: str) -> None:
    """Record that this turn says it, and so do the turn's copies."""
    copies = Turn.objects.filter(account=turn.account_id, copy_key=turn.copy_key)
    quote = "" if fact.status == Fact.Status.FORGOTTEN else quote
    FactSource.objects.bulk_create(
        [
            FactSource(fact=fact, turn_id=pk, quote=quote)
            for pk in copies.exclude(status=Turn.Status.ERASED).values_list("pk", flat=True)
        ],
        ignore_conflicts=True,
    )
    copies.exclude(status=Turn.Status.ERASED).update(revision=write.revision)


def replace(old: Fact, new: Fact) -> None:
    """Put `new` after `old` and whatever has replaced it, unless they are in one line already."""
    if latest(old) != latest(new):
        Fact.objects.filter(pk=latest(old).pk).update(replaced_by=new)
        _update_status(new.pk)


def latest(fact: Fact) -> Fact:
    """Return the last of the facts that replaced this one in turn, or the fact itself."""
    return list(_line(fact.pk))[-1]


def reword(write: Write, fact: Fact, text: str, at: datetime) -> None:
    """Change the text, and leave only a hash of the old one, in the database file too."""
    fact.former_wordings = sorted({*fact.former_wordings, wording_hash(fact, fact.text)})
    fact.text, fact.folded, fact.changed_at = text, fold(text), at
    fact.essential = bool(text) and (fact.essential or subjects.is_essential(text))
    fact.save()
    fact.terms.all().delete()
    _index(fact)
    _announce(write, fact)
    write.withdraw()
    jobs.request("scrub", jobs.WHOLE_ENGINE)


def forget(write: Write, fact: Fact, at: datetime) -> None:
    _unlink(fact)
    fact.status, fact.replaced_by, fact.outdated_at = Fact.Status.FORGOTTEN, None, None
    fact.sources.update(quote="")
    reword(write, fact, "", at)


def follow_sources(write: Write, fact_ids: Iterable[int]) -> None:
    """Date each fact by its first source that is not kept apart. Withdraw or erase one that has none."""
    for pk in set(fact_ids):
        fact = Fact.objects.get(pk=pk)
        if fact.status == Fact.Status.FORGOTTEN or fact.by_hand:
            continue
        if not fact.sources.exists():
            _unlink(fact)
            _announce(write, fact)
            fact.delete()
            continue
        mark_private(Fact.objects.filter(pk=pk))
        said = times_said(fact)
        if bool(said) != (fact.status in Fact.KNOWN):
            _announce(write, fact)
        Fact.objects.filter(pk=pk).update(
            status=Fact.Status.CURRENT if said else Fact.Status.WITHDRAWN,
            said_at=min(said, default=fact.said_at),
        )
        _update_status(pk)


def mark_private(facts: QuerySet[Fact]) -> None:
    """Mark those that were said in a private conversation, and in none that every model may draw on."""
    sources = FactSource.objects.filter(fact=OuterRef("pk"))
    public = sources.filter(turn__conversation__private=False, turn__conversation__kept_apart=False)
    private = sources.filter(turn__conversation__private=True)
    facts.filter(Exists(private), ~Exists(public), private=False, by_hand=False).update(private=True)


def times_said(fact: Fact) -> list[datetime]:
    turns = Turn.objects.filter(fact_sources__fact=fact, conversation__kept_apart=False)
    return [turn.said_at for turn in turns.only("created_at", "written_at")]


def _line(pk: int | None) -> Iterator[Fact]:
    """Yield a fact, what replaced it, what replaced that, and so on."""
    while pk:
        fact = Fact.objects.get(pk=pk)
        yield fact
        pk = fact.replaced_by_id


def _update_status(pk: int) -> None:
    """Mark a fact and those before it as outdated, each if a later one is known, and else as current."""
    waiting = [pk]
    while waiting:
        line = _line(waiting.pop())
        fact = next(line)
        later = next((each for each in line if each.status in Fact.KNOWN), None)
        Fact.objects.filter(pk=fact.pk, status__in=Fact.KNOWN).update(
            status=Fact.Status.OUTDATED if later else Fact.Status.CURRENT,
            outdated_at=later.said_at if later else None,
        )
        waiting += fact.replaces.values_list("pk", flat=True)


def _unlink(fact: Fact) -> None:
    """Take a fact out of its line, as if it had never replaced anything."""
    earlier = list(fact.replaces.values_list("pk", flat=True))
    fact.replaces.update(replaced_by=fact.replaced_by_id)
    for pk in earlier:
        _update_status(pk)


def _index(fact: Fact) -> None:
    FactTerm.objects.bulk_create(
        FactTerm(account_id=fact.account_id, fact=fact, term=term)
        for term in {
            *words.fingerprints(fact.text).split(),
            *map(words.fingerprint, subjects.terms(fact.text)),
        }
    )


def _announce(write: Write, fact: Fact) -> None:
    """Give its source turns a new revision, so that screens redraw what was noted under them."""
    turns = Turn.objects.filter(fact_sources__fact=fact).exclude(status=Turn.Status.ERASED)
    turns.update(revision=write.revision)
    fact_changed.send(Fact, write=write, fact=fact)
