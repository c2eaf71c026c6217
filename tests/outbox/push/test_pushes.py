"""Pushes, from their causes to a loopback push service."""

import json
import uuid
from datetime import timedelta
from unittest import mock

import pytest
from django.contrib.auth.models import Permission
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone

from conversations import log
from conversations.log import attempts, signals
from conversations.log.writing import writing
from conversations.models import Conversation, Job, Step, Turn
from conversations.reminders import firing
from conversations.workers import jobs
from outbox.push import protocol
from outbox.push.models import Push, Subscription
from pippa.accounts import devices
from pippa.accounts.models import Account
from tests.support.in_process import ask, client_for, fill, run_jobs, signed_in, submit
from tests.support.model_script import Script, Use
from tests.support.push_service import encoded
from tests.support.stored_text import every_row
from tests.support.tools import decide

OWN = "/api/devices/self/push"
ADMIN = "/admin/outbox/subscription/"
any_database = pytest.mark.any_database


@pytest.fixture
def subscribe(service, settings):
    """`subscribe(client, **fields)`: the mailbox that the client's pushes then reach."""
    settings.PIPPA_PRIVATE_HOSTS = [service.server_address]

    def run(client, language="en", **fields):
        mailbox = service.subscribe(client.get("/api/push-key").json()["public_key"])
        assert put(client, mailbox.subscription | fields, language).status_code == 200
        return mailbox

    return run


@pytest.fixture
def mailbox(subscribe, api):
    return subscribe(api)


def put(client, body, language="en"):
    headers = {"Accept-Language": language}
    return client.put(OWN, json.dumps(body), content_type="application/json", headers=headers)


def deliver():
    Job.objects.filter(kind="push").update(due_at=jobs.LONG_AGO)
    run_jobs("push")


def answer(conversation, text="Take the 8:15."):
    turn = submit(conversation, "Which train?")
    attempts.finish(attempts.claim(conversation.pk), text=text)
    return turn


def remind(conversation, text="Time for your pills"):
    conversation.refresh_from_db()
    (turn,) = fill(conversation, [("", text)])
    with writing(turn.account_id) as write:
        write.change(turn, initiator=Turn.Initiator.PIPPA)
        signals.reminder_fired.send(Turn, write=write, turn=turn)
    return turn


def ask_consent(turn, position=1):
    with writing(turn.account_id) as write:
        step = turn.steps.create(
            position=position, attempt=1, round=1, tool="mail", status="awaiting_approval"
        )
        signals.consent_requested.send(Turn, write=write, turn=turn, steps=[step])


def statuses():
    return list(Push.objects.order_by("pk").values_list("status", flat=True))


def test_an_unwatched_answer_reaches_each_of_the_accounts_screens_once(
    account, other_account, conversation, mailbox, subscribe
):
    browser, stranger = subscribe(signed_in(account)), subscribe(client_for(other_account))
    log.update_conversation(account, conversation.public_id, title="Trains")
    turn = answer(conversation, "# Go\n\nTake the **8:15** & sit <b>left</b>.")

    deliver()
    deliver()

    assert mailbox.contents == [
        {
            "cause": "answer",
            "language": "en",
            "title": "Trains",
            "body": "Go Take the 8:15 & sit <b>left</b>.",
            "url": f"/go/#c={conversation.public_id}&turn=1",
            "conversation_id": str(conversation.public_id),
            "request_id": str(turn.request_id),
            "unseen": 1,
        }
    ]
    assert [each["url"] for each in browser.contents] == [f"/c/{conversation.public_id}?turn=1"]
    assert int(mailbox.received[0].headers["TTL"]) > 80_000
    assert stranger.tries == 0


def test_an_answer_waits_for_screens_to_report_it_and_is_not_pushed_once_one_has(
    account, conversation, mailbox
):
    watched = answer(conversation, "Watched")
    assert Job.objects.get(kind="push").due_at > Push.objects.get().created_at
    log.mark_seen(account, watched.request_id)
    answer(conversation, "Unwatched")

    deliver()

    assert mailbox.bodies == ["Unwatched"]


def test_a_push_is_stored_with_its_cause_or_not_at_all(conversation, mailbox):
    with transaction.atomic():
        answer(conversation)
        assert statuses() == ["waiting"]
        transaction.set_rollback(True)
    assert (statuses(), Job.objects.filter(kind="push").exists()) == ([], False)


def test_a_reminder_that_falls_due_is_pushed_once_however_often_it_is_swept(api, conversation, mailbox):
    reminder = {"id": uuid.uuid4(), "conversation_id": conversation.public_id, "text": "Call Mum"}
    assert (
        api.post("/api/reminders", reminder | {"at": timezone.now() + timedelta(hours=1)}).status_code == 201
    )
    later = timezone.now() + timedelta(hours=1)

    with mock.patch.object(timezone, "now", return_value=later):
        firing.fire_due()
        firing.fire_due()
    deliver()

    assert [(each["cause"], each["body"], each["unseen"]) for each in mailbox.contents] == [
        ("reminder", "Call Mum", 1)
    ]


