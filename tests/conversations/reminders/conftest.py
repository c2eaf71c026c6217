import uuid
from datetime import UTC, datetime, timedelta

import pytest

from conversations import reminders
from conversations.reminders import firing


class Clock:
    """The wall clock as the engine's code sees it. It moves only when told."""

    def __init__(self):
        self.now = datetime(2031, 3, 3, 12, tzinfo=UTC)  # A Monday.

    def set(self, moment):
        self.now = datetime.fromisoformat(moment).astimezone(UTC)

    def sweep_after(self, **delay):
        """Move on, as if Pippa were down meanwhile, and return how many reminders then fire."""
        self.now += timedelta(**delay)
        return firing.fire_due()


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return clock.now

    # Models hold `timezone.now` itself as a default, so replacing that would miss them.
    monkeypatch.setattr("django.utils.timezone.datetime", Stopped)
    return clock


@pytest.fixture
def remind(clock, conversation):
    """`remind(text, cron=…)`, or with no schedule, once in an hour."""

    def set_one(text="Take your pills", *, to=conversation, **fields):
        if "cron" not in fields:
            fields.setdefault("at", clock.now + timedelta(hours=1))
        return reminders.set_reminder(
            to.account, uuid.uuid4(), conversation_id=to.public_id, text=text, **fields
        )[0]

    return set_one
