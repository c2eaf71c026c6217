import pytest

from conversations.models import Reminder
from tests.support.in_process import signed_in
from tests.support.person import new_id

pytestmark = pytest.mark.any_database

TYPED = {"text": "Stretch", "kind": "say", "time": "08:30", "date": "2031-03-04", "time_zone": "UTC"}


@pytest.fixture
def client(account, clock):
    return signed_in(account)


@pytest.mark.parametrize(
    ("fields", "when"),
    [
        ({"every": "once"}, "Tuesday, March 4, 2031 at 8:30 AM"),
        ({"every": "day"}, "Every day at 8:30 AM"),
        ({"every": "weekday"}, "Every weekday at 8:30 AM"),
        ({"every": "week", "weekdays": [2, 7]}, "Every Tuesday, Sunday at 8:30 AM"),
        ({"every": "month", "day": 31}, "On day 31 of every month at 8:30 AM"),
    ],
)
def test_the_form_sets_each_repeat_once_however_often_it_is_sent(client, fields, when):
    body = {**TYPED, **fields, "public_id": new_id()}
    assert [client.post("/reminders/add", body).status_code for _ in range(2)] == [204, 204]
    assert client.get("/reminders/").text.count(when) == 1


@pytest.mark.parametrize(
    ("fields", "reason"),
    [({"every": "once", "date": "2031-03-03"}, "has passed"), ({"every": "week"}, "This field is required")],
)
def test_a_refused_form_comes_back_as_typed_with_the_reason(client, fields, reason):
    body = {**TYPED, **fields, "public_id": new_id()}
    page = client.post("/reminders/add", body).text
    assert reason in page
    assert "Stretch</textarea>" in page
    assert body["public_id"] in page
    assert not Reminder.objects.exists()


def test_rewording_keeps_a_rule_and_a_zone_that_the_form_did_not_make(client, remind):
    reminder = remind(cron="0 */2 * * *", time_zone="Asia/Seoul")
    path = f"/reminders/{reminder.public_id}/edit"
    form = client.get(path).context["form"]
    assert (
        client.post(
            path, {**TYPED, "every": form["every"].value(), "time_zone": form["time_zone"].value()}
        ).status_code
        == 204
    )
    reminder.refresh_from_db()
    assert (reminder.text, reminder.cron, reminder.time_zone) == ("Stretch", "0 */2 * * *", "Asia/Seoul")


def test_the_pages_show_and_change_only_ones_own_reminders(other_account, remind):
    reminder, other = remind("Feed the axolotl"), signed_in(other_account)
    assert "axolotl" not in other.get("/reminders/").text
    for action in ("edit", "pause", "end"):
        assert other.post(f"/reminders/{reminder.public_id}/{action}", {"paused": "true"}).status_code == 404
