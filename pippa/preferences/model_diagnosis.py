"""Explain why a model failed its test, telling a wrong address from a wrong key or name."""

from dataclasses import replace

import httpx
from django.utils.translation import gettext as _

from conversations import providers
from conversations.answering import status_messages
from conversations.providers import Address, Problem, ProviderError

PROBE_SECONDS = 2


def explain(address: Address, error: ProviderError) -> str:
    """Name the cause. It may send a few short requests, all to the same server."""
    if address.url and error.problem is Problem.UNREACHABLE:
        return _("Nothing answers at %(url)s. Check the address, and that the server is running.") % {
            "url": address.shown_url
        }
    if address.url and error.problem is not Problem.STALLED and (mistake := _mistake_in(address)):
        return mistake
    return status_messages.failure(error.problem)


def explain_embedding(address: Address, error: ProviderError) -> str:
    """Name the cause of a failure to embed, at a server that is known to answer questions."""
    if error.problem in (Problem.BAD_KEY, Problem.NO_CREDIT, Problem.BUSY, Problem.UNREACHABLE):
        return explain(address, error)
    if error.problem is Problem.STALLED:
        return _("The model did not answer in time. It may still be loading, so try again.")
    return _(
        "The server made no embeddings with that model. Check its name, and that it is an embedding model."
    )


def _mistake_in(address: Address) -> str | None:
    problem = _listing_problem(address)
    if problem in (None, Problem.BAD_KEY, Problem.STALLED):
        return None
    if address.kind == "openai":
        base = address.url.removesuffix("/chat/completions").removesuffix("/v1")
        corrected = replace(address, url=f"{base}/v1")
        if corrected != address and _listing_problem(corrected) in (None, Problem.BAD_KEY):
            return _("This server's address ends in /v1. Use %(url)s.") % {"url": corrected.shown_url}
    if _serves_a_web_page(f"{address.url}/models"):
        return _("That address serves a web page, not a model. Use the address of the server's API.")
    if problem is Problem.UNKNOWN_MODEL:
        return _("A server answers there, but it lists no models. Check the provider and the address.")
    return None


def _listing_problem(address: Address) -> Problem | None:
    try:
        providers.list_models(address, PROBE_SECONDS)
    except ProviderError as error:
        return error.problem
    return None


def _serves_a_web_page(url: str) -> bool:
    try:
        with httpx.stream("GET", url, timeout=PROBE_SECONDS) as response:
            # A proxy whose server is down sends a page too.
            return not response.is_server_error and "html" in response.headers.get("content-type", "")
    except (httpx.HTTPError, httpx.InvalidURL):
        return False