def test_a_reminder_is_pushed_at_once_even_if_a_screen_has_shown_it(account, conversation, mailbox):
    turn = remind(conversation)
    with writing(account.pk) as write:
        signals.reminder_fired.send(Turn, write=write, turn=turn)
    log.mark_seen(account, turn.request_id)

    run_jobs("push")

    assert [(each["cause"], each["body"]) for each in mailbox.contents] == [
        ("reminder", "Time for your pills")
    ]


@any_database
def test_a_reminders_question_is_pushed_with_its_answer_and_a_regenerated_one_only_if_unwatched(
    account, conversation, mailbox
):
    turn = submit(conversation, "The weather?")
    with writing(account.pk) as write:
        write.change(turn, initiator=Turn.Initiator.PIPPA)
        signals.reminder_fired.send(Turn, write=write, turn=turn)
    assert statuses() == []

    for attempt, text in enumerate(["Sunny", "Fair"], start=1):
        attempts.finish(attempts.claim(conversation.pk), text=text)
        log.mark_seen(account, turn.request_id)
        deliver()
        log.retry_turn(account, turn.request_id, attempt)

    assert mailbox.bodies == ["Sunny"]


def test_each_request_for_consent_is_pushed_unless_it_has_been_answered(conversation, mailbox):
    turn = submit(conversation, "Write to Mum")
    ask_consent(turn)
    Step.objects.update(status="declined")
    ask_consent(turn, 2)
    deliver()
    Step.objects.update(status="declined")
    ask_consent(turn, 3)
    Step.objects.update(status="declined")
    deliver()

    assert mailbox.bodies == ["I need your consent before I go on."]
    assert statuses() == ["dropped", "sent", "dropped"]


@any_database
def test_a_tool_that_asks_is_pushed_without_its_arguments_and_then_its_answer_is(
    conversation, mailbox, scripted, toolbox
):
    scripted.queue(Script([Use("send", {"text": "quartz"})]), "Sent it.")
    turn = ask(conversation, "Write to Mum")
    deliver()

    decide(turn, approved=True)
    deliver()

    assert mailbox.bodies == ["I need your consent before I go on.", "Sent it."]


@any_database
def test_a_failure_is_pushed_without_the_earlier_answer_and_a_stop_is_not(account, conversation, mailbox):
    turn = answer(conversation)
    log.retry_turn(account, turn.request_id, 1)
    attempts.fail(attempts.claim(conversation.pk), "worker_lost")
    log.cancel_turn(account, submit(conversation, "Never mind").request_id)

    deliver()

    assert mailbox.bodies == ["I couldn’t answer. Come and see why."]


@any_database
@pytest.mark.parametrize("hidden_by", ["choice", "kept_apart", "private"])
def test_neither_words_nor_title_show_when_they_may_not(account, api, conversation, mailbox, hidden_by):
    log.update_conversation(account, conversation.public_id, title="Biopsy")
    answer(conversation, "It is benign")
    remind(conversation, "Call the clinic")

    # After the pushes were written, and it still holds.
    if hidden_by == "choice":
        put(api, mailbox.subscription | {"show_text": False})
        put(api, mailbox.subscription)
    else:
        Conversation.objects.update(**{hidden_by: True})
    deliver()

    assert {(each["title"], each["body"]) for each in mailbox.contents} == {
        ("Pippa", "My answer is ready."),
        ("Pippa", "I have a reminder for you."),
    }


@pytest.mark.parametrize("remove", ["erase", "delete"])
def test_erasing_reaches_a_push_that_is_still_being_tried(account, conversation, mailbox, remove):
    mailbox.answers = [(503, {})]
    turn = remind(conversation, "quartz")
    deliver()

    if remove == "erase":
        log.erase_turn(account, turn.request_id)
    else:
        log.delete_conversation(account, conversation.public_id)
    deliver()

    assert (mailbox.tries, statuses()) == (1, ["dropped"])
    assert "quartz" not in every_row()


@any_database
def test_each_screen_is_told_in_its_own_language(account, conversation, subscribe):
    korean = subscribe(client_for(account), "ko", show_text=False)
    english = subscribe(client_for(account), show_text=False)
    remind(conversation)

    deliver()

    assert (korean.bodies, english.bodies) == (["알려 줄 게 있어."], ["I have a reminder for you."])


