"""The job that has the summary model read an account's waiting messages for facts, a batch at a time."""

from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import QuerySet

from conversations.facts import backlog, instructions, listing, noting, proposals, related
from conversations.facts.proposals import Proposal
from conversations.llm import budget as budgets
from conversations.llm import completion, selection, tokens
from conversations.llm.budget import Budget
from conversations.llm.config import Role
from conversations.llm.erasure_watch import Erased, ErasureWatch
from conversations.llm.privacy import NoPrivateModel, Origin
from conversations.log.writing import writing
from conversations.models import Conversation, Fact, FactReading, Turn
from conversations.providers import Address
from conversations.recall.languages import english, korean, words
from conversations.workers.jobs import RetryLater
from pippa.accounts.models import Account

MOST_KNOWN = 50
LEAST_ROOM = 60
REPLY_TOKENS = 400
_ACKNOWLEDGEMENTS = {"ok", "okay", "yes", "no", "응", "네", "아니"}


@dataclass(frozen=True)
class Batch:
    turns: list[Turn]
    messages: list[str]
    known: list[Fact]

    @property
    def copy_keys(self) -> list[UUID]:
        return [turn.copy_key for turn in self.turns]

    @property
    def origin(self) -> Origin:
        return Origin(self.turns[0].account_id).including(
            conversations=(turn.conversation_id for turn in self.turns),
            facts=(fact.pk for fact in self.known),
        )


def learn(account_id: int) -> bool:
    """Read one batch, and say whether to look for another."""
    if not backlog.waiting(account_id).exists():
        return False
    if not Account.objects.get(pk=account_id).learn_facts:
        _leave_unread(account_id, backlog.waiting(account_id))
        return False
    watch = ErasureWatch(account_id)
    if not (turns := _like_the_first(_next_turns(account_id))):
        return True
    keys = [turn.copy_key for turn in turns]
    try:
        model = selection.model_for(Role.SUMMARIES, turns[0].conversation)
    except NoPrivateModel:
        with writing(account_id):
            backlog.mark_failed(account_id, keys, unusable=False)
        if backlog.waiting(account_id).filter(tried_at=None).exists():
            return True
        raise
    if selection.is_built_in(model):
        _leave_unread(account_id, backlog.waiting(account_id).filter(copy_key__in=keys))
        return True
    budget = budgets.for_model(model).for_background()
    batch = _fit(account_id, turns, budget)
    with suppress(completion.WindowShrank, Erased):
        _store(account_id, batch, _ask(account_id, batch, replace(budget, origin=batch.origin), watch), watch)
    return True


def _leave_unread(account_id: int, readings: QuerySet[FactReading]) -> None:
    """Take messages out of the queue. They are offered once they can be read."""
    with writing(account_id):
        readings.delete()


def _like_the_first(turns: list[Turn]) -> list[Turn]:
    """Keep those that can share a request. A fact may draw on any of its messages, so privacy must match."""
    readers = {each: _reader(each) for each in {turn.conversation for turn in turns}}
    return [turn for turn in turns if readers[turn.conversation] == readers[turns[0].conversation]]


def _reader(conversation: Conversation) -> tuple[bool, Address] | None:
    with suppress(NoPrivateModel):
        return conversation.private, selection.model_for(Role.SUMMARIES, conversation)
    return None


def _next_turns(account_id: int) -> list[Turn]:
    """Return the next messages that are worth a request, and take the others out of the queue."""
    keys = [reading.copy_key for reading in backlog.next_batch(account_id)]
    copies = backlog.readable(account_id).filter(copy_key__in=keys).select_related("conversation")
    # A message is private only if all its copies are, so one that is not comes last and wins.
    turns = {turn.copy_key: turn for turn in copies.order_by("-conversation__private")}
    empty = [key for key, turn in turns.items() if _says_nothing(proposals.own_words(turn.text))]
    if empty or len(turns) < len(keys):
        with writing(account_id):
            backlog.waiting(account_id).filter(copy_key__in=set(keys) - turns.keys()).delete()
            backlog.mark_done(account_id, empty)
    return [turns[key] for key in keys if key in turns and key not in empty]


