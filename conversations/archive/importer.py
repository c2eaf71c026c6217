"""Run one import, from a file to its report, for both the command and the background job."""

import time
from functools import partial
from pathlib import Path

from django.db import connection

from conversations.archive import sources
from conversations.archive.report import Report
from conversations.archive.sources.bundle import Bundle
from conversations.archive.sources.findings import (
    Facts,
    Finding,
    Found,
    FoundProject,
    Instructions,
    Progress,
    Remark,
    Skipped,
)
from conversations.facts.moving import import_facts
from conversations.log.importing import import_conversation
from conversations.log.importing.projects import import_project
from conversations.reminders.moving import ReminderRecord, import_reminder
from pippa.accounts.models import Account

WORK_SECONDS = 1
PAUSE_SECONDS = 0.11
"""A writer that SQLite keeps waiting looks again every 100 ms, and would miss a shorter gap."""


def import_archive(
    account: Account, path: Path, report: Report, progress: Progress, *, name: str = ""
) -> None:
    """Import an export, filling in `report` as it goes, so that it survives a `Refusal`.

    Given the report of an interrupted import, this resumes from there.
    """
    resume_after, passed, throttle = report.seen, 0, _Throttle(progress)
    with Bundle(path, name or path.name) as bundle:
        found, members = sources.find(bundle)
        report.sources = list(dict.fromkeys(source.name for source in found))
        total, done = sum(source.member.size for source in found), 0
        for source in found:
            for finding in source.read(partial(throttle, done / total, source.member.size / total)):
                if passed >= resume_after:
                    _apply(account, finding, report)
                passed += isinstance(finding, Found | Skipped)
            done += source.member.size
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


def _apply(account: Account, finding: Finding, report: Report) -> None:
    match finding:
        case Found():
            report.add(finding, import_conversation(account, finding.arrival))
            report.seen += 1
        case FoundProject(record, files):
            report.add_project(record.name, import_project(account, record, files))
        case Skipped(name, reason):
            report.note(reason, name)
            report.seen += 1
        case Remark(reason, name):
            report.note(reason, name)
        case Facts(records):
            report.facts += import_facts(account, records)
        case ReminderRecord():
            report.add_reminder(import_reminder(account, finding))
        case Instructions(text):
            own = Account.objects.filter(pk=account.pk, instructions__in=["", text])
            if text and not own.update(instructions=text):
                report.note("instructions")