@any_database
@pytest.mark.parametrize("letter", ["a", "약", "😀", "\x01", '"'])
def test_a_reminder_of_10_000_letters_is_cut_to_fit(account, conversation, mailbox, letter):
    log.update_conversation(account, conversation.public_id, title=letter * 200)
    remind(conversation, letter * 10_000)

    deliver()

    (body,) = mailbox.bodies
    assert (len(body), body[-1]) == (400, "…")


@any_database
@pytest.mark.parametrize(
    ("public_url", "subject"),
    [
        ("https://pippa.tail1234.ts.net", "https://pippa.tail1234.ts.net"),
        ("https://pippa.example.org:8443", "https://pippa.example.org:8443"),
        *(
            (url, protocol.FIXED_SUBJECT)
            for url in (
                *("", "http://pippa.example.org", "https://localhost:8443", "https://pippa.localhost"),
                *("https://nas", "https://nas.local", "https://192.168.0.2", "https://[::1]"),
            )
        ),
    ],
)
def test_the_signature_names_the_public_address_and_never_a_local_one(settings, public_url, subject):
    settings.PIPPA_PUBLIC_URL = public_url
    assert protocol.subject() == subject


def test_a_busy_service_is_tried_again_after_longer_and_longer_pauses(conversation, mailbox):
    mailbox.answers = [(500, {}), (503, {"Retry-After": "soon"}), (429, {"Retry-After": "600"})]
    remind(conversation)

    pauses = []
    for _ in range(3):
        began = timezone.now()
        deliver()
        pauses.append((Job.objects.get(kind="push").due_at - began).total_seconds())
        assert Subscription.objects.get().problem == "busy"
    deliver()

    assert [pause >= least for pause, least in zip(pauses, (2, 10, 600), strict=True)] == [True] * 3
    assert (mailbox.tries, mailbox.bodies) == (4, ["Time for your pills"])
    assert Subscription.objects.get().problem == ""


def test_a_worker_that_wakes_after_another_has_sent_its_push_changes_nothing(conversation, mailbox):
    mailbox.answers = [(503, {})]
    remind(conversation)
    post = protocol.post

    def post_and_freeze(*arguments):
        response = post(*arguments)
        Job.objects.update(leased_until=jobs.LONG_AGO)
        with mock.patch.object(protocol, "post", post):
            deliver()
        return response

    with mock.patch.object(protocol, "post", post_and_freeze):
        deliver()

    assert (mailbox.tries, statuses(), Subscription.objects.get().problem) == (2, ["sent"], "")


@any_database
def test_a_push_is_given_up_after_a_day_and_forgotten_after_a_month(conversation, mailbox):
    remind(conversation)
    Push.objects.update(created_at=timezone.now() - timedelta(days=31))
    deliver()
    assert (mailbox.tries, statuses()) == (0, ["failed"])

    remind(conversation)
    deliver()
    assert statuses() == ["sent"]


@any_database
@pytest.mark.parametrize("status", [307, 400, 403, 413])
def test_a_refusal_ends_that_push_alone(conversation, mailbox, status):
    mailbox.answers = [(status, {"Location": mailbox.endpoint})]
    for text in ("One", "Two"):
        remind(conversation, text)
        deliver()
    assert (mailbox.tries, mailbox.bodies) == (2, ["Two"])


@pytest.mark.parametrize("status", [404, 410])
def test_a_subscription_that_is_gone_is_retired_until_the_browser_sends_another(
    api, conversation, mailbox, subscribe, status
):
    mailbox.answers = [(status, {})]
    remind(conversation)
    remind(conversation)
    deliver()
    remind(conversation)

    assert (mailbox.tries, sorted(statuses())) == (1, ["dropped", "failed"])
    assert api.get(OWN).json()["retired"] is True
    assert api.post(f"{OWN}/test").json()["error"]["code"] == "not_subscribed"

    renewed = subscribe(api)
    remind(conversation, "Back")
    deliver()
    assert (mailbox.tries, renewed.bodies) == (1, ["Back"])


@any_database
def test_the_guard_is_asked_again_when_a_push_is_sent(settings, conversation, mailbox):
    remind(conversation)
    settings.PIPPA_PRIVATE_HOSTS = []

    deliver()

    assert (mailbox.tries, statuses()) == (0, ["failed"])
    assert Subscription.objects.get().problem == "not_allowed"


def change_password(account, client):
    account.set_password("another one entirely")
    account.save()


