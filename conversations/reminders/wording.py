"""Say when a reminder falls due, and that one came late."""

import re
from datetime import datetime, time, tzinfo

from cronsim import CronSim
from django.utils import dateformat, timezone, translation
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from conversations import limits
from conversations.models import Reminder, Turn
from conversations.reminders.repeats import Every, Repeat

_HANGUL = re.compile("[가-힣]")
_BEFORE_APOLOGY = "\n\n"


def moment(instant: datetime, zone: tzinfo) -> str:
    local = instant.astimezone(zone)
    day = dateformat.format(local, pgettext("a reminder's date, in Django's format", "l, F j, Y"))
    return _("%(day)s at %(time)s") % {"day": day, "time": _clock(local.time())}


def _clock(at: time) -> str:
    return dateformat.time_format(at, pgettext("a reminder's time, in Django's format", "g:i A"))


def when(reminder: Reminder) -> str:
    """Describe its schedule in the person's zone, or name the zone that it repeats in."""
    account = reminder.account
    if reminder.at:
        return moment(reminder.at, account.zone)
    words = _rule(reminder.cron)
    if reminder.time_zone != account.time_zone:
        words = f"{words} ({reminder.time_zone})"
    if reminder.starts_at and reminder.starts_at > timezone.now():
        start = moment(reminder.starts_at, account.zone)
        words = _("%(rule)s, from %(start)s") % {"rule": words, "start": start}
    return words


def _rule(cron: str) -> str:
    if (repeat := Repeat.of(cron)) is None:
        # cronsim explains in English only.
        explained = CronSim(cron, timezone.now()).explain()
        return _("%(explained)s (%(cron)s)") % {"explained": explained, "cron": cron}
    sentences = {
        Every.DAY: _("Every day at %(time)s"),
        Every.WEEKDAY: _("Every weekday at %(time)s"),
        Every.WEEK: _("Every %(weekdays)s at %(time)s"),
        Every.MONTH: _("On day %(day)s of every month at %(time)s"),
    }
    weekdays = ", ".join(str(WEEKDAYS[day - 1]) for day in repeat.weekdays)
    return sentences[repeat.every] % {"time": _clock(repeat.time), "weekdays": weekdays, "day": repeat.day}


def problem(reminder: Reminder) -> str:
    if reminder.status == Reminder.Status.PAUSED and reminder.failures >= limits.REMINDER_FAILURES:
        return _("It paused itself after three answers in a row failed.")
    return ""


def apology(due_at: datetime, zone: tzinfo) -> str:
    return _("Sorry, this is late. It was due on %(moment)s.") % {"moment": moment(due_at, zone)}


def with_apology(text: str, due_at: datetime, zone: tzinfo) -> str:
    """Add that it is late, in the reminder's own language, since nobody's request names one."""
    with translation.override("ko" if _HANGUL.search(text) else "en"):
        return text + _BEFORE_APOLOGY + apology(due_at, zone)


def own_words(turn: Turn) -> str:
    """Return the text of the reminder that began this turn, as it was then."""
    if turn.text or not turn.is_overdue:
        return turn.text or turn.answer
    return turn.answer.rsplit(_BEFORE_APOLOGY, 1)[0]
