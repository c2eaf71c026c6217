"""What came in, what was left out and why. It holds codes, so each reader gets it in their own language."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from conversations.log.importing import Outcome
from pippa.text import one_line

NAMED = 200
"""How many are named for each reason. The rest are counted."""

_REASONS = {
    "broken": gettext_lazy("Conversations skipped, because they could not be read"),
    "too_long": gettext_lazy("Conversations skipped, because they are larger than 64 MB"),
    "deleted": gettext_lazy("Conversations skipped, because you deleted them here"),
    "empty": gettext_lazy("Conversations skipped, because they have no messages"),
    "forked": gettext_lazy("Conversations that went on in both places, and came in as forks"),
    "missing": gettext_lazy("Files left out, because the export does not hold them"),
    "damaged": gettext_lazy("Files left out, because they are damaged"),
    "too_large": gettext_lazy("Files left out, because they are larger than 50 MB"),
    "branches": gettext_lazy("Messages left out, because an edit or a newer answer replaced them"),
    "machinery": gettext_lazy("System, tool and hidden messages left out"),
    "unknown_parts": gettext_lazy("Parts of messages left out, because they are not text or pictures"),
    "instructions": gettext_lazy("Standing instructions left out, because you have your own"),
    "unknown_records": gettext_lazy("Lines left out, because they are of an unknown type"),
}
_LOSSES = ("broken", "too_long")


@dataclass(frozen=True)
class Note:
    heading: str
    count: int
    names: list[str]

    @property
    def unnamed(self) -> int:
        return self.count - len(self.names) if self.names else 0


@dataclass
class Report:
    sources: list[str] = field(default_factory=list)
    seen: int = 0
    """Conversations dealt with, one way or another. An import that was cut short resumes after them."""
    new: int = 0
    extended: int = 0
    unchanged: int = 0
    turns: int = 0
    files: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**stored)

    def dump(self) -> dict[str, Any]:
        return asdict(self)

    def note(self, reason: str, name: str = "", count: int = 1) -> None:
        if count:
            self.counts[reason] = self.counts.get(reason, 0) + count
        if name and len(named := self.names.setdefault(reason, [])) < NAMED:
            named.append(one_line(name, 300))

    def add(self, name: str, outcome: Outcome, left_out: Mapping[str, int]) -> None:
        if outcome.deleted:
            self.note("deleted", name)
            return
        if outcome.created:
            self.new += 1
        elif outcome.turns or outcome.answers or outcome.files:
            self.extended += 1
        else:
            self.unchanged += 1
            return
        if outcome.created and outcome.forked:
            self.note("forked", name)
        self.turns += outcome.turns
        self.files += len(outcome.files)
        for file_name, why in outcome.files_left_out.values():
            self.note(why, f"{file_name} ({name})")
        for reason, count in left_out.items():
            self.note(reason, count=count)

    @property
    def nothing_readable(self) -> bool:
        return 0 < self.seen == sum(self.counts.get(reason, 0) for reason in _LOSSES)

    @property
    def summary(self) -> list[str]:
        sentences = [
            (self.new, ngettext("%s new conversation", "%s new conversations", self.new)),
            (
                self.extended,
                ngettext(
                    "%s conversation brought up to date", "%s conversations brought up to date", self.extended
                ),
            ),
            (self.turns, ngettext("%s turn", "%s turns", self.turns)),
            (self.files, ngettext("%s file", "%s files", self.files)),
            (
                self.unchanged,
                ngettext(
                    "%s conversation was here already", "%s conversations were here already", self.unchanged
                ),
            ),
        ]
        said = [sentence % f"{count:,}" for count, sentence in sentences if count]
        return said if self.new or self.extended else [_("Nothing new"), *said]

    @property
    def notes(self) -> list[Note]:
        return [
            Note(str(heading), self.counts[reason], self.names.get(reason, []))
            for reason, heading in _REASONS.items()
            if reason in self.counts
        ]
