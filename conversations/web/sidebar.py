"""Build the sidebar's list: starred conversations, then the rest by when they were last active."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from hashlib import blake2b
from urllib.parse import urlencode

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from conversations import reading
from conversations.models import Conversation, Project
from pippa.accounts.models import Account

PAGE_ROWS = 40
MOST_ROWS = 200
PROJECT_ROWS = 5


@dataclass(frozen=True)
class Listing:
    groups: dict[str, list[Conversation]]
    archived: bool
    next_query: str
    under: str
    """The heading that the page before ended under. Empty on the first page."""
    projects: list[Project]

    @property
    def stamp(self) -> str:
        """A hash of what the list shows, so that an unchanged list is not redrawn."""
        rows = [
            (heading, [(each.pk, each.title, each.unseen, each.private, each.temporary) for each in group])
            for heading, group in self.groups.items()
        ]
        projects = [(each.pk, each.name) for each in self.projects]
        return blake2b(
            repr((rows, projects, self.archived, bool(self.next_query))).encode(), digest_size=8
        ).hexdigest()


def listing(
    account: Account, *, archived: bool = False, cursor: str = "", under: str = "", rows: int | None = None
) -> Listing:
    read = partial(reading.conversations, account, superseded=False)
    starred = [] if archived else read(starred=True, limit=MOST_ROWS).results
    page = read(archived=archived, cursor=cursor, limit=max(rows or 0, PAGE_ROWS))
    groups = {_("Starred"): starred} if starred and not cursor else {}
    for conversation in page.results:
        if conversation not in starred:
            groups.setdefault(_period(conversation.updated_at), []).append(conversation)
    last = next(reversed(groups), under)
    following = urlencode({"archived": archived, "cursor": page.next, "under": last}) if page.next else ""
    return Listing(
        groups, archived, following, under, [] if cursor else reading.latest_projects(account, PROJECT_ROWS)
    )


def _period(moment: datetime) -> str:
    day = timezone.localdate(moment)
    age = (timezone.localdate() - day).days
    if age <= 0:
        return _("Today")
    if age == 1:
        return _("Yesterday")
    return _("Past week") if age <= 7 else date_format(day, "YEAR_MONTH_FORMAT")
