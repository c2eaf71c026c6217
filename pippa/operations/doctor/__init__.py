"""The checks of `pippa doctor`. Each yields findings, and every finding that is not `ok` names its fix."""

from collections.abc import Iterator

from conversations.llm.config import effective_config
from pippa.operations.doctor import configuration, connections, engine, mcp, model, speech, storage, web
from pippa.operations.doctor.findings import Finding, Level

__all__ = ["Finding", "Level", "examine"]


def examine() -> Iterator[Finding]:
    """Run the checks, changing nothing and skipping those that an earlier problem makes meaningless."""
    yield from (given := list(configuration.settings_make_sense()))
    yield from configuration.misspelt_names()
    yield from configuration.address()
    yield from storage.data_folder()
    yield from (database := list(storage.database()))
    readable = _no_problems(database) and storage.is_up_to_date()
    if readable:
        yield from storage.attachments()
        yield from storage.search_index()
        yield from storage.backups()
    yield from engine.broker()
    if readable:
        yield from engine.workers()
        yield from engine.failures()
        yield from engine.outboxes()
    if _no_problems(given) and (readable or effective_config().environment.model):
        yield from model.models(has_database=readable)
        yield from speech.speech(has_database=readable)
    if _no_problems(given) and readable:
        yield from connections.connections()
    yield from web.search(has_database=readable)
    yield from mcp.mcp_servers(has_database=readable)


def _no_problems(findings: list[Finding]) -> bool:
    return all(finding.level != Level.PROBLEM for finding in findings)
