"""Find what was said on a day, in the person's time zone."""

from datetime import date, datetime, time, tzinfo

from conversations.models import Conversation

_EARLIEST, _LATEST = date(2, 1, 1), date(9998, 12, 31)
"""The years at the calendar's ends overflow in some time zones."""


def span(first: date, last: date, zone: tzinfo) -> tuple[datetime, datetime]:
    """Return the first moment of one day and the last of another."""
    first, last = (min(max(day, _EARLIEST), _LATEST) for day in (first, last))
    return datetime.combine(first, time.min, zone), datetime.combine(last, time.max, zone)


def first_seq(of: Conversation, day: date) -> int:
    """Return the seq of the first turn on or after this day, or else of the last turn."""
    later = of.turns.filter(created_at__gte=span(day, day, of.account.zone)[0])
    return later.order_by("seq").values_list("seq", flat=True).first() or of.turn_count
