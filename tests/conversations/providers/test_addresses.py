import subprocess
import sys

import pytest

from conversations.providers import Address, parse_address, provider_at

pytestmark = pytest.mark.any_database


def test_a_name_may_hold_colons():
    assert parse_address("ollama:qwen3:8b") == Address("ollama", "qwen3:8b")


def test_what_pasting_adds_is_dropped():
    address = parse_address(" openai:gpt ", "http://localhost:8080/v1/ ", " sk-1\n")
    assert address == Address("openai", "gpt", "http://localhost:8080/v1", "sk-1")
    assert "sk-1" not in f"{address} {address!r}"


@pytest.mark.parametrize("spec", ["", "gpt-5", "openai:", "gemini:pro", "qwen3:8b"])
def test_a_bad_model_is_told_the_accepted_forms(spec):
    with pytest.raises(ValueError, match="openai:NAME, anthropic:NAME, ollama:NAME or local:"):
        parse_address(spec)


@pytest.mark.parametrize(
    "url", ["localhost:11434", "ftp://host", "http://", "http://host:port", "http://a\nb"]
)
def test_a_bad_url_is_refused(url):
    with pytest.raises(ValueError, match="http://HOST:PORT"):
        parse_address("ollama:test", url)


@pytest.mark.parametrize("key", ["sk-1\nHost: other", "sk-…"])
def test_a_key_that_cannot_be_a_header_is_refused_without_being_quoted(key):
    with pytest.raises(ValueError, match="key") as raised:
        parse_address("openai:test", key=key)
    assert "sk-" not in str(raised.value)


def test_an_address_keeps_its_provider():
    assert provider_at(parse_address("local:a/b")) is provider_at(parse_address("local:a/b"))


def test_nothing_heavy_is_imported_before_it_is_used(pytestconfig):
    script = "import sys, conversations.providers as p; p.abilities(p.BUILT_IN); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=pytestconfig.rootpath, text=True)
    heavy = {"django", "openai", "anthropic", "ollama", "httpx", "torch", "transformers", "huggingface_hub"}
    assert not heavy & set(modules.split())


def test_a_vendors_client_is_left_out_of_garbage_collection():
    script = """
import gc
from conversations.providers.addresses import parse_address, provider_at
provider = provider_at(parse_address("ollama:test"))
print(any(each is type(provider) for each in gc.get_objects()))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "False"
