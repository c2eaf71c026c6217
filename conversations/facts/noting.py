"""Turn what a message says into facts, with respect for what is known, edited and forgotten.

Everything here runs inside a write.
"""

from collections.abc import Sequence
from datetime import datetime

from conversations.facts import matching, remembering, store, subjects
from conversations.log.writing import Write
from conversations.models import Fact, FactSource, Turn


def note_requests(write: Write, turn: Turn) -> None:
    """Keep what the message asks Pippa to remember."""
    for text, quote in remembering.requests(turn.text):
        note(write, turn, text, quote)


def note(
    write: Write,
    turn: Turn,
    text: str,
    quote: str,
    *,
    replaces: Fact | None = None,
    essential: bool = False,
    kept: Sequence[FactSource] = (),
) -> Fact:
    """Add the turn as a source of the fact that says this, which may be a new one.

    `kept` is what was drawn from the turn earlier, perhaps by another model in other words.
    """
    fact = (
        _kept_on_request(turn, text, quote)
        or matching.restated(text, quote, kept)
        or existing(turn.account_id, text, turn.said_at, replaces)
    )
    private = turn.conversation.private
    if fact is None:
        fact = store.create(turn.account_id, text, essential=essential, private=private, said_at=turn.said_at)
    elif essential and fact.text:
        Fact.objects.filter(pk=fact.pk).update(essential=True)
    # A private fact's text may draw on other private ones, so only the same words said openly clear it.
    if fact.private and not private and fact.folded == store.fold(text):
        Fact.objects.filter(pk=fact.pk).update(private=False)
    store.add_source(write, fact, turn, quote)
    store.follow_sources(write, [fact.pk])
    if replaces and fact.status != Fact.Status.FORGOTTEN:
        _put_in_order(replaces, fact, turn)
    return fact


def was_forgotten(account_id: int, text: str) -> bool:
    forgotten = Fact.objects.filter(account=account_id, status=Fact.Status.FORGOTTEN)
    return store.was_wording_of(forgotten, text)


def existing(account_id: int, text: str, said_at: datetime, replaces: Fact | None = None) -> Fact | None:
    """Find the fact that this statement repeats. The person's own changes count as having said it."""
    facts = Fact.objects.filter(account=account_id).order_by("pk")
    for same in facts.filter(folded=store.fold(text)):
        # To say again what has been outdated since is to go back to it, which is news.
        if same.outdated_at is None or said_at < same.outdated_at:
            return same
    for changed in facts.exclude(changed_at=None):
        if store.wording_hash(changed, text) in changed.former_wordings:
            is_news = changed.status == Fact.Status.FORGOTTEN or changed == replaces
            if not is_news or (changed.changed_at and said_at <= changed.changed_at):
                return changed
    return None


def _kept_on_request(turn: Turn, text: str, quote: str) -> Fact | None:
    """Find the fact that already keeps these words as they were written, so that a model adds no second."""
    asked = {each for _text, each in remembering.requests(turn.text) if _is_about(each, text, quote)}
    source = turn.fact_sources.filter(quote__in=asked).first()
    return source.fact if source else None


def _is_about(request: str, text: str, quote: str) -> bool:
    """Say whether a proposal restates a request. Its quote may take in other sentences, with other facts."""
    if request not in quote:
        return quote in request
    return subjects.overlap(text, request) >= subjects.overlap(text, quote.replace(request, " "))


def _put_in_order(known: Fact, new: Fact, turn: Turn) -> None:
    """Let the later statement replace the earlier one. History is read after what was said since."""
    latest = store.latest(known)
    if latest.sources.filter(turn=turn).exists():
        return
    if _last_said(latest) <= turn.said_at:
        store.replace(known, new)
    elif _last_said(new) < _last_said(latest):
        store.replace(new, known)


def _last_said(fact: Fact) -> datetime:
    return max([fact.changed_at or fact.said_at, *store.times_said(fact)])
