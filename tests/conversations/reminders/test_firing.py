import calendar
import random
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import connection

from conversations import answering, log, reminders
from conversations.log import attempts, signals
from conversations.models import Reminder, Turn
from conversations.reminders import firing
from conversations.reminders.repeats import Every, Repeat
from pippa.server import sweeper
from tests.support.in_process import do_background_work, fresh, submit
from tests.support.log_contents import exchanges_of, turns
from tests.support.model_script import Failure


def test_a_reminder_is_said_once_at_its_time_with_no_model(api, conversation, clock, remind, scripted):
    remind()
    assert clock.sweep_after(minutes=59, seconds=59) == 0
    clock.now += timedelta(seconds=2)
    sweeper.sweep()
    do_background_work()
    assert clock.sweep_after(days=3) == 0

    [turn] = api.get(f"/api/conversations/{conversation.public_id}/turns").json()["results"]
    shown = [turn[name] for name in ("initiator", "text", "answer", "status", "notices")]
    assert shown == ["pippa", "", "Take your pills", "answered", []]
    assert api.get(f"/api/conversations/{conversation.public_id}").json()["title"] == "Take your pills"
    assert not scripted.calls + scripted.summary_calls + scripted.fact_calls


def test_two_days_down_make_one_late_turn_that_says_so(conversation, clock, remind):
    reminder = remind("Drink water", cron="0 * * * *")
    assert clock.sweep_after(days=2, minutes=10) == 1
    assert clock.sweep_after(minutes=50) == 1
    late = "Drink water\n\nSorry, this is late. It was due on Monday, March 3, 2031 at 1:00 PM."
    assert exchanges_of(conversation) == [("", late), ("", "Drink water")]
    reminder.refresh_from_db()
    assert reminder.next_at == clock.now + timedelta(hours=1)


@pytest.mark.any_database
def test_a_korean_reminder_says_in_korean_that_it_is_late(account, conversation, clock, remind):
    account.time_zone = "Asia/Seoul"
    account.save()
    remind("약 먹기")
    clock.sweep_after(hours=2)
    assert "2031년 3월 3일 월요일 오후 10:00" in turns(conversation)[0].answer


def test_a_late_question_says_so_to_the_person_and_the_model(api, conversation, clock, remind, scripted):
    remind("How is the weather?", kind="ask")
    clock.sweep_after(hours=5)
    answering.answer_pending(conversation.pk)
    [turn] = api.get(f"/api/conversations/{conversation.public_id}/turns").json()["results"]
    assert turn["notices"] == ["Sorry, this is late. It was due on Monday, March 3, 2031 at 1:00 PM."]
    assert "late: it was due on 2031-03-03 at 13:00" in scripted.calls[0].question


def test_a_clock_that_is_set_back_repeats_nothing(conversation, clock, remind):
    remind(cron="0 * * * *")
    assert [clock.sweep_after(hours=1) for _ in range(2)] == [1, 1]
    assert clock.sweep_after(minutes=-90) == 0
    assert [clock.sweep_after(minutes=30) for _ in range(5)] == [0, 0, 0, 0, 1]


def test_a_clock_that_was_years_ahead_does_not_silence_a_reminder(conversation, clock, remind):
    remind(cron="0 13 * * *")
    assert clock.sweep_after(days=3650) == 1
    assert clock.sweep_after(days=-3650) == 0
    assert [clock.sweep_after(hours=1), clock.sweep_after(days=1)] == [0, 1]


def test_a_crash_while_firing_loses_nothing_and_holds_up_no_other(conversation, clock, remind):
    remind("First")
    remind("Second")

    def crash(turn, **_signal):
        if turn.answer == "First":
            raise RuntimeError

    signals.reminder_fired.connect(crash)
    try:
        assert clock.sweep_after(hours=1) == 1
    finally:
        signals.reminder_fired.disconnect(crash)
    assert clock.sweep_after(seconds=2) == 1
    assert exchanges_of(conversation) == [("", "Second"), ("", "First")]


