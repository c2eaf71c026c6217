"""List the files that a phone caches for offline use, with a version hashed from their content."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse

SHELL_TEMPLATE = "go/shell.html"
FOLDERS = ("go", "shared")
ON_DEMAND = ("sheets", "voice")
SUFFIXES = (".js", ".css", ".svg")


@dataclass(frozen=True)
class Release:
    version: str
    shell: str
    catalog: str
    files: list[str]


def current() -> Release:
    files = _static_files()
    translations = sorted(file for folder in settings.LOCALE_PATHS for file in Path(folder).rglob("*.mo"))
    digest = sha256(render_to_string(SHELL_TEMPLATE).encode())
    for file in [*files.values(), *translations]:
        digest.update(file.read_bytes())
    return Release(
        version=digest.hexdigest()[:12],
        shell=reverse("go:shell"),
        catalog=reverse("javascript-catalog"),
        files=[*files, reverse("go:catalog")],
    )


def first_load_source() -> str:
    """Return the text of every script but those that load on demand."""
    scripts = (file for file in _static_files().values() if file.suffix == ".js")
    return "".join(file.read_text("utf-8") for file in scripts if file.parent.name not in ON_DEMAND)


def _static_files() -> dict[str, Path]:
    files = {}
    for name in FOLDERS:
        folder = Path(str(finders.find(name)))
        for file in sorted(folder.rglob("*")):
            if file.suffix in SUFFIXES:
                files[static(f"{name}/{file.relative_to(folder).as_posix()}")] = file
    return files
