"""Tell the person which pages an answer read only in part, whatever the model itself says."""

from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from conversations.memory import document_job
from conversations.memory.document_stand_ins import StandIn
from conversations.models import Conversation, Step

NOTE = "read"
"""The key in a step's notes for `[start, end, whether the page ends there]`. Excerpts are `[0, 0, false]`."""
BEHIND = "summarising"
"""The key that is true if more of a page's summaries were on their way."""
RECALLED_IN_PART = "recalled_in_part"
"""The key that is true if an earlier turn's page was quoted, and not all of that has been read."""

Span = tuple[int, int, bool]


def is_behind(stand_in: StandIn, conversation: Conversation) -> bool:
    return stand_in.is_behind and document_job.can_summarise(conversation)


def notices(steps: Sequence[Step]) -> list[str]:
    spans: defaultdict[str, list[Span]] = defaultdict(list)
    for step in steps:
        match step.notes.get(NOTE), step.sources:
            case [int(start), int(end), bool(is_last)], [{"url": str(url)}]:
                spans[url].append((start, end, is_last))
    sites = (urlsplit(url).hostname or url for url, read in spans.items() if not _is_whole(read))
    said = [_("I read only part of the page at %(site)s.") % {"site": site} for site in dict.fromkeys(sites)]
    if any(step.notes.get(RECALLED_IN_PART) for step in steps):
        said.append(_("I've read only part of the page from earlier."))
    if said and any(step.notes.get(BEHIND) for step in steps):
        said[-1] += " " + _("I'm still reading the rest, so ask me again later.")
    return said


def _is_whole(spans: list[Span]) -> bool:
    reached = 0
    for start, end, is_last in sorted(spans):
        if start > reached:
            return False
        if is_last:
            return True
        reached = max(reached, end)
    return False
