"""A real Ollama on a free port, serving a tiny real model from a folder of its own."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = "smollm2:135m"
SERVED_WINDOW = 512
"""What the server gives a request that names no window, as every request through /v1 does."""

TEMPLATE = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""


def hub_folder(repository=SMALL_MODEL):
    """The model's files, downloaded if need be. Skips the test where they cannot be had."""
    pytest.importorskip("huggingface_hub", reason="Run `scripts/setup --local` to test with a real model.")
    from conversations.providers import ProviderError
    from conversations.providers.local.hub import fetch

    try:
        return fetch(repository, lambda percent: None)
    except ProviderError as error:
        pytest.skip(f"Download {repository} to run this test ({error}).")


@contextmanager
def real_ollama(repository=SMALL_MODEL, name=MODEL, template=TEMPLATE):
    """Yields the server's URL."""
    program = shutil.which("ollama") or pytest.skip("Install Ollama and put it on PATH to run this test.")
    # Not pytest's temporary folders, which are kept: this one grows to most of a gigabyte.
    with tempfile.TemporaryDirectory() as home:
        yield from _serve(program, Path(home), repository, name, template)


def _serve(program, home, repository, name, template):
    (home / "Modelfile").write_text(
        f"FROM {shutil.copytree(hub_folder(repository), home / 'source')}\n"
        f'TEMPLATE """{template}"""\n'
        "PARAMETER stop <|im_end|>\n"
        # Not a temperature of 0, which /v1 overrides with its own default.
        "PARAMETER top_k 1\n"
        # Its threads spin while they wait for each other, which takes minutes on a busy machine.
        "PARAMETER num_thread 1\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "OLLAMA_HOST": url,
        "OLLAMA_CONTEXT_LENGTH": str(SERVED_WINDOW),
        "OLLAMA_NO_CLOUD": "1",
    }
    with subprocess.Popen([program, "serve"], env=environment) as server:
        try:
            _wait_until_up(server, url)
            subprocess.run([program, "create", name], env=environment, cwd=home, check=True)
            yield url
        finally:
            server.terminate()


def _wait_until_up(server, url):
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(url).raise_for_status()
        except httpx.TransportError:
            time.sleep(0.05)
        else:
            return
    raise RuntimeError("Ollama did not start.")
