"""One import, from a file to its report. The command and the background job both run this."""

from functools import partial
from pathlib import Path

from conversations.archive import sources
from conversations.archive.bundle import Bundle
from conversations.archive.report import Report
from conversations.archive.sources.found import Found, Instructions, Progress, Remark, Skipped
from conversations.log.importing import import_conversation
from pippa.accounts.models import Account


def take_in(account: Account, path: Path, report: Report, progress: Progress, *, name: str = "") -> None:
    """Fill in `report` on the way, so that it still says what came in if this raises a `Refusal`.

    Given the report of an import that was cut short, it carries on from there.
    """
    resume_after, passed = report.seen, 0
    with Bundle(path, name or path.name) as bundle:
        found = sources.find(bundle)
        report.sources = list(dict.fromkeys(source.name for source in found))
        total, done = sum(source.member.size for source in found), 0
        for source in found:
            if not source.encoding.startswith("utf") and passed >= resume_after:
                report.note("encoding", f"{source.member.path.name} ({source.encoding.upper()})")
            for finding in source.read(partial(_share, progress, done / total, source.member.size / total)):
                if passed >= resume_after:
                    _settle(account, finding, report)
                passed += isinstance(finding, Found | Skipped)
            done += source.member.size


def _share(progress: Progress, start: float, share: float, fraction: float) -> None:
    progress(start + share * fraction)


def _settle(account: Account, finding: Found | Skipped | Remark | Instructions, report: Report) -> None:
    match finding:
        case Found(name, arrival, left_out):
            report.add(name, import_conversation(account, arrival), left_out)
            report.seen += 1
        case Skipped(name, reason):
            report.note(reason, name)
            report.seen += 1
        case Remark(reason, name):
            report.note(reason, name)
        case Instructions(text):
            own = Account.objects.filter(pk=account.pk, instructions__in=["", text])
            if text and not own.update(instructions=text):
                report.note("instructions")
