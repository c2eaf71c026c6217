"""The places where an erased word could be left."""

import subprocess
from pathlib import Path

from django.apps import apps
from django.core import serializers


def every_row():
    return "".join(serializers.serialize("json", model._base_manager.all()) for model in apps.get_models())


def text_of(paths):
    """Read in another process: closing a database's file in this one would release SQLite's locks on it."""
    return subprocess.run(["cat", *paths], input=b"", capture_output=True, check=True).stdout.decode(
        "latin-1"
    )


def files_holding(word, folder):
    return [path.name for path in Path(folder).rglob("*") if word.encode() in _contents(path)]


def _contents(path):
    try:
        return path.read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        return b""
