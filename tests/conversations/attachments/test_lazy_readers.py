"""Reading a file loads only the library for its own kind."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

PROGRAM = """
import runpy, sys
runpy.run_module("conversations.attachments.readers", run_name="__main__")
print(sorted(LIBRARIES & sys.modules.keys()))
"""
LIBRARIES = {"PIL", "chardet", "hwpx", "lxml", "olefile", "openpyxl", "pptx", "pypdfium2", "striprtf", "xlrd"}


@pytest.mark.parametrize(
    ("content", "loaded"),
    [(b"A note", ["chardet"]), (b"%PDF-1.7\0", ["pypdfium2"]), (b"PK\x03\x04\0", [])],
)
def test_a_library_is_loaded_only_for_its_own_kind_of_file(tmp_path, content, loaded):
    (tmp_path / "file").write_bytes(content)
    program = f"LIBRARIES = {LIBRARIES | {'django'}}{PROGRAM}"
    command = [sys.executable, "-c", program, tmp_path / "file", tmp_path / "picture"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == str(loaded)


@pytest.mark.any_database
def test_the_engine_starts_without_any_of_them():
    program = "import sys, pippa.asgi, pippa.urls, pippa.tasks; print(*sys.modules)"
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment)
    assert "conversations.attachments.scan_job" in done.stdout.split(), done.stderr
    # Where `requests` is installed, DRF imports it, and it imports chardet.
    assert not (LIBRARIES - {"chardet"}).intersection(done.stdout.split())
