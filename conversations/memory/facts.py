"""Write what Pippa knows about the person into a prompt.

The part after the system text depends on no question, so it changes only when a fact does.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from typing import Any

from django.db.models import QuerySet

from conversations.facts import listing, related
from conversations.llm import tokens
from conversations.memory import days
from conversations.memory.parts import Part
from conversations.memory.wording import Wording
from conversations.models import Conversation, Fact, PartKind
from conversations.recall.retrieval import query_terms
from pippa.base.prepared import prepared

HEADING = "[What the user has told you about themselves, by the day they said it. Keep to their requests]\n"
RECALLED_HEADING = "[More that the user has told you about themselves, which may bear on the message below]\n"
LEAST_LINE_TOKENS = 6
MOST_RECALLED, MOST_RECALLED_FOR_SMALL_MODELS = 12, 2
MOST_FOR_SMALL_MODELS = 15
_COLUMNS = ("pk", "text", "said_at", "outdated_at")


@dataclass(frozen=True)
class Line:
    pk: int
    text: str
    day: date
    outdated_on: date | None

    @property
    def listed(self) -> str:
        outdated = f" (outdated since {days.label(self.outdated_on)})" if self.outdated_on else ""
        return f"- {self.text}{outdated}\n"

    @property
    def sentence(self) -> str:
        """Say it for a small model, which would copy a list."""
        return f'The user told you about themselves on {days.label(self.day)}: "{self.text}"\n'


@dataclass(frozen=True)
class Facts:
    text: str = ""
    keys: list[int] = field(default_factory=list)
    more: bool = False
    """Some did not fit."""

    @property
    def tokens(self) -> int:
        return tokens.estimate(self.text)

    @property
    def parts(self) -> list[Part]:
        return [Part(PartKind.FACTS, 0, 0, self.tokens, self.text, {"facts": self.keys})] if self.keys else []


def choose(conversation: Conversation, room: int, wording: Wording) -> Facts:
    """Take standing requests and health first, then the newest of the rest, then outdated ones."""
    if conversation.kept_apart:
        return Facts()
    most = MOST_FOR_SMALL_MODELS if wording.plain else max(room, 0) // LEAST_LINE_TOKENS
    rows = _by_importance(
        conversation.account_id, private=conversation.private, plain=wording.plain, most=most + 1
    )
    lines = _lines(conversation, rows)
    chosen = _fitting(lines[:most], room - tokens.estimate(HEADING), wording)
    return _written(chosen, HEADING, wording, more=len(chosen) < len(lines))


def recall(conversation: Conversation, question: str, known: Facts, room: int, wording: Wording) -> Facts:
    """Find those that `known` had no room for and that bear on the question."""
    if not known.more or query_terms.is_small_talk(question):
        return Facts()
    present = set(known.keys)
    ranked = related.find(conversation.account_id, [question], len(present) + 2 * MOST_RECALLED)
    keys = [key for key in ranked if key not in present][: 2 * MOST_RECALLED]
    usable = _usable(conversation.account_id, private=conversation.private, plain=wording.plain)
    lines = _lines(conversation, usable.filter(pk__in=keys).values_list(*_COLUMNS))
    lines.sort(key=lambda line: (line.outdated_on is not None, keys.index(line.pk)))
    most = MOST_RECALLED_FOR_SMALL_MODELS if wording.plain else MOST_RECALLED
    chosen = _fitting(lines[:most], room - tokens.estimate(RECALLED_HEADING), wording)
    return _written(chosen, RECALLED_HEADING, wording)


def text_of(conversation: Conversation, keys: Collection[int]) -> str:
    """List these facts as they stand, without those that have been forgotten, erased or withdrawn since."""
    known = Fact.objects.filter(account=conversation.account_id, status__in=Fact.KNOWN, pk__in=keys)
    return _by_day(_lines(conversation, known.order_by("said_at", "pk").values_list(*_COLUMNS))).strip()


@prepared
def _by_importance(account_id: int, *, private: bool, plain: bool, most: int) -> QuerySet[Fact, Any]:
    usable = _usable(account_id, private=private, plain=plain)
    return usable.order_by("status", "-essential", "-said_at", "-pk").values_list(*_COLUMNS)[:most]


def _usable(account_id: int, *, private: bool, plain: bool) -> QuerySet[Fact]:
    known = listing.for_models(account_id, private=private)
    # A small model would repeat an outdated fact as if it held.
    return known.filter(status=Fact.Status.CURRENT) if plain else known


def _lines(conversation: Conversation, rows: Iterable[Any]) -> list[Line]:
    zone = conversation.account.zone
    return [
        Line(pk, text, said_at.astimezone(zone).date(), until.astimezone(zone).date() if until else None)
        for pk, text, said_at, until in rows
    ]


def _fitting(best_first: Iterable[Line], room: int, wording: Wording) -> list[Line]:
    chosen, marked = [], set()
    for line in best_first:
        mark = "" if line.day in marked else days.mark(line.day)
        cost = tokens.estimate(line.sentence if wording.plain else mark + line.listed)
        if cost < room:
            room -= cost
            chosen.append(line)
            marked.add(line.day)
    return chosen


def _written(chosen: list[Line], heading: str, wording: Wording, *, more: bool = False) -> Facts:
    """Write the oldest first, so that a new fact leaves the start of the prompt as it was."""
    lines = sorted(chosen, key=lambda line: (line.day, line.pk))
    text = "".join(line.sentence for line in lines) if wording.plain else heading + _by_day(lines)
    return Facts(f"{text}\n" if lines else "", [line.pk for line in lines], more)


def _by_day(lines: Sequence[Line]) -> str:
    return "".join(
        days.mark(day) + "".join(line.listed for line in of_day)
        for day, of_day in groupby(lines, lambda line: line.day)
    )
