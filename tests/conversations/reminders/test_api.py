import pytest

from conversations import limits
from conversations.models import Reminder
from tests.support.in_process import client_for, fill
from tests.support.log_contents import exchanges_of, turns
from tests.support.person import new_id

pytestmark = pytest.mark.any_database


@pytest.fixture
def post(api, conversation, clock):
    def send(**fields):
        body = {"id": new_id(), "conversation_id": str(conversation.public_id), "text": "Call Mum", **fields}
        return api.post("/api/reminders", body, format="json")

    return send


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def test_a_reminder_is_set_once_in_the_accounts_zone_and_gives_its_next_five_times(api, account, post):
    account.time_zone = "Asia/Seoul"
    account.save()
    first = post(cron="0 8 * * 1-5")
    again = post(id=first.json()["id"], text="Other words", cron="0 9 * * *")
    assert (first.status_code, again.status_code) == (201, 200)
    assert api.get("/api/reminders").json()["results"] == [first.json()] == [again.json()]
    assert first.json()["upcoming"] == [f"2031-03-{day:02}T23:00:00Z" for day in (3, 4, 5, 6, 9)]
    assert first.json()["when"] == "Every weekday at 8:00 AM"


@pytest.mark.parametrize(
    ("fields", "when"),
    [
        ({"at": "2031-03-04T08:00", "time_zone": "Asia/Seoul"}, "Monday, March 3, 2031 at 11:00 PM"),
        ({"at": "2031-03-04T08:00:00-02:00"}, "Tuesday, March 4, 2031 at 10:00 AM"),
        (
            {"cron": "0 8 * * 1,4", "time_zone": "Asia/Seoul"},
            "Every Monday, Thursday at 8:00 AM (Asia/Seoul)",
        ),
        ({"cron": "0 * * * *"}, "At the start of every hour (0 * * * *)"),
        (
            {"cron": "0 8 31 * *", "starts_at": "2031-06-01T00:00"},
            "On day 31 of every month at 8:00 AM, from Sunday, June 1, 2031 at 12:00 AM",
        ),
    ],
)
def test_what_was_set_is_worded_from_the_stored_row(post, fields, when):
    assert post(**fields).json()["when"] == when


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, (400, "invalid")),
        ({"at": "2031-04-01T08:00", "cron": "0 8 * * *"}, (400, "invalid")),
        ({"at": "2031-03-03T11:58"}, (400, "time_passed")),
        ({"at": "9999-12-31T23:59-12:00"}, (400, "invalid")),
        ({"cron": "0 8 * * *", "starts_at": "0001-01-01T00:00+12:00"}, (400, "invalid")),
        ({"cron": "0 8 * * *", "time_zone": "../etc/passwd"}, (400, "invalid")),
        ({"cron": "0 8 * * *", "text": " \n"}, (400, "invalid")),
        ({"cron": "0 8 * * *", "text": "가" * 10_001}, (413, "too_large")),
        ({"cron": "0 8 * * *", "kind": "shout"}, (400, "invalid")),
        ({"cron": "*/10 * * * *", "kind": "ask"}, (400, "too_often")),
        ({"cron": "0 8 * * *", "conversation_id": "0" * 32}, (404, "conversation_not_found")),
    ],
)
def test_a_bad_reminder_is_refused_and_nothing_is_stored(post, fields, expected):
    assert refusal(post(**fields)) == expected
    assert not Reminder.objects.exists()


def test_past_the_limit_one_must_be_ended_first(api, post, monkeypatch):
    monkeypatch.setattr(limits, "REMINDERS", 1)
    first = post(cron="0 8 * * *").json()["id"]
    assert refusal(post(cron="0 9 * * *")) == (409, "too_many_reminders")
    api.delete(f"/api/reminders/{first}")
    assert post(cron="0 9 * * *").status_code == 201


