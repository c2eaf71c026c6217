"""The Django admin for the log. It is read-only, because only `conversations.log` may write it."""

from conversations.admin import connections, facts, log, mcp, projects, reminders, steps, suggestions, work

__all__ = ["connections", "facts", "log", "mcp", "projects", "reminders", "steps", "suggestions", "work"]
