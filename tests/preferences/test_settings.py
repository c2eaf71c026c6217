import pytest
from django.test import Client

from conversations import choice, providers
from pippa.accounts import devices, invitations
from pippa.accounts.models import Account
from tests.support.in_process import ask
from tests.support.person import PASSWORD

pytestmark = pytest.mark.any_database

OPENAI = {"provider": "openai", "url": "http://127.0.0.1:1/v1", "name": "large"}


def signed_in(account):
    client = Client()
    client.force_login(account, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def owner(db, settings):
    settings.PIPPA_MODEL = ""
    return signed_in(Account.objects.create_superuser("owner"))


def test_standing_instructions_reach_only_their_own_prompts(conversation, account, other_account, scripted):
    signed_in(account).post("/settings/", {"instructions": "Answer in French.\r\nBe brief."})
    signed_in(other_account).post("/settings/", {"instructions": "Answer in Latin."})
    account.refresh_from_db()
    ask(conversation, "Hello")
    assert "Answer in French.\nBe brief." in scripted.calls[0].prompt
    assert "Latin" not in scripted.calls[0].prompt


def test_instructions_past_the_limit_are_refused_and_stay_in_the_box(account):
    page = signed_in(account).post("/settings/", {"instructions": "x" * 4001})
    account.refresh_from_db()
    assert account.instructions == ""
    assert "x" * 4001 in page.text
    assert "at most 4000 characters" in page.text


def test_a_new_password_signs_other_browsers_out(account):
    here, elsewhere = signed_in(account), signed_in(account)
    new = "a different horse"
    here.post("/settings/password/", {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    assert [each.get("/settings/").status_code for each in (here, elsewhere)] == [200, 302]
    assert Account.objects.get().check_password(new)


def test_a_saved_key_is_kept_but_never_sent_to_a_new_address(owner):
    owner.post("/settings/model/", {**OPENAI, "key": "sk-secret"})
    owner.post("/settings/model/", {**OPENAI, "name": "small"})
    assert (choice.default_model().name, choice.default_model().key) == ("small", "sk-secret")
    assert "sk-secret" not in owner.get("/settings/model/").text
    owner.post("/settings/model/", {**OPENAI, "url": "http://127.0.0.1:2/v1"})
    assert choice.default_model().key == ""
    owner.post("/settings/model/", {"provider": "local"})
    assert choice.default_model() == providers.BUILT_IN


@pytest.mark.parametrize(
    ("mistake", "says"),
    [
        ({"url": "localhost:11434"}, "must look like http"),
        ({"name": ""}, "Name a model"),
        ({"key": "키"}, "Copy it"),
    ],
)
def test_a_mistake_in_the_model_form_is_named(owner, mistake, says):
    for path in ("/settings/model/", "/settings/model/test"):
        assert says in owner.post(path, OPENAI | mistake).text
    assert choice.default_model() == providers.BUILT_IN


def test_the_environment_wins_over_the_page(owner, scripted):
    assert "PIPPA_MODEL" in owner.post("/settings/model/", OPENAI).text
    assert "It works" in owner.post("/settings/model/test", OPENAI).text
    assert str(choice.default_model()) == "openai:test"


@pytest.mark.parametrize(
    "path", ["model/", "model/list", "model/test", "household/invite", "household/withdraw"]
)
def test_only_the_owner_changes_the_engine(account, path):
    assert signed_in(account).post(f"/settings/{path}", OPENAI).status_code == 403


def test_a_member_does_not_see_where_the_model_is(owner, account):
    owner.post("/settings/model/", OPENAI)
    page = signed_in(account).get("/settings/model/").text
    assert "openai:large" in page
    assert "127.0.0.1:1" not in page


def test_withdrawn_links_stop_working(owner):
    link = invitations.invite()
    owner.post("/settings/household/withdraw")
    assert Client().get(link).status_code == 404


def test_another_accounts_device_is_not_found(account, other_account):
    device, token = devices.register(other_account, "Theirs", "phone")
    for verb in ("rename", "revoke"):
        path = f"/settings/devices/{device.public_id}/{verb}"
        assert signed_in(account).post(path, {"name": "Mine"}).status_code == 404
    assert devices.recognise(token).name == "Theirs"


def test_pairing_links_use_the_public_address(account, settings):
    settings.PIPPA_PUBLIC_URL = "https://pippa.example:8443"
    page = signed_in(account).post("/settings/devices/code").text
    assert "https://pippa.example:8443/go/" in page
    assert "only on this computer" not in page
