"""An import's report: what was imported, what was left out and why.

It stores codes, so that it can be shown in any language.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from conversations.archive.sources.findings import Found, LeftOut
from conversations.facts.suggestions import Offered
from conversations.log.importing import Outcome
from pippa.base.text import one_line

MOST_NAMES = 200
"""How many are named for each reason. The rest are counted."""
MANY_EMPTY = 3
MANY_EMPTY_SHARE = 0.1
"""Any history has a few questions that were never answered."""

_REASONS = {
    "broken": gettext_lazy("Conversations skipped, because they could not be read"),
    "too_long": gettext_lazy("Conversations skipped, because they are larger than 64 MB"),
    "deleted": gettext_lazy("Conversations skipped, because you deleted them here"),
    "empty": gettext_lazy("Conversations skipped, because they have no messages"),
    "forked": gettext_lazy("Conversations that went on in both places, and came in as forks"),
    "reordered": gettext_lazy(
        "Conversations that came in as forks, because sorted by time they differ from the copy here"
    ),
    "deleted_projects": gettext_lazy("Projects skipped, because you deleted them here"),
    "deleted_versions": gettext_lazy("Versions skipped, because you deleted them or erased their question"),
    "unnamed_projects": gettext_lazy("Projects and folders that the export does not name, for you to rename"),
    "starter_project": gettext_lazy("Projects skipped, because they are the product’s own example"),
    "unreadable_records": gettext_lazy("Projects and memories skipped, because they could not be read"),
    "too_many_suggestions": gettext_lazy("Memories left out, because 2,000 are waiting for you already"),
    "too_many_versions": gettext_lazy(
        "Conversations with too many edits or attempts, whose oldest were left out"
    ),
    "broken_lines": gettext_lazy("Lines left out, because they could not be read"),
    "project_full": gettext_lazy("Files left out, because a project can hold 1,000"),
    "unused": gettext_lazy("Files in the export that were not imported"),
    "missing": gettext_lazy("Files left out, because the export does not hold them"),
    "damaged": gettext_lazy("Files left out, because they are damaged"),
    "too_large": gettext_lazy("Files left out, because they are larger than 50 MB"),
    "branches": gettext_lazy("Messages left out, because an edit or a newer answer replaced them"),
    "machinery": gettext_lazy("System, tool and hidden messages left out"),
    "unknown_parts": gettext_lazy("Parts of messages left out, because they are not text or pictures"),
    "edits": gettext_lazy("Edits to documents that could not be applied, and are attached by themselves"),
    "fields": gettext_lazy("Details of conversations left out, because Pippa has no place for them"),
    "project_fields": gettext_lazy("Details of projects left out, because Pippa has no place for them"),
    "instructions": gettext_lazy("Standing instructions left out, because you have your own"),
    "past_reminders": gettext_lazy("Reminders left out, because their time has passed"),
    "refused_reminders": gettext_lazy("Reminders left out, because they are not valid or are past a limit"),
    "unknown_records": gettext_lazy("Lines left out, because they are of an unknown type"),
}
_KINDS = {
    "user_editable_context": gettext_lazy("Your custom instructions"),
    "model_editable_context": gettext_lazy("ChatGPT’s memories of you"),
}
_LOSSES = ("broken", "too_long")


@dataclass(frozen=True)
class Note:
    heading: str
    count: int
    names: list[str]
    unnamed: int = 0
    warning: bool = False


@dataclass
class Report:
    sources: list[str] = field(default_factory=list)
    seen: int = 0
    """Conversations imported or skipped so far. An interrupted import resumes after them."""
    new: int = 0
    extended: int = 0
    unchanged: int = 0
    turns: int = 0
    files: int = 0
    versions: int = 0
    attempts: int = 0
    projects: int = 0
    suggestions: int = 0
    known_suggestions: int = 0
    facts: int = 0
    reminders: int = 0
    questions: int = 0
    empty_answers: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    kinds: dict[str, dict[str, int]] = field(default_factory=dict)
    """For a reason that many things share: how many of each kind, under the export's own name for it."""

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**stored)

    def dump(self) -> dict[str, Any]:
        return asdict(self)

    def note(self, reason: str, name: str = "", count: int = 1) -> None:
        if count:
            self.counts[reason] = self.counts.get(reason, 0) + count
        if name and len(named := self.names.setdefault(reason, [])) < MOST_NAMES:
            named.append(one_line(name, 300))

    def add_reminder(self, outcome: str) -> None:
        if outcome in _REASONS:
            self.note(outcome)
        self.reminders += outcome == "new"

    def add_project(self, name: str, outcome: Outcome) -> None:
        if outcome.deleted:
            self.note("deleted_projects", name)
        self.projects += outcome.created
        self.files += len(outcome.files)
        for file_name, why in outcome.files_left_out.values():
            self.note(why, f"{file_name} ({name})")

    def add_suggestions(self, counts: Mapping[Offered, int]) -> None:
        self.suggestions += counts[Offered.NEW]
        self.known_suggestions += counts[Offered.KNOWN]
        self.note("too_many_suggestions", count=counts[Offered.TOO_MANY])

    def add(self, found: Found, outcome: Outcome, *versions: Outcome, placed: bool = False) -> None:
        """Count a conversation. `placed` says that it was here already, and has been moved or kept apart."""
        if outcome.deleted:
            self.note("deleted", found.name)
            return
        every = [outcome, *(each for each in versions if not each.deleted)]
        if outcome.created and not outcome.is_version:
            self.new += 1
            if outcome.forked:
                self.note("reordered" if found.reordered else "forked", found.name)
        elif placed or any(
            each.created or each.turns or each.answers or each.attempts or each.files for each in every
        ):
            self.extended += 1
        else:
            self.unchanged += 1
        for each in every:
            self.turns += each.turns
            self.files += len(each.files)
            self.versions += each.created and each.is_version
            self.attempts += each.attempts
        self.questions += found.questions
        self.empty_answers += found.empty_answers
        for file_name, why in {
            key: left for each in every for key, left in each.files_left_out.items()
        }.values():
            self.note(why, f"{file_name} ({found.name})")
        self.add_left_out(
            found.left_out
            + Counter({("deleted_versions", found.name): sum(each.deleted for each in versions)})
        )

    def add_left_out(self, left_out: LeftOut) -> None:
        for (reason, kind), count in left_out.items():
            self.note(reason, count=count)
            if kind and count:
                self._count_kind(reason, one_line(kind, 100), count)

    def _count_kind(self, reason: str, kind: str, count: int) -> None:
        kinds = self.kinds.setdefault(reason, {})
        if kind in kinds or kind in _KINDS or len(kinds) < MOST_NAMES:
            kinds[kind] = kinds.get(kind, 0) + count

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
            (self.versions, ngettext("%s other version", "%s other versions", self.versions)),
            (self.attempts, ngettext("%s other answer", "%s other answers", self.attempts)),
            (self.files, ngettext("%s file", "%s files", self.files)),
            (self.projects, ngettext("%s project", "%s projects", self.projects)),
            (self.facts, ngettext("%s fact", "%s facts", self.facts)),
            (
                self.suggestions,
                ngettext(
                    "%s memory or instruction to review",
                    "%s memories and instructions to review",
                    self.suggestions,
                ),
            ),
            (self.reminders, ngettext("%s reminder", "%s reminders", self.reminders)),
            (
                self.unchanged,
                ngettext(
                    "%s conversation was here already", "%s conversations were here already", self.unchanged
                ),
            ),
            (
                self.known_suggestions,
                ngettext(
                    "%s memory was offered before", "%s memories were offered before", self.known_suggestions
                ),
            ),
        ]
        said = [sentence % f"{count:,}" for count, sentence in sentences if count]
        is_news = any(
            (self.new, self.extended, self.files, self.projects, self.facts, self.suggestions, self.reminders)
        )
        return said if is_news else [_("Nothing new"), *said]

    @property
    def notes(self) -> list[Note]:
        notes = [self._note(reason) for reason in _REASONS if reason in self.counts]
        empty, all_empty = self.empty_answers, self.empty_answers == self.questions > 1
        if all_empty or empty >= max(MANY_EMPTY, MANY_EMPTY_SHARE * self.questions):
            heading = _("Warning: Pippa may have misread this export, so keep it. Many answers are empty")
            notes.insert(0, Note(heading, empty, [], warning=True))
        return notes

    def _note(self, reason: str) -> Note:
        count, names, kinds = self.counts[reason], self.names.get(reason, []), self.kinds.get(reason, {})
        ordered = sorted(kinds, key=lambda kind: (kind not in _KINDS, -kinds[kind], kind))
        listed = [*names, *(f"{_KINDS.get(kind, kind)}: {kinds[kind]:,}" for kind in ordered)]
        unnamed = count - len(names) - sum(kinds.values()) if listed else 0
        return Note(str(_REASONS[reason]), count, listed, unnamed)