@pytest.mark.django_db(transaction=True)
def test_racing_workers_fire_each_reminder_once(conversation, clock, remind):
    for number in range(6):
        remind(f"Number {number}", cron="0 * * * *")
    clock.now += timedelta(hours=1)
    ready = threading.Barrier(4)

    def work(_):
        ready.wait()
        try:
            return firing.fire_due()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as workers:
        assert sum(workers.map(work, range(4))) == 6
    assert [(turn.seq, turn.answer) for turn in turns(conversation)] == [
        (n + 1, f"Number {n}") for n in range(6)
    ]


def test_a_reminder_during_an_answer_leaves_both_whole(conversation, clock, remind, scripted):
    remind()
    remind("Any news?", kind="ask")
    asked = submit(conversation, "Tell me a story")
    reply = attempts.claim(conversation.pk)
    attempts.append(reply, "Once upon ", "")
    assert clock.sweep_after(hours=1) == 2
    assert turns(conversation)[1].status == "answered"
    attempts.append(reply, "a time.", "")
    attempts.finish(reply)
    scripted.queue("None.")
    answering.answer_pending(conversation.pk)
    assert exchanges_of(conversation) == [
        (asked.text, "Once upon a time."),
        ("", "Take your pills"),
        ("Any news?", "None."),
    ]


def test_ten_thousand_idle_reminders_cost_one_indexed_query(
    conversation, clock, remind, django_assert_num_queries
):
    pattern = remind(cron="0 8 * * *")
    # In SQL, since building that many objects would take longer than the other tests together.
    columns = ", ".join(
        each.column for each in Reminder._meta.concrete_fields if each.name not in ("id", "public_id")
    )
    new_id = "gen_random_uuid()" if connection.vendor == "postgresql" else "lower(hex(randomblob(16)))"
    with connection.cursor() as cursor:
        cursor.execute(f"""
            WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 9999)
            INSERT INTO conversations_reminder (public_id, {columns})
            SELECT {new_id}, {columns} FROM conversations_reminder, numbers
        """)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE conversations_reminder")
    assert Reminder.objects.filter(next_at=pattern.next_at).count() == 10_000
    with django_assert_num_queries(1):
        assert firing.fire_due() == 0
    plan = firing.needing_work().explain()
    assert "reminders_by_next_time" in plan
    assert "reminders_by_planning_time" in plan


def test_a_paused_reminder_is_silent_and_resumes_without_its_past(account, clock, remind):
    reminder = remind(cron="0 * * * *")
    reminders.change_reminder(account, reminder.public_id, paused=True)
    assert clock.sweep_after(days=1, minutes=30) == 0
    reminders.change_reminder(account, reminder.public_id, paused=False)
    assert [clock.sweep_after(), clock.sweep_after(minutes=30)] == [0, 1]


def test_an_edit_just_as_it_falls_due_does_not_swallow_it(account, conversation, clock, remind):
    reminder = remind(cron="0 * * * *")
    clock.now += timedelta(hours=1, seconds=1)
    reminders.change_reminder(account, reminder.public_id, text="New words", cron="0 * * * *", paused=False)
    clock.sweep_after()
    assert exchanges_of(conversation) == [("", "New words")]


def test_a_disabled_account_gets_no_reminders(account, clock, remind):
    remind(kind="ask")
    account.is_active = False
    account.save()
    assert clock.sweep_after(hours=1) == 0


def test_a_reminder_brings_its_conversation_out_of_the_archive(account, conversation, clock, remind):
    remind()
    log.update_conversation(account, conversation.public_id, archived=True)
    clock.sweep_after(hours=1)
    conversation.refresh_from_db()
    assert (conversation.archived, conversation.updated_at) == (False, clock.now)


def test_a_question_that_keeps_failing_pauses_itself_and_says_so(api, conversation, clock, remind, scripted):
    path = f"/api/reminders/{remind('Any news?', kind='ask', cron='0 * * * *').public_id}"

    def fire(*outcomes):
        for works in outcomes:
            scripted.queue("None." if works else Failure(401, "Incorrect API key provided"))
            assert clock.sweep_after(hours=1) == 1
            answering.answer_pending(conversation.pk)
        return api.get(path).json()

    assert not fire(False, False, True, False, False)["paused"]
    paused = fire(False)
    assert paused["paused"]
    assert "three answers" in paused["problem"]
    [notice] = api.get(f"/api/turns/{turns(conversation)[-1].request_id}").json()["notices"]
    assert "I've paused it" in notice
    assert clock.sweep_after(days=1) == 0

    assert api.patch(path, {"paused": False}, format="json").json()["problem"] is None
    assert not fire(False, False)["paused"]


