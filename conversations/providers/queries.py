"""Blocking calls to a provider for all but streaming: abilities, model lists, embeddings and speech."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from . import loop
from .addresses import BUILT_IN, provider_at
from .base import Abilities, Address, Problem, Provider, ProviderError, Sound, Transcript
from .errors import classified_errors

T = TypeVar("T")

logger = logging.getLogger(__name__)

ABILITIES_TIMEOUT = 3
ABILITIES_CACHE_SECONDS = 300
FAILURE_CACHE_SECONDS = 10

_known: dict[Address, tuple[Abilities, float]] = {}


def abilities(address: Address) -> Abilities:
    """Return the model's abilities, or the last known ones if the provider fails. Never raises."""
    known, good_until = _known.get(address, (Abilities(), 0.0))
    if time.monotonic() < good_until:
        return known
    try:
        known = _ask(address, lambda provider: provider.abilities(), ABILITIES_TIMEOUT)
        kept = ABILITIES_CACHE_SECONDS
    except ProviderError as error:
        logger.debug("%s did not describe itself: %s", address, error.problem)
        kept = FAILURE_CACHE_SECONDS
    _known[address] = known, time.monotonic() + kept
    return known


def list_models(address: Address, timeout: float = 10) -> list[str]:
    return sorted(_ask(address, lambda provider: provider.models(), timeout))


def embed(address: Address, texts: Sequence[str], timeout: float = 60) -> list[list[float]]:
    """Return one vector per text, in order. A local model keeps downloading and loading after a time-out."""
    if not texts:
        return []
    vectors = _ask(address, lambda provider: provider.embed(texts), timeout)
    if len(vectors) != len(texts):
        raise ProviderError(Problem.REFUSED, f"{len(vectors)} vectors came back for {len(texts)} texts.")
    return vectors


def transcribe(address: Address, sound: Sound, timeout: float) -> Transcript:
    return _ask(address, lambda provider: provider.transcribe(sound), timeout)


def prepare(address: Address) -> None:
    """Start, in the background, what the first answer would otherwise wait for: an import or a download."""
    threading.Thread(target=lambda: provider_at(address).prepare(), name="prepare-model", daemon=True).start()


def download_percent(address: Address) -> int | None:
    """Return the progress of the model's download, if one is running. Starts nothing and never blocks."""
    return provider_at(address).download_percent() if address.kind == BUILT_IN.kind else None


def _ask(address: Address, question: Callable[[Provider], Awaitable[T]], timeout: float) -> T:
    async def ask(provider: Provider) -> T:
        try:
            async with asyncio.timeout(timeout):
                return await question(provider)
        except TimeoutError:
            raise ProviderError(Problem.STALLED, f"No answer in {timeout:g} s.") from None

    with classified_errors(address):
        return loop.start(ask(provider_at(address))).result()
