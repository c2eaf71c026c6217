"""Make imports cheaper: leave out large packages that Pippa never needs, and collect no garbage meanwhile."""

import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def loading_for_good() -> Iterator[None]:
    """Keep what is loaded out of every search for garbage, which would slow start-up and pause turns."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def skip_httpx_command() -> None:
    """Leave out httpx's own command line, which imports rich and click."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("httpx._main", None)


def import_without(module: str, *unwanted: str) -> None:
    """Import `module` as if the `unwanted` ones were not installed. Other modules can still import them."""
    modules: dict[str, Any] = sys.modules
    hidden = [name for name in unwanted if name not in modules]
    modules.update(dict.fromkeys(hidden))  # Python refuses to import a name whose entry is None.
    try:
        importlib.import_module(module)
    finally:
        for name in hidden:
            del modules[name]
