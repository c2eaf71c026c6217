"""A versioned URL prefix for static files. Any change alters it, so browsers may cache them for ever.

The version is a folder, not a part of each name, so modules import each other with no build step.
"""

from functools import cache
from hashlib import sha256
from pathlib import Path

import django
import django_htmx
from django.conf import settings
from django.utils.translation import get_language

FOLDER = settings.ASSETS_DIR / "static"
HTMX_FOLDER = Path(django_htmx.__file__).with_name("static")
FOR_GOOD_SECONDS = 10 * 365 * 24 * 60 * 60


@cache
def _version() -> str:
    digest = sha256(django.__version__.encode())  # Django writes the catalogue's script.
    translations = (file for folder in settings.LOCALE_PATHS for file in Path(folder).rglob("djangojs.mo"))
    for file in sorted([*FOLDER.rglob("*.*"), *HTMX_FOLDER.rglob("htmx-2.min.js"), *translations]):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


@cache
def prefix() -> str:
    return f"{settings.STATIC_URL}{_version()}/"


def catalog_version() -> str:
    """Name the scripts' translations into the active language."""
    return f"{_version()}-{get_language()}"
