"""Template tags for the desktop's frame: the sidebar's list and versioned static URLs."""

from functools import cache

from django import template
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from conversations.web.sidebar import Listing, listing
from pippa.accounts.models import Account
from pippa.base.http import script_imports, static_version

register = template.Library()


@register.simple_tag
def listing_of(account: Account) -> Listing:
    """Return the sidebar's list, so that a page can extend the frame without its view supplying one."""
    return listing(account)


@register.simple_tag
def asset(path: str) -> str:
    """Return a static file's versioned URL, which the browser may cache for good."""
    return static_version.prefix() + path


@register.simple_tag
def catalog_url() -> str:
    return f"{reverse('javascript-catalog')}?version={static_version.catalog_version()}"


@register.simple_tag
def module(path: str) -> SafeString:
    """Load a script, and ask at once for every module that it imports.

    The page is first drawn once the script has run. Earlier, it would be laid out twice and then jump.
    """
    return _module_tags(path)


@cache
def _module_tags(path: str) -> SafeString:
    imported = ((asset(each),) for each in script_imports.imported_by(path))
    preloads = format_html_join("", '<link rel="modulepreload" href="{}">', imported)
    return format_html('<script type="module" blocking="render" src="{}"></script>{}', asset(path), preloads)
