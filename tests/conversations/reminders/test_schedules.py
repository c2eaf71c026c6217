from datetime import datetime, time, timedelta
from itertools import islice

import pytest

from conversations.reminders.repeats import Every, Repeat
from conversations.reminders.schedules import Schedule
from pippa.errors import Refusal

NEW_YORK = "America/New_York"


def local_times(cron, after, count=3, zone=NEW_YORK, **more):
    schedule = Schedule.checked(zone, cron=cron, **more)
    times = islice(schedule.times(datetime.fromisoformat(after)), count)
    return [f"{each.astimezone(schedule.zone):%m-%d %H:%M%z}" for each in times]


def test_a_time_that_the_night_skips_still_comes_once_that_day():
    assert local_times("30 2 * * *", "2031-03-08T00:00-05:00") == [
        "03-08 02:30-0500",
        "03-09 03:00-0400",
        "03-10 02:30-0400",
    ]


def test_a_time_that_the_night_repeats_comes_once():
    assert local_times("30 1 * * *", "2031-11-01T12:00-04:00", 2) == ["11-02 01:30-0400", "11-03 01:30-0500"]


def test_planning_during_the_repeated_hour_gives_no_time_in_the_past():
    assert local_times("30 1 * * *", "2031-11-02T01:10-05:00", 1) == ["11-03 01:30-0500"]


@pytest.mark.parametrize(
    ("days", "year", "expected"),
    [
        ("31", 2031, ["01-31", "02-28", "03-31", "04-30"]),
        ("30", 2031, ["01-30", "02-28", "03-30", "04-30"]),
        ("29", 2032, ["01-29", "02-29", "03-29", "04-29"]),
        ("15,30,31", 2031, ["01-30", "01-31", "02-15", "02-28"]),
    ],
)
def test_a_shorter_month_uses_its_last_day(days, year, expected):
    assert [each[:5] for each in local_times(f"0 9 {days} * *", f"{year}-01-20T00:00Z", 4)] == expected


def test_a_rule_holds_from_its_start_which_is_read_in_its_zone():
    start = datetime.fromisoformat("2031-06-02T08:00")
    assert local_times("0 8 * * *", "2031-01-01T00:00Z", 1, "Asia/Seoul", starts_at=start) == [
        "06-02 08:00+0900"
    ]


@pytest.mark.parametrize(
    "cron",
    [
        "* * * * * *",
        "60 * * * *",
        "0 0 31 2 *",
        "@daily",
        "0 8 * *",
        "٣ * * * *",
        "1," * 200 + "1 * * * *",
        "0 0 */31 2 1#5",
    ],
)
def test_what_is_not_a_rule_or_never_comes_is_refused(cron):
    with pytest.raises(Refusal, match="five cron fields"):
        Schedule.checked("UTC", cron=cron)


@pytest.mark.parametrize(
    ("cron", "minutes"),
    [("* * * * *", 1), ("0,50 * * * *", 10), ("5,55 0,23 * * *", 10), ("0 8 * * 1", 1440)],
)
def test_the_shortest_gap_counts_across_hours_and_midnight(cron, minutes):
    assert Schedule.checked("UTC", cron=cron).shortest_gap() == timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("cron", "repeat"),
    [
        ("5 8 * * *", Repeat(Every.DAY, time(8, 5))),
        ("0 8 * * mon-fri", Repeat(Every.WEEKDAY, time(8))),
        ("0 8 * * 0,3", Repeat(Every.WEEK, time(8), (3, 7))),
        ("0 8 L * *", Repeat(Every.MONTH, time(8), day=31)),
    ],
)
def test_the_forms_show_a_rule_as_a_repeat_with_the_same_times(cron, repeat):
    assert Repeat.of(cron) == repeat
    assert local_times(repeat.cron, "2031-01-01T00:00Z", 20) == local_times(cron, "2031-01-01T00:00Z", 20)


@pytest.mark.parametrize("cron", ["0 * * * *", "0 8 1 * 1", "0 8 1 1 *", "0 8 * * 1#2", ""])
def test_a_rule_that_the_forms_cannot_express_is_no_repeat(cron):
    assert Repeat.of(cron) is None
