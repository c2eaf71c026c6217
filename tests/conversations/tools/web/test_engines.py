"""Each search engine, against a loopback server that answers in its format."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from conversations.tools.web.engines import ENGINES, Hit, SearchError, brave, duckduckgo
from tests.support.web_site import web_site

RAIN = Hit("Rain & 비", "https://example.org/a?b=1&c=2", "It's wet.")
ANSWERS = {
    "searxng": json.dumps(
        {
            "results": [
                {"title": "Rain &\n비", "url": RAIN.url, "content": "It's wet."},
                {"title": "Again", "url": f"{RAIN.url}#top", "content": None},
                {"title": "Script", "url": "javascript:alert(1)"},
            ]
        }
    ),
    "brave": json.dumps(
        {"web": {"results": [{"title": "Rain &amp; 비", "url": RAIN.url, "description": "It&#x27;s wet."}]}}
    ),
    "duckduckgo": """<!DOCTYPE html><html><head><title>rain</title></head><body>
        <div class="result result--ad"><a class="result__a" href="https://ads.example/">Umbrellas</a></div>
        <div class="result web-result"><h2><a class="result__a"
          href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fexample.org%2Fa%3Fb%3D1%26c%3D2&amp;rut=9"
        ><b>Rain</b> &amp; 비</a></h2><a class="result__snippet">It's <b>wet</b>.</a></div>""",
}
NOTHING = {
    "searxng": '{"results": []}',
    "brave": '{"type": "search"}',
    "duckduckgo": '<div class="result"><div class="no-results">No results.</div></div>',
}


@pytest.fixture
def site(settings, monkeypatch):
    with web_site() as site:
        settings.PIPPA_PRIVATE_HOSTS = [site.endpoint]
        for module in (brave, duckduckgo):
            monkeypatch.setattr(module, "URL", f"{site.url}/search")
        yield site


@pytest.fixture(params=ENGINES)
def engine(request, site):
    return ENGINES[request.param](site.url, "sesame")


def query_of(visit):
    return parse_qs(urlsplit(visit.path).query)["q"][0]


def test_every_engine_gives_the_same_hits_and_gets_the_query_as_text(engine, site):
    site.serve("/search", ANSWERS[engine.name])
    assert engine.search("비 & format=xml #1\r\n100%") == [RAIN]
    assert query_of(site.visits[0]) == "비 & format=xml #1 100%"
    assert ("sesame" in str(site.visits[0].headers)) == engine.needs_key

    site.serve("/search", NOTHING[engine.name])
    assert engine.search("word " * 1000) == []
    assert len(query_of(site.visits[1])) <= 400


def test_every_failure_is_a_search_error_without_the_key(engine, site):
    pages = [("", 200), ("<h1>Sign in</h1>", 200), ("[1]", 200), ("sesame", 403), ("", 429), ("", 502)]
    for body, status in pages:
        site.serve("/search", body, status=status)
        with pytest.raises(SearchError, match=engine.label) as raised:
            engine.search("rain")
        assert "sesame" not in str(raised.value)


def test_a_query_cannot_send_its_words_to_another_site(engine, site):
    site.serve("/search", status=302, Location=site.serve("/elsewhere"))
    with pytest.raises(SearchError):
        engine.search("!!w secret")
    assert [query_of(visit) for visit in site.visits] == ["!!w secret" if engine.needs_key else "w secret"]


@pytest.mark.parametrize("ending", ["", "/", "/search", "/search?q=<query>"])
def test_searxng_may_be_private_and_its_address_written_in_any_usual_way(site, settings, ending):
    settings.PIPPA_PRIVATE_HOSTS = []
    site.serve("/searx/search", ANSWERS["searxng"])
    assert ENGINES["searxng"](f"{site.url}/searx{ending}").search("rain") == [RAIN]


def test_searxng_with_its_engines_down_is_not_taken_for_nothing_found(site):
    site.serve("/search", '{"results": [], "unresponsive_engines": [["a", "timeout"]]}')
    with pytest.raises(SearchError, match="did not answer"):
        ENGINES["searxng"](site.url).search("rain")
