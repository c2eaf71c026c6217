"""Lay out the chart of what Pippa saw: the conversation as a bar, with the prompt's parts marked on it."""

from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from conversations.memory.inspection import Seen, SeenPart
from conversations.memory.parts import COVERING
from conversations.models import PartKind

NAMES = {
    PartKind.VERBATIM: _("Word for word"),
    PartKind.SUMMARY: _("Summarised"),
    PartKind.DIGEST: _("Stood in for by excerpts"),
    PartKind.SAID: _("Your own words, without the answers"),
    PartKind.RECALLED: _("Recalled"),
    PartKind.PINNED: _("Pinned"),
    PartKind.FACTS: _("Facts about you"),
    PartKind.PROJECT: _("The project’s files"),
}
NARROWEST = 0.7
"""In per cent. One turn in ten thousand must still be visible."""


@dataclass(frozen=True)
class Mark:
    part: SeenPart
    name: StrOrPromise
    left: float
    width: float

    @property
    def is_span(self) -> bool:
        return self.part.kind in (*COVERING, PartKind.SAID)


@dataclass(frozen=True)
class Legend:
    kind: PartKind
    name: StrOrPromise
    turns: int | None
    """None for facts and files, which stand for no turns."""
    tokens: int


@dataclass(frozen=True)
class Bar:
    seen: Seen

    @property
    def marks(self) -> list[Mark]:
        """Return spans first, so that single turns are drawn over them, and the few pins last."""
        here = (part for part in self.seen.parts if not part.elsewhere and part.kind is not PartKind.FACTS)
        marks = [self._mark(part) for part in here]
        return sorted(marks, key=lambda mark: (not mark.is_span, mark.part.kind is PartKind.PINNED))

    @property
    def legend(self) -> list[Legend]:
        return [
            Legend(
                kind,
                name,
                None
                if kind in (PartKind.FACTS, PartKind.PROJECT)
                else sum(part.last_seq - part.first_seq + 1 for part in parts),
                sum(part.tokens for part in parts),
            )
            for kind, name in NAMES.items()
            if (parts := self.of_kind(kind))
        ]

    @property
    def cover(self) -> list[SeenPart]:
        return self.of_kind(PartKind.SUMMARY, PartKind.DIGEST)

    @property
    def facts(self) -> list[SeenPart]:
        return self.of_kind(PartKind.FACTS)

    @property
    def project(self) -> list[SeenPart]:
        return self.of_kind(PartKind.PROJECT)

    @property
    def said(self) -> list[SeenPart]:
        return self.of_kind(PartKind.SAID)

    @property
    def recalled(self) -> list[SeenPart]:
        return self.of_kind(PartKind.RECALLED)

    @property
    def pinned(self) -> list[SeenPart]:
        return self.of_kind(PartKind.PINNED)

    def of_kind(self, *kinds: PartKind) -> list[SeenPart]:
        return [part for part in self.seen.parts if part.kind in kinds]

    def _mark(self, part: SeenPart) -> Mark:
        turn = 100 / self.seen.turn_count
        width = max((part.last_seq - part.first_seq + 1) * turn, NARROWEST)
        left = min((part.first_seq - 1) * turn, 100 - width)
        return Mark(part, NAMES[part.kind], round(left, 2), round(width, 2))
