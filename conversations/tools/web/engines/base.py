"""What a search engine is, what it returns, and how it fails."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field
from typing import ClassVar
from urllib.parse import urlencode

from django.utils.translation import gettext as _

from conversations.providers.redaction import redact
from conversations.tools.web import addresses
from pippa.base.http import guard
from pippa.base.text import storable

MOST_HITS = 8
SECONDS = 15
# The first two are Brave's limits.
QUERY_CHARACTERS, QUERY_WORDS = 400, 50
TITLE_CHARACTERS, SNIPPET_CHARACTERS = 200, 500


class SearchError(Exception):
    """A search failed. The message, in the active language, says why and holds neither key nor query."""


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str


@dataclass(frozen=True)
class SearchEngine(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    needs_url: ClassVar[bool] = False
    needs_key: ClassVar[bool] = False

    url: str = ""
    key: str = field(default="", repr=False)

    def search(self, query: str) -> list[Hit]:
        """Return the best hits, each with an http or https address of its own."""
        hits: dict[str, Hit] = {}
        try:
            for found in self._hits(shortened(query)):
                hit = Hit(*(redact(text, [self.key]) for text in astuple(found)))
                if url := addresses.normalised(hit.url):
                    title, snippet = (
                        _line(hit.title, TITLE_CHARACTERS),
                        _line(hit.snippet, SNIPPET_CHARACTERS),
                    )
                    hits.setdefault(url, Hit(title or url, url, snippet))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._unreadable() from None
        return list(hits.values())[:MOST_HITS]

    @abstractmethod
    def _hits(self, query: str) -> Iterable[Hit]:
        """Ask the engine. `search` handles the errors that an answer of another shape causes."""

    def _get(
        self,
        url: str,
        parameters: Mapping[str, str | int],
        *,
        errors: Mapping[int, str],
        headers: Mapping[str, str] | None = None,
    ) -> bytes:
        """Return the body of a 200. `errors` has this engine's own messages for other statuses."""
        try:
            # Some queries make an engine redirect to a site that the query names.
            response = guard.get(
                f"{url}?{urlencode(parameters)}",
                headers=headers,
                seconds=SECONDS,
                trusted=self.needs_url,
                follow_redirects=False,
            )
        except guard.GuardError as error:
            raise SearchError(self._unreachable(error.reason)) from None
        if response.status != 200:
            raise SearchError(errors.get(response.status) or self._refused(response.status))
        if response.cut_off:
            raise self._unreadable()
        return response.body

    def _unreachable(self, reason: guard.Reason) -> str:
        message = {
            guard.Reason.TIMEOUT: _("%(engine)s did not answer in time."),
            guard.Reason.CERTIFICATE: _("The certificate of %(engine)s could not be verified."),
        }.get(reason, _("%(engine)s could not be reached."))
        return message % {"engine": self.label}

    def _refused(self, status: int) -> str:
        if status == 429:
            message = _("%(engine)s has had too many searches. Try again later.")
        else:
            message = _("%(engine)s answered with the status %(status)d.")
        return message % {"engine": self.label, "status": status}

    def _unreadable(self) -> SearchError:
        return SearchError(_("%(engine)s did not answer with search results.") % {"engine": self.label})


def shortened(query: str) -> str:
    return " ".join(storable(query).split()[:QUERY_WORDS])[:QUERY_CHARACTERS]


def without_commands(query: str) -> str:
    """Make plain words of `!w` and the like, which SearXNG and DuckDuckGo obey by searching elsewhere."""
    return " ".join(word.strip("!").lstrip("\\") for word in query.split())


def _line(text: str, length: int) -> str:
    return " ".join(storable(text).split())[:length]
