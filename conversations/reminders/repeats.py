"""Convert between cron and the repeats that the forms offer."""

import re
from dataclasses import dataclass
from datetime import time
from typing import Self

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

WORKING_DAYS = (1, 2, 3, 4, 5)
_WEEKDAY_NAMES = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_PLAIN = re.compile(r"(\d+) (\d+) (\*|\d+|L) \* (\*|[0-7](?:[,-][0-7])*)")


class Every(TextChoices):
    DAY = "day", _("Every day")
    WEEKDAY = "weekday", _("Every weekday")
    WEEK = "week", _("Every week")
    MONTH = "month", _("Every month")


@dataclass(frozen=True)
class Repeat:
    every: Every
    time: time
    weekdays: tuple[int, ...] = ()
    """Of a weekly one, from 1 for Monday to 7 for Sunday."""
    day: int | None = None
    """Of a monthly one."""

    @classmethod
    def of(cls, cron: str) -> Self | None:
        """Return None for a valid rule that the forms cannot express."""
        cron = cron.upper()
        for number, name in enumerate(_WEEKDAY_NAMES):
            cron = cron.replace(name, str(number))
        if not (found := _PLAIN.fullmatch(cron)):
            return None
        minute, hour, day, weekdays = found.groups()
        at = time(int(hour), int(minute))
        if day != "*":
            return cls(Every.MONTH, at, day=31 if day == "L" else int(day)) if weekdays == "*" else None
        days = _weekdays("1-7" if weekdays == "*" else weekdays)
        if len(days) == 7:
            return cls(Every.DAY, at)
        return cls(Every.WEEKDAY, at) if days == WORKING_DAYS else cls(Every.WEEK, at, days)

    @property
    def cron(self) -> str:
        days = {
            Every.DAY: "* * *",
            Every.WEEKDAY: "* * 1-5",
            Every.WEEK: f"* * {','.join(map(str, self.weekdays))}",
            Every.MONTH: f"{self.day} * *",
        }
        return f"{self.time.minute} {self.time.hour} {days[self.every]}"


def _weekdays(field: str) -> tuple[int, ...]:
    spans = [range(int(span[0]), int(span[-1]) + 1) for span in field.split(",")]
    return tuple(sorted({day or 7 for span in spans for day in span}))
