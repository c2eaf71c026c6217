"""Search through a SearXNG server, which must have `json` among its formats."""

import json
from collections.abc import Iterator

from django.utils.translation import gettext as _

from conversations.tools.web.engines.base import Hit, SearchEngine, SearchError, without_commands


class SearXNG(SearchEngine):
    name, label = "searxng", "SearXNG"
    needs_url = True

    def _hits(self, query: str) -> Iterator[Hit]:
        root = self.url.partition("?")[0].rstrip("/").removesuffix("/search")
        errors = {403: _("SearXNG refuses JSON. Add json to search.formats in its settings.yml.")}
        errors |= dict.fromkeys(
            (301, 302, 307, 308), _("SearXNG redirects from this address. Give the one that it leads to.")
        )
        parameters = {"q": without_commands(query), "format": "json"}
        answer = json.loads(self._get(f"{root}/search", parameters, errors=errors))
        if not answer["results"] and answer.get("unresponsive_engines"):
            raise SearchError(_("SearXNG found nothing, and some of its own engines did not answer."))
        for result in answer["results"]:
            yield Hit(result.get("title") or "", result.get("url") or "", result.get("content") or "")