def test_a_failed_message_can_still_be_retried_after_a_reminder(account, conversation, clock, remind):
    remind()
    asked = submit(conversation, "Hello")
    attempts.fail(attempts.claim(conversation.pk), "busy")
    clock.sweep_after(hours=1)
    log.retry_turn(account, asked.request_id, 1)
    assert fresh(asked).status == "pending"


ZONES = [
    "America/New_York",
    "Europe/London",
    "Australia/Lord_Howe",
    "America/Santiago",
    "Asia/Seoul",
    "Africa/Cairo",
]


def expected_times(repeat, zone, first_day, days):
    """Work the times out from the calendar, without cron. One that a night skips comes when the gap ends."""
    for day in (first_day + timedelta(number) for number in range(days)):
        matches = {
            Every.DAY: True,
            Every.WEEKDAY: day.isoweekday() <= 5,
            Every.WEEK: day.isoweekday() in repeat.weekdays,
            Every.MONTH: day.day == min(repeat.day, calendar.monthrange(day.year, day.month)[1]),
        }
        if matches[repeat.every]:
            local = datetime.combine(day, repeat.time)
            while local.replace(tzinfo=zone).astimezone(UTC).astimezone(zone).replace(tzinfo=None) != local:
                local += timedelta(minutes=1)
            yield local.replace(tzinfo=zone).astimezone(UTC)


def days_with_a_clock_change(zone):
    noons = [datetime.combine(date(2031, 1, 1) + timedelta(day), time(12), zone) for day in range(365)]
    return [noon.date() for noon in noons if noon.utcoffset() != (noon - timedelta(1)).utcoffset()]


@pytest.mark.any_database
@pytest.mark.parametrize("seed", range(24))
def test_each_time_is_said_once_through_any_outage_in_any_zone(conversation, clock, remind, seed):
    """Every time is either said on time, or falls in an outage, whose times make one turn as it ends."""
    dice = random.Random(seed)
    zone, every = ZoneInfo(ZONES[seed % len(ZONES)]), list(Every)[seed // len(ZONES)]
    at = time(dice.choice([0, 1, 2, 2, 23]), dice.choice([0, 15, 30]))
    repeat = Repeat(every, at, (7, dice.randint(1, 6)), dice.choice([1, 29, 30, 31]))
    first_day = dice.choice(days_with_a_clock_change(zone) or [date(2031, 2, 26)]) - timedelta(3)
    clock.now = datetime.combine(first_day, time(12), zone).astimezone(UTC)
    remind(cron=repeat.cron, time_zone=zone.key)
    owed = [each for each in expected_times(repeat, zone, first_day, 1100) if each > clock.now]

    expected = []
    for _ in range(8):
        step = dice.choice(["on time", "on time", "outage", "clock set back"])
        if step == "clock set back":
            back = dice.randint(1, 100)
            assert clock.sweep_after(minutes=-back) + clock.sweep_after(minutes=back) == 0
            continue
        if step == "on time":
            clock.now = owed[0] - timedelta(seconds=1)
            assert clock.sweep_after() == 0
            clock.now += timedelta(seconds=2)
        else:
            clock.now = owed[dice.randint(0, 3)] + timedelta(minutes=dice.randint(2, 600))
        expected.append((owed[0], clock.now, step == "outage"))
        owed = [each for each in owed if each > clock.now]
        assert [clock.sweep_after(), clock.sweep_after()] == [1, 0]

    assert [(turn.due_at, turn.created_at, "late" in turn.answer) for turn in turns(conversation)] == expected


def test_the_request_id_comes_from_the_reminder_and_its_time(clock, remind):
    reminder = remind(time_zone="Asia/Seoul")
    clock.sweep_after(hours=3)
    assert Turn.objects.get().request_id == uuid.uuid5(reminder.public_id, "2031-03-03T13:00:00+00:00")
