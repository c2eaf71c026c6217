"""Turning the web on, under Settings or in the environment, and `doctor`'s check of it."""

import json

import pytest

from conversations.tools.web import config
from conversations.tools.web.engines import brave
from pippa.accounts.models import Account
from pippa.operations.doctor import Level
from pippa.operations.doctor import web as doctor
from tests.support.in_process import signed_in
from tests.support.web_site import web_site

PAGE, SAVE, TEST = "/settings/tools/", "/settings/tools/web", "/settings/tools/web/test"
FOUND = json.dumps({"results": [{"title": "<b>Rain</b>", "url": "https://example.org/rain"}]})


@pytest.fixture
def owner(db):
    return signed_in(Account.objects.create_superuser("owner"))


@pytest.fixture
def site():
    with web_site() as site:
        yield site


def form(engine, url="", key=""):
    return {"web-engine": engine, "web-url": url, "web-key": key}


def test_the_web_is_off_until_the_owner_turns_it_on(owner, site):
    assert not config.is_on()
    assert owner.post(SAVE, form("searxng", site.url)).status_code == 302
    assert config.search_engine().url == site.url
    owner.post(SAVE, form("off", site.url))
    assert not config.is_on()
    assert site.visits == []


@pytest.mark.any_database
def test_a_member_can_neither_see_nor_change_nor_test_it(account, site):
    member = signed_in(account)
    answers = [member.get(PAGE), *(member.post(url, form("searxng", site.url)) for url in (SAVE, TEST))]
    assert [answer.status_code for answer in answers] == [403] * 3
    assert PAGE not in member.get("/settings/").text
    assert not config.is_on()
    assert site.visits == []


@pytest.mark.any_database
def test_a_key_is_kept_for_its_own_engine_and_never_shown(owner, site, settings, monkeypatch):
    settings.PIPPA_PRIVATE_HOSTS = [site.endpoint]
    monkeypatch.setattr(brave, "URL", site.serve("/brave", "bad key: sesame", status=422))
    owner.post(SAVE, form("brave", key="sesame"))
    owner.post(SAVE, form("brave"))
    tested = owner.post(TEST, form("brave")).text
    assert "Brave refused the key." in tested
    assert site.visits[0].headers["X-Subscription-Token"] == "sesame"
    refused = owner.post(SAVE, form("searxng", "nonsense", "sesame")).text
    assert "sesame" not in tested + refused + owner.get(PAGE).text + repr(config.search_engine())

    owner.post(SAVE, form("searxng", site.url, "sesame"))
    assert config.search_engine().key == ""


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("given", "message"),
    [
        (form("searxng", "localhost:8888"), "with http://"),
        (form("brave"), "needs a key"),
        (form("brave", key="열쇠"), "needs a key"),
        (form("bing"), "valid choice"),
    ],
)
def test_an_incomplete_choice_is_refused_and_changes_nothing(owner, given, message):
    owner.post(SAVE, form("duckduckgo"))
    assert message in owner.post(SAVE, given, headers={"HX-Request": "true"}).text
    assert config.search_engine().name == "duckduckgo"


@pytest.mark.any_database
def test_the_test_button_searches_without_saving(owner, site):
    site.serve("/search", FOUND)
    assert "<q>&lt;b&gt;Rain&lt;/b&gt;</q>" in owner.post(TEST, form("searxng", site.url)).text
    assert not config.is_on()


@pytest.mark.any_database
def test_the_environment_wins_over_the_page(owner, site, settings):
    owner.post(SAVE, form("duckduckgo"))
    settings.PIPPA_SEARCH = "off"
    assert not config.is_on()
    settings.PIPPA_SEARCH = f"searxng:{site.url}"
    site.serve("/search", FOUND)
    owner.post(SAVE, form("off"))
    assert "PIPPA_SEARCH" in owner.get(PAGE).text
    assert "It works" in owner.post(TEST).text
    settings.PIPPA_SEARCH = ""
    assert config.search_engine().name == "duckduckgo"


@pytest.mark.parametrize("value", ["google", "searxng", "searxng:localhost", "brave", "duckduckgo:x"])
def test_a_malformed_variable_is_named_at_start_up_and_by_doctor(settings, value):
    settings.PIPPA_SEARCH = value
    assert [error.id for error in config.search_settings()] == ["pippa.E010"]
    assert [finding.level for finding in doctor.search(has_database=False)] == [Level.PROBLEM]
    assert not config.is_on()


def test_doctor_searches_once_and_says_what_is_wrong(settings, site):
    settings.PIPPA_SEARCH = f"searxng:{site.url}"
    site.serve("/search", status=403)
    [finding] = doctor.search(has_database=False)
    assert finding.level == Level.PROBLEM
    assert "Add json" in finding.message
    site.serve("/search", FOUND)
    assert [finding.level for finding in doctor.search(has_database=False)] == [Level.OK]
