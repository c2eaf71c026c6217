"""Which model answers. The environment wins over the owner's page, and that over the built-in model."""

from dataclasses import replace

from django.conf import settings
from django.core.cache import cache

from conversations import jobs, providers
from conversations.models import Conversation, ModelSettings
from conversations.providers import Address, ProviderError

OFFER_SECONDS = 600


def default_model() -> Address:
    if settings.PIPPA_MODEL:
        return providers.parse_address(
            settings.PIPPA_MODEL, settings.PIPPA_MODEL_URL, settings.PIPPA_MODEL_KEY
        )
    if chosen := ModelSettings.objects.first():
        return providers.parse_address(chosen.model, chosen.url, chosen.key)
    return providers.BUILT_IN


def choose(address: Address) -> None:
    """Save the owner's choice. Every worker uses it from its next turn on."""
    if is_built_in(address):
        ModelSettings.objects.all().delete()
    else:
        chosen = {"model": str(address), "url": address.url, "key": address.key}
        ModelSettings.objects.update_or_create(pk=1, defaults=chosen)
    jobs.wake_resting()


def is_built_in(address: Address) -> bool:
    return address.kind == providers.BUILT_IN.kind


def answering_model(conversation: Conversation) -> Address:
    """The conversation's own choice holds for as long as the engine stays with that provider."""
    default = default_model()
    kind, _, name = conversation.model.partition(":")
    return replace(default, name=name) if kind == default.kind and not is_built_in(default) else default


def summary_model() -> Address:
    return companion(settings.PIPPA_SUMMARY_MODEL) if settings.PIPPA_SUMMARY_MODEL else default_model()


def companion(spec: str) -> Address:
    """Another model at the default one's address and key."""
    default = default_model()
    address = providers.parse_address(spec)
    # With no address set, the key belongs to one maker and must not be sent to another.
    shares = address.kind == default.kind or (default.url and not is_built_in(address))
    return replace(address, url=default.url, key=default.key) if shares else address


def offered_models() -> list[str]:
    """What a conversation can switch among, the default first. May ask the provider."""
    default = default_model()
    cache_key = f"offered-models-{hash(default)}"
    names: list[str] | None = [] if is_built_in(default) else cache.get(cache_key)
    if names is None:
        try:
            names = providers.list_models(default)
            cache.set(cache_key, names, OFFER_SECONDS)
        except ProviderError:
            names = []
    return [str(default), *(f"{default.kind}:{name}" for name in sorted(names) if name != default.name)]
