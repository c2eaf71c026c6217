"""Search through Brave's API, which needs a key."""

import html
import json
from collections.abc import Iterator

from django.utils.translation import gettext as _

from conversations.tools.web.engines.base import MOST_HITS, Hit, SearchEngine

URL = "https://api.search.brave.com/res/v1/web/search"


class Brave(SearchEngine):
    name, label = "brave", "Brave"
    needs_key = True

    def _hits(self, query: str) -> Iterator[Hit]:
        body = self._get(
            URL,
            {"q": query, "count": MOST_HITS, "text_decorations": "false"},
            headers={"Accept": "application/json", "X-Subscription-Token": self.key},
            errors=dict.fromkeys((401, 403, 422), _("Brave refused the key.")),
        )
        for result in json.loads(body).get("web", {}).get("results", []):
            title, snippet = (html.unescape(result.get(name) or "") for name in ("title", "description"))
            yield Hit(title, result.get("url") or "", snippet)
