"""Where a question's passages may come from, and how much each side of a conversation counts."""

import math
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet

from conversations.models import Conversation, Turn
from conversations.models.conversations import ConversationQuerySet, Reader
from conversations.recall.index import fulltext, keys, volumes
from conversations.recall.index.fulltext import Region
from conversations.recall.models import Volume
from conversations.recall.retrieval.matching import Scope
from pippa.base.prepared import among, prepared

SIDE_EXPONENT = 0.75
LEAST_SIDE_WEIGHT = 0.1
EVEN_TOKENS = 200
"""Added to both sides' totals, so that a few short turns prove nothing about who writes more."""
MOST_IN_PROJECT_SCOPE = 48
"""A look-up names each of a project's conversations. Older ones are found through the whole account's."""


class Place(Enum):
    HERE = auto()
    PROJECT = auto()
    ELSEWHERE = auto()


def draws_on_all(conversation: Conversation) -> bool:
    return conversation.account.recall_across and not conversation.kept_apart


def draws_on_others(conversation: Conversation) -> bool:
    return conversation.project_id is not None or draws_on_all(conversation)


def drawn_on(conversation: Conversation) -> QuerySet[Conversation]:
    """Return the conversations, and the projects' files, that this one may recall."""
    readable = Conversation.objects.with_files()
    if draws_on_all(conversation):
        return readable.shared_with(conversation)
    return readable.in_project_with(conversation)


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
    """A conversation's first `turn_count` turns, its project, and any others that it draws on."""

    def __init__(
        self,
        conversation: Conversation,
        turn_count: int,
        wanted: Callable[[int], bool],
        whole_files: Container[int] = (),
    ) -> None:
        """`wanted` says, by seq, which of the conversation's own turns may be recalled.

        `whole_files` are the turns of its project's file log that the prompt holds already.
        """
        self.conversation, self._own_id = conversation, conversation.pk
        self._turn_count, self._wanted = turn_count, wanted
        rows = _volumes(conversation.account_id, conversation.pk)
        by_id = {row.conversation_id: row for row in rows}
        self._own, self._account = by_id.get(conversation.pk) or Volume(), by_id.get(None) or Volume()
        self.sides = {conversation.pk: Sides.of(self._own.typed_tokens, self._own.answer_tokens)}
        self.across = draws_on_all(conversation) and bool(_another(conversation.account_id, conversation.pk))
        columns = _members(conversation) if conversation.project_id else []
        self.in_project = {pk: count or 0 for pk, _, count in columns}
        """How many passages each of the project's conversations has: its files first, then the latest."""
        self.file_logs = {pk for pk, state, _ in columns if state == Conversation.State.FILES}
        self._whole_files = whole_files
        self._closed: set[int] = set()
        self._replaced: set[int] = set()
        if self.across:
            self._closed = set(_closed_to(reader=conversation.as_reader)) - self.in_project.keys()

    def allows(self, key: int) -> bool:
        source = keys.conversation_id(key)
        if source == self._own_id:
            return self._wanted(keys.seq(key))
        if source in self._closed or keys.turn_start(key) in self._replaced:
            return False
        if source in self.in_project:
            return source not in self.file_logs or keys.seq(key) not in self._whole_files
        return self.across

    def place(self, key: int) -> Place:
        source = keys.conversation_id(key)
        if source == self._own_id:
            return Place.HERE
        return Place.PROJECT if source in self.in_project else Place.ELSEWHERE

    def others(self) -> dict[Place, Scope]:
        """Return where to look up passages of other conversations."""
        scopes = {Place.PROJECT: self._project()} if self.in_project else {}
        if self.across or len(self.in_project) > MOST_IN_PROJECT_SCOPE:
            scopes[Place.ELSEWHERE] = self._elsewhere()
        return scopes

    def load(self, found: Iterable[int]) -> None:
        """Read the sides of these keys' conversations, and close those that turn out not to be open."""
        if not (ids := set(map(keys.conversation_id, found)) - self.sides.keys()):
            return
        rows = _shared(list(ids), reader=self.conversation.as_reader)
        for pk, state, family, typed_tokens, answer_tokens in rows:
            if state == Conversation.State.FILES:
                self.file_logs.add(pk)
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
        others &= ~Q(conversation__state=Conversation.State.FILES)
        members = self.in_project.keys() - self.file_logs
        own |= Q(conversation__in=among(members)) if members else Q()
        turns = Turn.objects.filter(account=self.conversation.account_id).exclude(status=Turn.Status.ERASED)
        return turns.filter(own | others if self.across else own)

    def here(self) -> Scope:
        pk = self.conversation.pk
        term = fulltext.conversation_scope(pk)
        return Scope(
            Region(term, keys.of_conversation(pk)),
            Region(fulltext.typed_scope(term)),
            _rounded(max(self._own.passage_count, 2 * self._turn_count)),
            lambda sample: keys.seq(max(sample)) / max(self._turn_count, 1),
            self._unsaid(),
        )

    def _project(self) -> Scope:
        counts = dict(sorted(islice(self.in_project.items(), MOST_IN_PROJECT_SCOPE)))
        scopes = [fulltext.conversation_scope(pk) for pk in counts]
        return Scope(
            Region(fulltext.any_scope(scopes)),
            Region(fulltext.any_scope(map(fulltext.typed_scope, scopes))),
            _rounded(sum(counts.values())),
            partial(_share_of_project, counts),
            self._unsaid(),
        )

    def _elsewhere(self) -> Scope:
        term = fulltext.account_scope(self.conversation.account_id)
        count = _rounded(max(self._account.passage_count, 2 * self._turn_count))
        share = partial(_share_of_account, self._account)
        return Scope(Region(term), Region(fulltext.typed_scope(term)), count, share, self._unsaid())

    def _unsaid(self) -> tuple[int, int]:
        return keys.of_turn(self._own_id, self._turn_count + 1), keys.of_conversation(self._own_id)[1]


