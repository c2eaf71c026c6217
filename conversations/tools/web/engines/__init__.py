"""The search engines, one file each. `ENGINES` lists them under the names that PIPPA_SEARCH takes."""

from conversations.tools.web.engines.base import Hit, SearchEngine, SearchError
from conversations.tools.web.engines.brave import Brave
from conversations.tools.web.engines.duckduckgo import DuckDuckGo
from conversations.tools.web.engines.searxng import SearXNG

__all__ = ["ENGINES", "TEST_QUERY", "Hit", "SearchEngine", "SearchError"]

ENGINES: dict[str, type[SearchEngine]] = {engine.name: engine for engine in (SearXNG, Brave, DuckDuckGo)}

TEST_QUERY = "weather"
"""What the Settings page and `pippa doctor` search for."""
