"""Run one import, from a file to its report, for both the command and the background job."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from django.db import connection
from django.utils import timezone

from conversations.archive import projects, sources
from conversations.archive.report import Report
from conversations.archive.sources.bundle import Bundle
from conversations.archive.sources.findings import (
    Facts,
    Finding,
    Found,
    FoundProject,
    Instructions,
    Memories,
    Progress,
    Remark,
    Skipped,
    Suggestions,
)
from conversations.facts import suggestions
from conversations.facts.moving import import_facts
from conversations.facts.suggestions import SuggestionRecord
from conversations.log.importing import Outcome, batches, import_conversation, import_together
from conversations.models import Suggestion
from conversations.reminders.moving import ReminderRecord, import_reminder
from pippa.accounts.models import Account
from pippa.errors import Refusal

WORK_SECONDS = 1
PAUSE_SECONDS = 0.11
"""A writer that SQLite keeps waiting looks again every 100 ms, and would miss a shorter gap."""


def import_archive(
    account: Account, path: Path, report: Report, progress: Progress, *, name: str = ""
) -> None:
    """Import an export, filling in `report` as it goes, so that it survives a `Refusal`.

    Given the report of an interrupted import, this resumes from there.
    """
    importer, throttle = _Importer(account, report), _Throttle(progress)
    with Bundle(path, name or path.name) as bundle, timezone.override(account.zone):
        found, members = sources.find(bundle)
        report.sources = list(dict.fromkeys(source.name for source in found))
        total, done = sum(source.member.size for source in found), 0
        try:
            for source in found:
                for finding in source.read(partial(throttle, done / total, source.member.size / total)):
                    importer.take(finding)
                done += source.member.size
        except Refusal:
            importer.flush()
            raise
        importer.flush()
        importer.offer_memories()
        for unused in sources.unused(members):
            report.note("unused", unused)


class _Throttle:
    """A progress callback that also pauses now and then, so that other processes can write to SQLite."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._paused_at = time.monotonic()

    def __call__(self, start: float, share: float, fraction: float) -> None:
        self._progress(start + share * fraction)
        if time.monotonic() - self._paused_at > WORK_SECONDS and connection.vendor == "sqlite":
            time.sleep(PAUSE_SECONDS)
            self._paused_at = time.monotonic()


class _Importer:
    """Applies findings in order. Short conversations wait until there are enough of them for one write."""

    def __init__(self, account: Account, report: Report) -> None:
        self._account, self._report = account, report
        self._to_pass = report.seen
        self._waiting: list[Found] = []
        self._size = 0
        self._memories: dict[tuple[str, str], Memories] = {}

    def take(self, finding: Finding) -> None:
        for memories in finding.memories if isinstance(finding, Found) else ():
            self._keep_if_newest(memories)
        if isinstance(finding, Memories):
            self._keep_if_newest(finding)
        elif self._to_pass:
            self._to_pass -= isinstance(finding, Found | Skipped)
        elif isinstance(finding, Found):
            self._add(finding)
        else:
            self.flush()
            _apply(self._account, finding, self._report)

    def _add(self, found: Found) -> None:
        first = next(batches.split(found.arrival.turns()))
        size = batches.CONVERSATION_SIZE + sum(map(batches.size, first.records))
        if not first.last or batches.is_full(self._size + size):
            self.flush()
        if first.last:
            self._waiting.append(replace(found, arrival=replace(found.arrival, turns=first.records.__iter__)))
            self._size += size
        else:
            projects.add_named(self._account, [found], self._report)
            self._finish([found], [import_conversation(self._account, found.arrival)])
        # Its versions are not counted in the size, and may be many times as large.
        if found.versions:
            self.flush()

    def flush(self) -> None:
        group, self._waiting, self._size = self._waiting, [], 0
        projects.add_named(self._account, group, self._report)
        self._finish(group, import_together(self._account, [each.arrival for each in group]))

    def _finish(self, group: list[Found], outcomes: list[Outcome]) -> None:
        pairs = list(zip(group, outcomes, strict=True))
        here = [found for found, outcome in pairs if not outcome.deleted]
        created = {
            found.arrival.conversation.id
            for found, outcome in pairs
            if outcome.created and not outcome.forked
        }
        placed = projects.place(self._account, here, created)
        for found, outcome in pairs:
            versions = [] if outcome.deleted else found.versions
            outcomes = [outcome, *(import_conversation(self._account, each) for each in versions)]
            self._report.add(found, *outcomes, placed=found.arrival.conversation.id in placed)
            self._report.seen += 1

    def _keep_if_newest(self, memories: Memories) -> None:
        held = self._memories.get((memories.source, memories.name))
        if not (held and held.at) or (memories.at and memories.at >= held.at):
            self._memories[memories.source, memories.name] = memories

    def offer_memories(self) -> None:
        records = (record for each in self._memories.values() for record in _suggestions(each))
        self._report.add_suggestions(suggestions.offer(self._account, records))


def _suggestions(memories: Memories) -> Iterator[SuggestionRecord]:
    if memories.instructions.strip():
        yield SuggestionRecord(
            kind=Suggestion.Kind.INSTRUCTIONS,
            source=memories.source,
            project_id=memories.project_id,
            text=memories.instructions,
        )
    yield from suggestions.from_list(memories.source, memories.facts)


def _apply(account: Account, finding: Finding, report: Report) -> None:
    match finding:
        case FoundProject():
            projects.add(account, finding, report)
        case Skipped(name, reason):
            report.note(reason, name)
            report.seen += 1
        case Remark(reason, name):
            report.note(reason, name)
        case Facts(records):
            report.facts += import_facts(account, records)
        case Suggestions(arriving):
            report.add_suggestions(suggestions.offer(account, arriving))
        case ReminderRecord():
            report.add_reminder(import_reminder(account, finding))
        case Instructions(text):
            own = Account.objects.filter(pk=account.pk, instructions__in=["", text])
            if text and not own.update(instructions=text):
                report.note("instructions")
