"""Read and validate settings from the environment, `.env` and the data folder."""

import os
import secrets
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import dotenv
import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

BUSY_SECONDS = 10
"""How long a request waits for the database before it is answered with a 503."""


def read_dotenv(path: Path) -> None:
    try:
        dotenv.load_dotenv(path, encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError:
        raise ImproperlyConfigured(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


read_dotenv(Path(".env"))


def text(name: str, default: str = "") -> str:
    """Return a variable's value. An empty one counts as unset, because compose files leave them so."""
    return os.environ.get(name, "").strip() or default


def number(name: str, default: int, *, least: int = 1) -> int:
    value = text(name)
    if not value:
        return default
    if not value.isdecimal() or int(value) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def endpoints(name: str) -> list[tuple[str, int]]:
    """Return the hosts and ports in a list of `HOST:PORT`, with commas."""
    found = []
    for entry in text(name).replace(",", " ").split():
        with suppress(ValueError):
            url = urlsplit(f"//{entry}")
            if url.hostname and url.port and url.netloc == entry:
                found.append((url.hostname, url.port))
                continue
        raise ImproperlyConfigured(f"{name} must list HOST:PORT, with commas, not {entry!r}.")
    return found


def location(name: str) -> Path | None:
    return Path(text(name)).expanduser().resolve() if text(name) else None


def data_folder() -> Path:
    folder = location("PIPPA_DATA_DIR") or platformdirs.user_data_path("pippa").resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"PIPPA_DATA_DIR: cannot use {folder}: {error.strerror}.") from error
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            # A link never overwrites, so processes that start together agree on one key.
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
    return path.read_text().strip()


def public_url() -> str:
    """Return the origin as a browser would send it: lower case, without a default port."""
    value = text("PIPPA_PUBLIC_URL")
    if not value:
        return ""
    with suppress(ValueError):
        url = urlsplit(value.lower())
        if url.scheme in ("http", "https") and url.hostname and not url.path.strip("/"):
            return f"{url.scheme}://{url.netloc.removesuffix(':443' if url.scheme == 'https' else ':80')}"
    raise ImproperlyConfigured(
        f"PIPPA_PUBLIC_URL must look like https://pippa.example.net, with no path, not {value!r}."
    )


def redis_url() -> str:
    """Return REDIS_URL, with a scheme: Celery would take a bare host for RabbitMQ's and wait for ever."""
    url = text("REDIS_URL")
    if url and not url.startswith(("redis://", "rediss://")):
        raise ImproperlyConfigured("REDIS_URL must begin with redis:// or rediss://.")
    return _with_verification(url) if url.startswith("rediss://") else url


def _with_verification(url: str) -> str:
    """Set `ssl_cert_reqs` in a form that both Celery and redis-py accept. Their defaults differ."""
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    level = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if level not in ("required", "optional", "none"):
        raise ImproperlyConfigured("In REDIS_URL, ssl_cert_reqs must be required, optional or none.")
    return f"{address}?{urlencode(options | {'ssl_cert_reqs': level})}"


def database(folder: Path) -> dict[str, Any]:
    url = text("DATABASE_URL")
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(folder / "pippa.sqlite3")}
    if url:
        # The library's warning about an address that it does not know quotes the password.
        with warnings.catch_warnings(action="ignore"):
            config = environ.Env.db_url_config(url)
    options = config.setdefault("OPTIONS", {})
    match config.get("ENGINE"):
        case "django.db.backends.sqlite3":
            options["transaction_mode"] = "IMMEDIATE"
            options["timeout"] = BUSY_SECONDS
            options["init_command"] = (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
                "PRAGMA fullfsync=ON; PRAGMA secure_delete=ON"
            )
        case "django.db.backends.postgresql":
            options["pool"] = {"min_size": 1, "max_size": 16, "timeout": BUSY_SECONDS, "reconnect_timeout": 5}
            options.setdefault("connect_timeout", 5)
            config["CONN_HEALTH_CHECKS"] = True
        case _:
            raise ImproperlyConfigured("DATABASE_URL must begin with postgres:// or sqlite://.")
    return config
