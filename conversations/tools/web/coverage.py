"""Tell the person which pages an answer read only in part, whatever the model itself says."""

from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from conversations.models import Step

NOTE = "read"
"""The key in a step's notes for `[start, end, whether the page ends there]`. Excerpts are `[0, 0, false]`."""

Span = tuple[int, int, bool]


def notices(steps: Sequence[Step]) -> list[str]:
    spans: defaultdict[str, list[Span]] = defaultdict(list)
    for step in steps:
        match step.notes.get(NOTE), step.sources:
            case [int(start), int(end), bool(is_last)], [{"url": str(url)}]:
                spans[url].append((start, end, is_last))
    sites = (urlsplit(url).hostname or url for url, read in spans.items() if not _is_whole(read))
    return [_("I read only part of the page at %(site)s.") % {"site": site} for site in dict.fromkeys(sites)]


def _is_whole(spans: list[Span]) -> bool:
    reached = 0
    for start, end, is_last in sorted(spans):
        if start > reached:
            return False
        if is_last:
            return True
        reached = max(reached, end)
    return False
