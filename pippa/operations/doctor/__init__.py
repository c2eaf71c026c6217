"""`pippa doctor`. A check is a generator of findings, and every finding that is not `ok` names its fix."""

from collections.abc import Iterator

from django.conf import settings

from pippa.operations.doctor import configuration, engine, model, storage
from pippa.operations.doctor.findings import Finding, Level

__all__ = ["Finding", "Level", "examine"]


def examine() -> Iterator[Finding]:
    """Changes nothing, and leaves out the checks that an earlier finding would make meaningless."""
    yield from (given := list(configuration.settings_make_sense()))
    yield from configuration.misspelt_names()
    yield from configuration.address()
    yield from storage.data_folder()
    yield from (database := list(storage.database()))
    readable = _clear(database) and storage.is_up_to_date()
    if readable:
        yield from storage.attachments()
        yield from storage.search_index()
        yield from storage.backups()
    yield from engine.broker()
    if readable:
        yield from engine.workers()
        yield from engine.failures()
        yield from engine.outboxes()
    if _clear(given) and (readable or settings.PIPPA_MODEL):
        yield from model.models()


def _clear(findings: list[Finding]) -> bool:
    return all(finding.level != Level.PROBLEM for finding in findings)
