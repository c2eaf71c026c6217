"""Narrow a search by date, by project and by who spoke."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime

from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations.browsing import days
from conversations.models import Project
from conversations.recall.index import keys
from pippa.accounts.models import Account


class Speaker(models.TextChoices):
    """An attached file counts as said by the person who sent it."""

    PERSON = "person", _("You")
    PIPPA = "pippa", _("Pippa")


@dataclass(frozen=True)
class Filters:
    since: date | None = None
    until: date | None = None
    """Both days are included, in the person's time zone."""
    speaker: str = ""
    project: Project | None = None

    def span(self, account: Account) -> tuple[datetime, datetime] | None:
        if not (self.since or self.until):
            return None
        return days.span(self.since or date.min, self.until or date.max, account.zone)

    def passage_test(self) -> Callable[[int], bool] | None:
        """Return a test of a passage's key for the speaker and the project, if either is set."""
        if not (self.speaker or self.project):
            return None
        members = set(self.project.conversations.values_list("pk", flat=True)) if self.project else None

        def passes(key: int) -> bool:
            if self.speaker and keys.is_answer(key) != (self.speaker == Speaker.PIPPA):
                return False
            return members is None or keys.conversation_id(key) in members

        return passes


NO_FILTERS = Filters()
