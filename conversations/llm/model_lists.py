"""Ask servers for the names of their models, and cache the answers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from django.core.cache import cache

from conversations import providers
from conversations.providers import Address, Problem, ProviderError

TIMEOUT_SECONDS = 4
CACHE_SECONDS = 600
SLOW_SERVER_SECONDS = 30
"""A server that did not answer in time is left out for this long, so that it delays one list and not all."""


def of_each(servers: Sequence[Address]) -> list[list[str] | None]:
    """Ask all the servers at once. One that gives no list has None."""
    with ThreadPoolExecutor(max(len(servers), 1), "model-list") as threads:
        return list(threads.map(_names_or_none, servers))


def holds(address: Address) -> bool:
    """Say whether its server lists this model, or raise `ProviderError`. A miss is asked about afresh."""
    return address.name in cache.get(_cache_key(address), ()) or address.name in fetch(address)


def fetch(server: Address) -> list[str]:
    names = providers.list_models(_without_name(server), TIMEOUT_SECONDS)
    cache.set(_cache_key(server), names, CACHE_SECONDS)
    return names


def _names_or_none(server: Address) -> list[str] | None:
    if server.kind == providers.BUILT_IN.kind:
        return []
    key = _cache_key(server)
    names: list[str] | None = cache.get(key)
    if names is not None or cache.get(f"{key}-slow"):
        return names
    try:
        return fetch(server)
    except ProviderError as error:
        if error.problem is Problem.STALLED:
            cache.set(f"{key}-slow", True, SLOW_SERVER_SECONDS)
        return None


def _without_name(address: Address) -> Address:
    return replace(address, name="")


def _cache_key(server: Address) -> str:
    return f"offered-models-{hash(_without_name(server))}"