_volumes = prepared(volumes.of)


@prepared
def _closed_to(*, reader: Reader) -> QuerySet[Conversation, int]:
    return Conversation.objects.closed_to(reader)


@prepared
def _shared(ids: list[int], *, reader: Reader) -> QuerySet[Conversation, Any]:
    shared = Conversation.objects.with_files().shared_with(reader).with_keys(ids)
    return shared.values_list("pk", "state", "family", "volume__typed_tokens", "volume__answer_tokens")


def _others(conversation_id: int) -> ConversationQuerySet:
    return Conversation.objects.with_files().filter(turn_count__gt=0).exclude(pk=conversation_id)


@prepared
def _another(account_id: int, conversation_id: int) -> QuerySet[Conversation, int]:
    latest_first = _others(conversation_id).filter(account=account_id).order_by("-revision")
    return latest_first.values_list("pk", flat=True)[:1]


def _members(conversation: Conversation) -> list[tuple[int, str, int | None]]:
    members = _others(conversation.pk).in_project_with(conversation).order_by("state", "-updated_at")
    return list(members.values_list("pk", "state", "volume__passage_count"))


def _rounded(passage_count: int) -> int:
    """Round up to a power of two, so that storing a question seldom changes how it would be ranked."""
    return 1 << max(passage_count, 32).bit_length()


def _share_of_project(counts: dict[int, int], sample: list[int]) -> float:
    """Estimate from the passages of the conversations before the sample's last, and half of that one's."""
    last = keys.conversation_id(max(sample))
    spanned = sum(count for pk, count in counts.items() if pk < last) + counts.get(last, 0) / 2
    return max(spanned, len(sample)) / max(sum(counts.values()), len(sample))


def _share_of_account(volume: Volume, sample: list[int]) -> float:
    """Estimate from conversation ids, which is rough, but puts common terms in the right order."""
    first, last = keys.conversation_id(min(sample)), keys.conversation_id(max(sample))
    of_conversations = (last - first) / (max(volume.newest_conversation_id, last) - first + 1)
    return of_conversations + keys.seq(max(sample)) / max(volume.turn_count, 1)