def _says_nothing(message: str) -> bool:
    rest = korean.SMALL_TALK.sub(" ", english.SMALL_TALK.sub(" ", words.fold(message[:200])))
    return len(message) <= 200 and set(words.split(rest)) <= _ACKNOWLEDGEMENTS


def _fit(account_id: int, turns: list[Turn], budget: Budget) -> Batch:
    """Take as many messages as fit one request, and the known facts that fit beside them."""
    fixed = tokens.estimate(instructions.INSTRUCTIONS) + tokens.estimate(proposals.request([], []))
    room = budget.total - fixed - 2 * tokens.MESSAGE_OVERHEAD
    if room < LEAST_ROOM:
        raise RetryLater("The summary model's window is too small to learn facts.")
    wrapping = tokens.estimate(instructions.MESSAGE)
    left = for_messages = min(room * 2 // 3, backlog.BATCH_TOKENS)
    messages: list[str] = []
    for turn in turns:
        message = _ends(proposals.own_words(turn.text), for_messages - wrapping)
        left -= tokens.estimate(message) + wrapping
        if messages and left < 0:
            break
        messages.append(message)
    turns = turns[: len(messages)]
    room -= tokens.estimate(proposals.request([], messages))
    known = []
    for fact in _nearest_facts(account_id, turns, messages):
        if (cost := tokens.estimate(f"[{MOST_KNOWN}] {fact.text}\n")) <= room:
            known.append(fact)
            room -= cost
    return Batch(turns, messages, sorted(known, key=lambda fact: fact.pk))


def _ends(message: str, room: int) -> str:
    """Cut the middle out of a long paste. A person's own words come before it or after it."""
    if tokens.estimate(message) <= room:
        return message
    gap = "\n[…]\n"
    half = (room - tokens.estimate(gap)) // 2
    return tokens.head(message, half) + gap + tokens.head(message[::-1], half)[::-1]


def _nearest_facts(account_id: int, turns: list[Turn], messages: list[str]) -> list[Fact]:
    current = (
        listing.for_models(account_id, private=turns[0].conversation.private)
        .filter(status=Fact.Status.CURRENT)
        # What these very messages asked to have remembered would look like old news.
        .exclude(pk__in=Fact.objects.filter(sources__turn__in=turns))
    )
    keys = related.find(account_id, messages, MOST_KNOWN)
    nearest = current.in_bulk(keys)
    others = current.exclude(pk__in=keys).order_by("-essential", "-said_at", "-pk")
    return [*(nearest[key] for key in keys if key in nearest), *others[: MOST_KNOWN - len(nearest)]]


def _ask(account_id: int, batch: Batch, budget: Budget, watch: ErasureWatch) -> list[Proposal]:
    known = [fact.text for fact in batch.known]
    request = proposals.request(known, batch.messages)
    try:
        reply = completion.ask(budget, instructions.INSTRUCTIONS, request, expected=REPLY_TOKENS, watch=watch)
        return proposals.parse(reply.text, known, batch.messages)
    except completion.WindowShrank:
        raise
    except (proposals.Unusable, completion.ContentRefused) as error:
        with writing(account_id):
            backlog.mark_failed(account_id, batch.copy_keys, unusable=True)
        raise RetryLater(str(error) or "The model's reply held no list of facts.") from error
    except RetryLater:
        with writing(account_id):
            backlog.mark_failed(account_id, batch.copy_keys, unusable=False)
        raise


def _store(account_id: int, batch: Batch, proposed: list[Proposal], watch: ErasureWatch) -> None:
    with writing(account_id) as write:
        # A fact's text may draw on any message or known fact of the request, whichever one it quotes.
        if watch.is_stale() or not Account.objects.filter(pk=account_id, learn_facts=True).exists():
            return
        kept = {turn: list(turn.fact_sources.all()) for turn in batch.turns}
        for turn in batch.turns:
            if not kept[turn]:
                noting.note_requests(write, turn)
        for each in proposed:
            turn = batch.turns[each.message]
            replaces = None if each.replaces is None else batch.known[each.replaces]
            if each.quote in turn.text:
                noting.note(
                    write,
                    turn,
                    each.text,
                    each.quote,
                    replaces=replaces,
                    essential=each.essential,
                    kept=kept[turn],
                )
        backlog.mark_done(account_id, batch.copy_keys)
        backlog.resume_postponed(account_id)
