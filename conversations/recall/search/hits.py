"""Find every turn and every title that meets a search's conditions, newest first."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from itertools import chain, groupby, islice, repeat

from django.db.models import OuterRef, QuerySet, Subquery

from conversations.models import Conversation, Turn
from conversations.recall.index import fulltext, keys
from conversations.recall.models import Passage
from conversations.recall.search.query import Condition, Text
from pippa.base.prepared import among

BATCH = 100
"""How many passages are read at a time. Reading stops as soon as the caller has enough."""
LONG_BATCH = 500
"""The same once a page's worth has not been enough."""


@dataclass(frozen=True)
class Hit:
    key: int
    """The key of the turn's first passage. A title's is that of turn 0, which comes before them all."""
    said_at: datetime
    texts: list[str]
    """The title, or passages that meet the conditions between them."""
    conversation: Conversation
    turn: Turn | None
    """For a title, the conversation's first, if it has one."""

    @property
    def in_title(self) -> bool:
        return keys.seq(self.key) == 0


class Turns:
    """The turns in one scope of the index, said within `span`, by the passages whose keys `passes`."""

    def __init__(
        self,
        account_id: int,
        scope: str,
        span: tuple[datetime, datetime] | None = None,
        passes: Callable[[int], bool] | None = None,
        file_log_id: int | None = None,
    ) -> None:
        """`file_log_id` is that of the one project whose files are searched too."""
        self._account_id, self._file_log_id = account_id, file_log_id
        self._passages = Passage.objects.filter(said_at__range=span) if span else Passage.objects.all()
        self._passes = passes
        self._lookup = cache(partial(fulltext.all_holding, scope))

    def meeting(self, conditions: Sequence[Condition]) -> Iterator[Hit]:
        """Yield those in which each condition is met by the question, the answer or an attached file."""
        candidates = _Candidates(self._keys_by_condition(conditions))
        unread = candidates.keys_to_read(self._passages)
        sizes = chain([BATCH] * 3, repeat(LONG_BATCH))
        while batch := list(islice(unread, next(sizes))):
            rows = Passage.objects.filter(pk__in=among(batch))
            by_key = {key: row for key, *row in rows.values_list("pk", "file_name", "text")}
            found = {}
            for key in filter(by_key.__contains__, batch):
                name, text = by_key[key]
                if texts := candidates.check(key, text if name in ("", text) else f"{name}: {text}"):
                    found[key] = texts
            yield from self._hits(found)

    def _hits(self, found: dict[int, list[str]]) -> Iterator[Hit]:
        passages = Passage.objects.select_related("turn__conversation").defer("text", "turn__text")
        by_key = passages.in_bulk(found) if found else {}
        for key, texts in found.items():
            if (passage := by_key.get(key)) and self._is_visible(passage.turn.conversation):
                yield Hit(
                    keys.turn_start(key), passage.said_at, texts, passage.turn.conversation, passage.turn
                )

    def _keys_by_condition(self, conditions: Sequence[Condition]) -> dict[Condition, set[int]]:
        """Return the passages that the index lists for each condition, in turns that have one for all."""
        first, *others = conditions
        keys_by_condition = {first: set(self._keys(first))}
        if not others:
            return keys_by_condition
        turns = {key // keys.TURN for key in keys_by_condition[first]}
        for condition in others:
            keys_by_condition[condition] = {key for key in self._keys(condition) if key // keys.TURN in turns}
            turns = {key // keys.TURN for key in keys_by_condition[condition]}
            if not turns:
                return {}
        return {
            each: {key for key in held if key // keys.TURN in turns}
            for each, held in keys_by_condition.items()
        }

    def _keys(self, condition: Condition) -> Iterator[int]:
        found = chain.from_iterable(self._lookup(tuple(terms)) for terms in condition.lookups)
        return filter(self._passes, found) if self._passes else found

    def _is_visible(self, conversation: Conversation) -> bool:
        is_lasting = conversation.state == Conversation.State.OPEN and not conversation.temporary
        return (
            is_lasting or conversation.pk == self._file_log_id
        ) and conversation.account_id == self._account_id


class _Candidates:
    """The turns that the index offers, and which conditions their text has yet to meet."""

    def __init__(self, keys_by_condition: dict[Condition, set[int]]) -> None:
        self._keys_by_condition = keys_by_condition
        self._unmet: dict[int, set[Condition]] = {}
        self._texts: defaultdict[int, list[str]] = defaultdict(list)

    def keys_to_read(self, searched: QuerySet[Passage]) -> Iterator[int]:
        """Yield passages, newest turn first, skipping those that can meet no further condition."""
        offered = among(sorted(set().union(*self._keys_by_condition.values())))
        # Keys are in no order of time: an import gives old turns the highest ones.
        passages = searched.filter(pk__in=offered).order_by("-said_at", "-pk")
        for turn, held in groupby(passages.values_list("pk", flat=True), keys.turn_start):
            self._unmet[turn] = set(self._keys_by_condition)
            for key in sorted(held, key=lambda key: (-len(self._may_meet(key)), key)):
                if self._may_meet(key):
                    yield key

    def check(self, key: int, text: str) -> list[str] | None:
        """Test a passage. If it meets its turn's last condition, return all those that met one."""
        turn, held = keys.turn_start(key), Text(text)
        met = {condition for condition in self._may_meet(key) if condition.is_met_by(held)}
        if not met:
            return None
        self._unmet[turn] -= met
        self._texts[turn].append(text)
        return None if self._unmet[turn] else self._texts.pop(turn)

    def _may_meet(self, key: int) -> list[Condition]:
        return [each for each in self._unmet[keys.turn_start(key)] if key in self._keys_by_condition[each]]


class Titles:
    """The titles of some conversations. They are short and few enough to need no index."""

    def __init__(self, conversations: QuerySet[Conversation]) -> None:
        titled = conversations.exclude(title="").values_list("pk", "title")
        self._words = {pk: Text(title) for pk, title in titled}

    def meeting(self, conditions: Sequence[Condition]) -> list[Hit]:
        """Return a hit for each title that meets them all. It stands at its conversation's first turn."""
        found = [pk for pk, held in self._words.items() if all(each.is_met_by(held) for each in conditions)]
        if not found:
            return []
        turns = Turn.objects.filter(conversation=OuterRef("pk")).exclude(status=Turn.Status.ERASED)
        named = Conversation.objects.lasting().filter(pk__in=among(found))
        first_ids = named.values(first=Subquery(turns.order_by("seq").values("pk")[:1]))
        firsts = {turn.conversation_id: turn for turn in Turn.objects.filter(pk__in=first_ids).defer("text")}
        hits = [_title_hit(conversation, firsts.get(conversation.pk)) for conversation in named]
        return sorted(hits, key=lambda hit: (hit.said_at, hit.key), reverse=True)


def _title_hit(conversation: Conversation, first: Turn | None) -> Hit:
    said_at = (first or conversation).created_at
    return Hit(keys.of_turn(conversation.pk, 0), said_at, [conversation.title], conversation, first)
