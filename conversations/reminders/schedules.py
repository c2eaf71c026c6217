"""Work out when a reminder falls due. Times go in and come out as instants, and rules are read in a zone."""

import calendar
import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from django.utils.translation import gettext as _

from conversations.models import Reminder
from pippa.accounts import time_zone as zones
from pippa.errors import Refusal

YEARS = range(2000, 2200)
LONGEST_CRON = 200
DAY_MINUTES = 24 * 60
_COMMON_YEAR = 2001


@dataclass(frozen=True)
class Schedule:
    """One time `at`, or a `cron` rule that holds from `starts_at`."""

    time_zone: str
    at: datetime | None = None
    cron: str = ""
    starts_at: datetime | None = None

    @classmethod
    def of(cls, reminder: Reminder) -> Self:
        return cls(reminder.time_zone, reminder.at, reminder.cron, reminder.starts_at)

    @classmethod
    def checked(
        cls, time_zone: str, at: datetime | None = None, cron: str = "", starts_at: datetime | None = None
    ) -> Self:
        """Refuse what is not a schedule. A time without an offset is read in `time_zone`."""
        if not zones.is_known(time_zone):
            raise Refusal("invalid", _("That is not the name of a time zone, such as Asia/Seoul."))
        cron, zone = " ".join(cron.split()), ZoneInfo(time_zone)
        if bool(at) == bool(cron):
            raise Refusal("invalid", _("A reminder needs either a time or a rule for repeating."))
        if cron:
            _check_cron(cron)
        return cls(time_zone, _instant(at, zone), cron, _instant(starts_at, zone) if cron else None)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def times(self, after: datetime) -> Iterator[datetime]:
        """Yield its times later than `after`, in order and in UTC."""
        if self.at:
            yield from [self.at] if self.at > after else []
            return
        if self.starts_at:
            after = max(after, self.starts_at - timedelta(microseconds=1))
        for moment in heapq.merge(*_matches(self.cron, after.astimezone(self.zone))):
            # Within the hour that a night repeats, cronsim can give a time in its first pass.
            if moment > after:
                yield (after := moment)

    def next_after(self, moment: datetime) -> datetime | None:
        return next(self.times(moment), None)

    def shortest_gap(self) -> timedelta:
        """Return the least time between two repeats, taking every day to have them."""
        rule = CronSim(self.cron, datetime.now(UTC))
        minutes = sorted(60 * hour + minute for hour in rule.hours for minute in rule.minutes)
        return timedelta(minutes=min(b - a for a, b in pairwise([*minutes, minutes[0] + DAY_MINUTES])))


def _instant(moment: datetime | None, zone: ZoneInfo) -> datetime | None:
    if moment and moment.year not in YEARS:
        raise Refusal("invalid", _("A reminder’s time must lie between the years 2000 and 2199."))
    return moment and moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)


def _check_cron(cron: str) -> None:
    try:
        if len(cron) > LONGEST_CRON or len(cron.split()) != 5 or not cron.isascii():
            raise CronSimError
        next(CronSim(cron, datetime.now(UTC)))
    except (CronSimError, StopIteration):
        message = _("A rule needs five cron fields, from minute to weekday, and a day that comes.")
        raise Refusal("invalid", message) from None


def _matches(cron: str, start: datetime) -> Iterator[Iterator[datetime]]:
    """Yield the rule's own times, then those on the last day of each month that lacks a day that it names."""
    rule = CronSim(cron, start)
    yield (moment.astimezone(UTC) for moment in rule)
    minute, hour, days, _months, weekdays = cron.split()
    if weekdays != "*" or not re.fullmatch(r"[\d,]+", days):
        return
    latest = max(rule.days)
    if short := [str(month) for month in rule.months if calendar.monthrange(_COMMON_YEAR, month)[1] < latest]:
        last_days = CronSim(f"{minute} {hour} L {','.join(short)} *", start)
        yield (moment.astimezone(UTC) for moment in last_days)
