"""The two memory switches and the offer of them, in the API, under Settings and on the chat page."""

import pytest

from pippa.accounts.models import Account

pytestmark = pytest.mark.any_database


@pytest.fixture
def client(client, account):
    client.force_login(account, backend="django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def older(account):
    """An account from before the switches were on by default."""
    Account.objects.update(recall_across=False, learn_facts=False, memory_offer_pending=True)


def state(api):
    found = api.get("/api/account").json()
    return found["recall_across"], found["learn_facts"], found["memory_offer_pending"]


def test_a_new_account_remembers_and_is_offered_nothing(api, client, scripted):
    assert api.get("/api/account").json() == {
        "username": "member",
        "instructions": "",
        "time_zone": "UTC",
        "recall_across": True,
        "learn_facts": True,
        "memory_offer_pending": False,
        "answering_model": "openai:test",
        "summary_model": "openai:summary",
        "web_is_on": False,
    }
    assert "memory-offer" not in client.get("/").text


def test_a_change_touches_only_the_fields_given_and_only_the_caller(api, other_account):
    change = {"instructions": " 짧게\n", "time_zone": "Asia/Seoul", "learn_facts": False}
    api.patch("/api/account", change | {"username": "root", "is_superuser": True}, format="json")

    assert api.get("/api/account").json().items() >= (change | {"username": "member"}).items()
    assert state(api) == (True, False, False)
    assert not Account.objects.filter(is_superuser=True).exists()
    assert Account.objects.get(learn_facts=True) == other_account


@pytest.mark.parametrize(
    "bad",
    [{"time_zone": "Mars/Olympus"}, {"time_zone": ""}, {"instructions": "x" * 4001}, {"learn_facts": None}],
)
def test_a_bad_change_is_refused_whole(api, bad):
    assert api.patch("/api/account", {"recall_across": False} | bad, format="json").status_code == 400
    assert state(api) == (True, True, False)


@pytest.mark.parametrize(
    ("change", "after"),
    [
        ({"learn_facts": True}, (False, True, False)),
        ({"memory_offer_pending": False}, (False, False, False)),
        ({"instructions": "Be brief."}, (False, False, True)),
    ],
)
def test_only_an_answer_ends_the_offer_and_it_ends_on_every_surface(api, client, older, change, after):
    api.patch("/api/account", change, format="json")
    api.patch("/api/account", {"memory_offer_pending": True}, format="json")

    assert state(api) == after
    assert ("memory-offer" in client.get("/").text) is after[2]


@pytest.mark.parametrize(("accepted", "after"), [("true", (True, False, False)), ("false", (False,) * 3)])
def test_the_chat_page_turns_on_only_what_was_ticked_and_accepted(api, client, older, accepted, after):
    client.post("/desktop/memory-offer", {"recall_across": "on", "accepted": accepted})

    assert state(api) == after


def test_switching_under_settings_ends_the_offer(api, client, older):
    client.post("/settings/", {"instructions": "", "learn_facts": "on"})

    assert state(api) == (False, True, False)


@pytest.mark.parametrize("path", ["/", "/settings/"])
def test_the_switches_say_what_goes_to_which_model(client, older, scripted, path):
    page = client.get(path).text

    assert "your messages are sent to openai:summary" in page
    assert "are sent to the model that answers, by default openai:test" in page