def test_a_change_is_checked_like_a_new_one_and_a_time_replaces_a_rule(api, post):
    path = f"/api/reminders/{post(cron='* * * * *').json()['id']}"
    assert refusal(api.patch(path, {"kind": "ask"}, format="json")) == (400, "too_often")
    changed = api.patch(path, {"at": "2031-05-01T09:00", "kind": "ask"}, format="json").json()
    assert (changed["cron"], changed["upcoming"]) == ("", ["2031-05-01T09:00:00Z"])
    paused = api.patch(path, {"paused": True}, format="json").json()
    assert (paused["status"], paused["upcoming"]) == ("paused", [])
    assert api.patch(path, {"text": "Call Dad"}, format="json").json()["paused"]


def test_one_that_was_said_leaves_the_list_until_it_gets_a_new_time(api, post, clock):
    path = f"/api/reminders/{post(at='2031-03-03T12:00').json()['id']}"
    assert clock.sweep_after() == 1
    assert api.get("/api/reminders").json()["results"] == []
    assert refusal(api.patch(path, {"paused": False}, format="json")) == (400, "time_passed")
    assert api.patch(path, {"at": "2031-03-03T13:00"}, format="json").json()["status"] == "active"


def test_an_ended_reminder_never_comes_back(api, post, clock):
    ended = post(cron="0 8 * * *").json()["id"]
    assert [api.delete(f"/api/reminders/{ended}").status_code for _ in range(2)] == [204, 204]
    assert refusal(post(id=ended, cron="0 8 * * *")) == (410, "reminder_ended")
    assert refusal(api.patch(f"/api/reminders/{ended}", {"paused": False}, format="json"))[0] == 410
    assert clock.sweep_after(days=2) == 0


def test_without_a_conversation_it_goes_to_one_kept_for_reminders(api, clock):
    def place():
        body = {"id": new_id(), "text": "Stretch", "cron": "0 8 * * *"}
        return api.post("/api/reminders", body, format="json").json()["conversation_id"]

    first = place()
    assert place() == first
    api.delete(f"/api/conversations/{first}")
    assert api.get(f"/api/conversations/{place()}").json()["title"] == "Reminders"


def test_a_snooze_says_it_once_more_without_the_apology(api, conversation, remind, clock):
    remind("Pills\n\nThe blue ones")
    clock.sweep_after(hours=4)
    path = f"/api/turns/{turns(conversation)[0].request_id}"
    earlier, later = {"id": new_id()}, {"id": new_id(), "minutes": 60}
    statuses = [
        api.post(f"{path}/snooze", body, format="json").status_code
        for body in (earlier, later, later, earlier)
    ]
    assert statuses == [201, 201, 200, 410]
    assert [each["id"] for each in api.get(path).json()["reminders"]] == [later["id"]]
    assert [clock.sweep_after(minutes=30) for _ in range(3)] == [0, 1, 0]
    assert exchanges_of(conversation)[-1] == ("", "Pills\n\nThe blue ones")


def test_only_a_reminder_is_snoozed_and_only_an_answer_is_regenerated(api, conversation, remind, clock):
    remind()
    fill(conversation, [("Hello", "Hi")])
    clock.sweep_after(hours=1)
    asked, said = (f"/api/turns/{turn.request_id}" for turn in turns(conversation))
    assert refusal(api.post(f"{asked}/snooze", {"id": new_id()}, format="json")) == (409, "not_a_reminder")
    assert refusal(api.post(f"{said}/retry", {"attempt": 1}, format="json")) == (409, "nothing_to_retry")


def test_another_account_can_neither_see_nor_touch_a_reminder(other_account, conversation, remind, clock):
    reminder, other = remind(cron="0 * * * *"), client_for(other_account)
    clock.sweep_after(hours=1)
    path = f"/api/reminders/{reminder.public_id}"
    into = {"id": new_id(), "conversation_id": str(conversation.public_id), "text": "Hi", "cron": "0 8 * * *"}
    responses = [
        other.get(path),
        other.patch(path, {"paused": True}, format="json"),
        other.delete(path),
        other.post("/api/reminders", into, format="json"),
        other.post(f"/api/turns/{turns(conversation)[0].request_id}/snooze", {"id": new_id()}, format="json"),
    ]
    assert {each.status_code for each in responses} == {404}
    assert other.get("/api/reminders").json()["results"] == []
