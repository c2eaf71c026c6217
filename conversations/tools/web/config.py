"""Whether the web is on, and through which search engine. PIPPA_SEARCH overrides the Settings page."""

from typing import Any

from django.conf import settings
from django.core import checks
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from conversations.models import WebSettings
from conversations.tools.web import addresses
from conversations.tools.web.engines import ENGINES, SearchEngine
from pippa.base.prepared import first, prepared


def search_engine() -> SearchEngine | None:
    """Return the engine in effect, or None while the web is off. Do not keep it: the owner may change it."""
    if is_set_by_environment():
        try:
            return _from_environment()
        except ValueError:
            return None
    saved = first(_saved())
    return ENGINES[saved.engine](saved.url, saved.key) if saved and saved.engine in ENGINES else None


@prepared
def _saved() -> QuerySet[WebSettings]:
    return WebSettings.objects.order_by("pk")


def is_on() -> bool:
    return search_engine() is not None


def is_set_by_environment() -> bool:
    return bool(settings.PIPPA_SEARCH)


def choose(engine: SearchEngine | None) -> None:
    """Save the owner's choice. Switching off, or to another engine, forgets the key."""
    if engine is None:
        WebSettings.objects.all().delete()
    else:
        WebSettings(pk=WebSettings.ONLY_ROW, engine=engine.name, url=engine.url, key=engine.key).save()


def build(name: str, url: str, key: str) -> SearchEngine:
    """Return an engine with only the values that it takes, or raise ValueError for one that it lacks."""
    engine = ENGINES[name]
    if engine.needs_url and not addresses.normalised(url):
        raise ValueError(_("Give the server's address, with http:// or https:// and no password."))
    if engine.needs_key and not (key and key.isascii() and key.isprintable()):
        raise ValueError(_("%(engine)s needs a key, in plain letters and digits.") % {"engine": engine.label})
    return engine(url if engine.needs_url else "", key if engine.needs_key else "")


@checks.register()
def search_settings(**options: Any) -> list[checks.CheckMessage]:
    try:
        _from_environment()
    except ValueError as error:
        message = "PIPPA_SEARCH and PIPPA_SEARCH_KEY do not name a search engine."
        return [checks.Error(message, hint=str(error), id="pippa.E010")]
    return []


def _from_environment() -> SearchEngine | None:
    name, __, url = settings.PIPPA_SEARCH.partition(":")
    name = name.lower()
    if name in ("", "off"):
        return None
    if name not in ENGINES or (url and not ENGINES[name].needs_url):
        raise ValueError("Set PIPPA_SEARCH to searxng:URL, brave, duckduckgo or off.")
    return build(name, url.strip(), settings.PIPPA_SEARCH_KEY)
