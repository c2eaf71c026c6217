"""Check that the search engine answers, if the web is on."""

from collections.abc import Iterator

from conversations.tools.web import config
from conversations.tools.web.engines import TEST_QUERY, SearchError
from pippa.operations.doctor.findings import Finding, advice, ok, problem


def search(*, has_database: bool) -> Iterator[Finding]:
    if errors := config.search_settings():
        yield problem(errors[0].msg, fix=str(errors[0].hint))
        return
    from_environment = config.is_set_by_environment()
    if not (has_database or from_environment):
        return
    if (engine := config.search_engine()) is None:
        yield ok("The web is off.")
        return
    fix = "Check PIPPA_SEARCH and PIPPA_SEARCH_KEY." if from_environment else "Check Settings → Tools."
    try:
        hits = engine.search(TEST_QUERY)
    except SearchError as error:
        yield problem(f"The web is on, but a search failed. {error}", fix=fix)
        return
    if hits:
        yield ok(f"The web is on, and {engine.label} answers.")
    else:
        yield advice(f"{engine.label} answers, but found nothing for “{TEST_QUERY}”.", fix=fix)
