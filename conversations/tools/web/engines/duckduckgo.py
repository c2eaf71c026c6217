"""Search through DuckDuckGo's plain HTML page. It is no API, so it may change or refuse at any time."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.utils.translation import gettext as _

from conversations.tools.web.engines.base import Hit, SearchEngine, without_commands

URL = "https://html.duckduckgo.com/html/"


class DuckDuckGo(SearchEngine):
    name, label = "duckduckgo", "DuckDuckGo"

    def _hits(self, query: str) -> Iterator[Hit]:
        import lxml.html

        robot = _("DuckDuckGo took Pippa for a robot. Try again later, or choose another engine.")
        body = self._get(URL, {"q": without_commands(query)}, errors={202: robot, 403: robot})
        page: Any = lxml.html.document_fromstring(f"<body>{body.decode(errors='replace')}")
        if not page.find_class("result__a") and not page.find_class("no-results"):
            raise self._unreadable()
        for result in page.find_class("result"):
            if "result--ad" not in result.classes and (links := result.find_class("result__a")):
                snippet = " ".join(part.text_content() for part in result.find_class("result__snippet"))
                yield Hit(links[0].text_content(), _destination(links[0].get("href", "")), snippet)


def _destination(link: str) -> str:
    """Return where a link leads. Most go through DuckDuckGo's own redirect."""
    return parse_qs(urlsplit(link).query).get("uddg", [link])[0]