LOSSES = {
    "revoked": (client_for, lambda account, client: devices.revoke(account.devices.all())),
    "switched off": (client_for, lambda account, client: client.delete(OWN)),
    "disabled": (client_for, lambda account, client: Account.objects.update(is_active=False)),
    "signed out": (signed_in, lambda account, client: client.post("/accounts/logout/")),
    "expired": (signed_in, lambda account, client: Session.objects.update(expire_date=timezone.now())),
    "new password": (signed_in, change_password),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_screen_that_has_lost_access_gets_no_more_pushes(account, conversation, subscribe, loss):
    open_client, lose = LOSSES[loss]
    client = open_client(account)
    mailbox = subscribe(client)
    remind(conversation, "Written before")

    lose(account, client)
    remind(conversation, "Written after")
    deliver()

    assert mailbox.tries == 0
    assert statuses() in ([], ["dropped"])


def test_a_browser_that_is_paired_to_another_account_stops_getting_the_first_ones(
    other_account, conversation, mailbox
):
    put(client_for(other_account), mailbox.subscription)
    remind(conversation)
    deliver()
    assert mailbox.tries == 0


@any_database
def test_the_key_is_made_once_and_a_subscription_can_be_sent_and_deleted_again(client, api, mailbox):
    assert api.get("/api/push-key").json() == {"public_key": mailbox.signer}
    assert put(api, mailbox.subscription).json() == {"subscribed": True, "retired": False, "show_text": True}
    assert Subscription.objects.count() == 1
    assert [api.delete(OWN).status_code for _ in range(2)] == [204, 204]
    assert api.get(OWN).json()["subscribed"] is False
    assert [client.get(path).status_code for path in ("/api/push-key", OWN)] == [401, 401]


@any_database
def test_a_subscription_that_cannot_work_is_refused_and_the_last_one_stays(api, mailbox):
    keys = mailbox.subscription["keys"]
    endpoints = ["", "nonsense", "ftp://example.org/", "http://example.org/", "https://localhost/", None]
    changes = [
        *({"endpoint": endpoint} for endpoint in [*endpoints, "https://example.org/" + "x" * 3000]),
        *({"keys": keys | {"p256dh": bad}} for bad in ["", "키", encoded(b"\4" + b"\1" * 64), 5]),
        *({"keys": keys | {"auth": bad}} for bad in ["", "a", encoded(b"short")]),
        {"keys": None},
    ]

    codes = [put(api, mailbox.subscription | change).json()["error"]["code"] for change in changes]

    assert set(codes) == {"invalid"}
    assert Subscription.objects.get().endpoint == mailbox.endpoint


def test_the_outbox_page_shows_each_screens_health_and_sends_a_test(
    account, other_account, mailbox, subscribe
):
    browser = signed_in(account)
    subscribe(browser)
    test = f"/outbox/push/{Subscription.objects.get(session=None).public_id}/test"
    mailbox.answers = [(503, {})]

    signed_in(other_account).post(test)
    assert statuses() == []
    browser.post(test)
    browser.post(test)
    deliver()

    page = browser.get("/outbox/").text
    assert statuses() == ["failed"]
    assert page.count("Send a test") == 2
    assert "This browser" in page
    assert "The push service was busy. (HTTP 503)" in page
    assert "Send a test" not in signed_in(other_account).get("/outbox/").text

    browser.post(test)
    deliver()
    assert mailbox.bodies == ["This is a test. My notifications reach you here."]
    assert "busy" not in browser.get("/outbox/refresh").text


def test_the_admin_shows_health_without_secrets_and_sends_a_test_with_permission(
    account, conversation, mailbox, subscribe
):
    browser = signed_in(account)
    subscribe(browser)
    remind(conversation, "quartz")
    operator = Account.objects.create_user(f"operator-{uuid.uuid4()}", is_staff=True)
    operator.user_permissions.set(Permission.objects.filter(codename__in=["view_subscription", "view_push"]))
    admin, chosen = signed_in(operator), Subscription.objects.get(session=None).pk
    action = {"action": "send_test", "_selected_action": chosen}

    paths = [ADMIN, "/admin/outbox/push/", f"/admin/outbox/push/{Push.objects.first().pk}/change/"]
    pages = [
        admin.get(path)
        for path in paths + [f"{ADMIN}{each.pk}/change/" for each in Subscription.objects.all()]
    ]
    secrets = ["quartz", mailbox.endpoint[-32:], encoded(mailbox.auth), browser.session.session_key]
    assert {page.status_code for page in pages} == {200}
    assert [secret for secret in secrets for page in pages if secret in page.text] == []
    for lookup in ("endpoint__contains", "session__session_key__startswith", "account__password__contains"):
        assert admin.get(ADMIN, {lookup: "a"}).status_code == 400

    admin.post(ADMIN, action)
    assert not Push.objects.filter(cause="test").exists()
    operator.user_permissions.add(Permission.objects.get(codename="test_subscription"))
    admin.post(ADMIN, action)
    deliver()
    assert sorted(each["cause"] for each in mailbox.contents) == ["reminder", "test"]
