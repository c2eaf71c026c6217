"""How a prompt says when something was said."""

from datetime import date

MARK_TOKENS = 14
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def label(day: date) -> str:
    """Write a day as `Tuesday 2026-12-22`, whatever the process's locale."""
    return f"{_WEEKDAYS[day.weekday()]} {day:%Y-%m-%d}"


def mark(day: date) -> str:
    return f"[{label(day)}]\n"
