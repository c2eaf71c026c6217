"""Parse a model setting such as `ollama:qwen3:8b`, and find the provider that serves it."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from pkgutil import resolve_name
from urllib.parse import urlsplit

from .base import Address, Provider

BUILT_IN = Address("local", "Qwen/Qwen2.5-0.5B-Instruct")

# Named, not imported: each vendor's client costs tens of megabytes and a second of start-up.
PROVIDERS = {
    "openai": f"{__package__}.openai:OpenAIProvider",
    "anthropic": f"{__package__}.anthropic:AnthropicProvider",
    "ollama": f"{__package__}.ollama:OllamaProvider",
    "local": f"{__package__}.local.provider:LocalProvider",
}

_providers: dict[Address, Provider] = {}
_providers_lock = threading.Lock()
os.register_at_fork(after_in_child=_providers.clear)


def parse_address(spec: str, url: str = "", key: str = "") -> Address:
    kind, _, name = (part.strip() for part in spec.partition(":"))
    if kind not in PROVIDERS or not name:
        remote = ", ".join(f"{known}:NAME" for known in PROVIDERS if known != "local")
        raise ValueError(f"{spec!r} is not a model. Use {remote} or local:REPO_OR_FOLDER.")
    if kind == "local":
        return Address(kind, name)
    url, key = url.strip().rstrip("/"), key.strip()
    if url and not _is_web_address(url):
        raise ValueError("The model's address must look like http://HOST:PORT or https://HOST/PATH.")
    if not (key.isascii() and key.isprintable()):
        raise ValueError("The model's key holds a character that no key has. Copy it again.")
    return Address(kind, name, url, key)


def model_name(model: str) -> str:
    """Strip the connection and the provider. An imported answer has only a name, which may hold a colon."""
    named = Address.named(model)
    return named.name if named.kind in PROVIDERS and named.name else model


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            url.isprintable()
            and parts.scheme in ("http", "https")
            and bool(parts.hostname)
            and parts.port != 0
        )
    except ValueError:
        return False


def provider_at(address: Address) -> Provider:
    """Return the address's one provider, so that connections are reused and a local model loads once."""
    if address not in _providers:
        with _providers_lock:
            if address not in _providers:
                _providers[address] = _provider_class(address.kind)(address)
    return _providers[address]


def _provider_class(kind: str) -> Callable[[Address], Provider]:
    is_new = PROVIDERS[kind].partition(":")[0] not in sys.modules
    found: Callable[[Address], Provider] = resolve_name(PROVIDERS[kind])
    if is_new:
        # A vendor's classes stay for good, and searching them for garbage would pause every answer.
        gc.freeze()
    return found
