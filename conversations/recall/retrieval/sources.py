"""Where a question's passages may come from, and how much each side of a conversation counts."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from django.db.models import Q, QuerySet

from conversations.models import Conversation, Turn
from conversations.recall.index import fulltext, keys, volumes
from conversations.recall.models import Volume
from conversations.recall.retrieval.matching import Scope

SIDE_EXPONENT = 0.75
LEAST_SIDE_WEIGHT = 0.1
EVEN_TOKENS = 200
"""Added to both sides' totals, so that a few short turns prove nothing about who writes more."""


def draws_on_others(conversation: Conversation) -> bool:
    return conversation.account.recall_across and not conversation.kept_apart


@dataclass(frozen=True)
class Sides:
    """What a passage of each side counts for. The side that writes less has 1."""

    typed: float = 1
    answered: float = 1

    @classmethod
    def of(cls, typed_tokens: int | None, answer_tokens: int | None) -> "Sides":
        ratio = ((answer_tokens or 0) + EVEN_TOKENS) / ((typed_tokens or 0) + EVEN_TOKENS)
        # In whole doublings, so that two people who talk about as much count the same.
        weight = max(0.5 ** (int(abs(math.log2(ratio))) * SIDE_EXPONENT), LEAST_SIDE_WEIGHT)
        return cls(answered=weight) if ratio > 1 else cls(typed=weight)


class Sources:
    """A conversation's first `turn_count` turns and, if it draws on them, the account's other ones."""

    def __init__(self, conversation: Conversation, turn_count: int, wanted: Callable[[int], bool]) -> None:
        """`wanted` says, by seq, which of the conversation's own turns may be recalled."""
        self.conversation = conversation
        self._turn_count, self._wanted = turn_count, wanted
        rows = volumes.of(conversation.account_id, conversation.pk)
        by_id = {row.conversation_id: row for row in rows}
        self._own, self._account = by_id.get(conversation.pk) or Volume(), by_id.get(None) or Volume()
        self.sides = {conversation.pk: Sides.of(self._own.typed_tokens, self._own.answer_tokens)}
        others = Conversation.objects.visible().filter(account=conversation.account_id, turn_count__gt=0)
        self.across = draws_on_others(conversation) and others.exclude(pk=conversation.pk).exists()
        self._closed: set[int] = set()
        self._replaced: set[int] = set()
        if self.across:
            self._closed = Conversation.objects.closed_to(conversation)

    def allows(self, key: int) -> bool:
        source = keys.conversation_id(key)
        if source == self.conversation.pk:
            return self._wanted(keys.seq(key))
        return self.across and source not in self._closed and keys.turn_start(key) not in self._replaced

    def is_elsewhere(self, key: int) -> bool:
        return keys.conversation_id(key) != self.conversation.pk

    def load(self, found: Iterable[int]) -> None:
        """Read the sides of these keys' conversations, and close those that turn out not to be open."""
        if not (ids := set(map(keys.conversation_id, found)) - self.sides.keys()):
            return
        others = Conversation.objects.visible().shared_with(self.conversation).filter(pk__in=ids)
        rows = others.values_list("pk", "family", "volume__typed_tokens", "volume__answer_tokens")
        for pk, family, typed_tokens, answer_tokens in rows:
            self.sides[pk] = Sides.of(typed_tokens, answer_tokens)
            # An edited question would match its old version best, and bring back the answer to that.
            if family == self.conversation.family and self.conversation.fork_before_seq:
                self._replaced.add(keys.of_turn(pk, self.conversation.fork_before_seq))
        self._closed |= ids - self.sides.keys()

    def turns(self, own_before: int) -> QuerySet[Turn]:
        """Return the turns that may be chosen by date: others', and this conversation's before a seq."""
        own = Q(conversation=self.conversation, seq__lt=own_before)
        others = ~Q(conversation=self.conversation) & Q(conversation__kept_apart=False)
        others &= Q() if self.conversation.private else Q(conversation__private=False)
        turns = Turn.objects.filter(account=self.conversation.account_id).exclude(status=Turn.Status.ERASED)
        return turns.filter(own | others if self.across else own)

    def here(self) -> Scope:
        pk = self.conversation.pk
        return Scope(
            fulltext.conversation_scope(pk),
            fulltext.typed_scope(fulltext.conversation_scope(pk)),
            _rounded(max(self._own.passage_count, 2 * self._turn_count)),
            lambda sample: keys.seq(max(sample)) / max(self._turn_count, 1),
            self._unsaid(),
        )

    def elsewhere(self) -> Scope:
        term = fulltext.account_scope(self.conversation.account_id)
        count = _rounded(max(self._account.passage_count, 2 * self._turn_count))
        return Scope(
            term, fulltext.typed_scope(term), count, partial(_share_of_account, self._account), self._unsaid()
        )

    def _unsaid(self) -> range:
        pk = self.conversation.pk
        return range(keys.of_turn(pk, self._turn_count + 1), keys.of_turn(pk + 1, 0))


def _rounded(passage_count: int) -> int:
    """Round up to a power of two, so that storing a question seldom changes how it would be ranked."""
    return 1 << max(passage_count, 32).bit_length()


def _share_of_account(volume: Volume, sample: list[int]) -> float:
    """Estimate from conversation ids, which is rough, but puts common terms in the right order."""
    first, last = keys.conversation_id(min(sample)), keys.conversation_id(max(sample))
    of_conversations = (last - first) / (max(volume.newest_conversation_id, last) - first + 1)
    return of_conversations + keys.seq(max(sample)) / max(volume.turn_count, 1)
