"""Reminders: set, change and end them, and fire each one once."""

from conversations.reminders.editing import change_reminder, end_reminder, set_reminder, snooze

__all__ = ["change_reminder", "end_reminder", "set_reminder", "snooze"]
