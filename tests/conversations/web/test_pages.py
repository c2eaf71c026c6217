import gzip
import re
import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from conversations import log, providers
from conversations.markdown.limits import MAX_DEPTH
from conversations.models import Conversation, Reply
from tests.support.in_process import ask, fill

pytestmark = pytest.mark.slow


def page_of(conversation):
    return f"/c/{conversation.public_id}"


def seqs(response):
    return [int(seq) for seq in re.findall(r'data-seq="(\d+)"', response.text)]


def cost_of(client, path):
    with CaptureQueriesContext(connection) as queries:
        response = client.get(path, headers={"Accept-Encoding": "gzip"})
    return len(queries), len(response.content), gzip.decompress(response.content).decode()


def test_opening_costs_the_same_at_any_length_and_beside_any_number_of_others(client, account, conversation):
    exchange = ("What about this? " * 5, "Here is what I think about that. " * 20)
    fill(conversation, [exchange] * 30)
    client.get(page_of(conversation))
    few_queries, _, _ = cost_of(client, page_of(conversation))

    fill(conversation, [exchange] * 1200)
    Conversation.objects.bulk_create(
        Conversation(account=account, public_id=uuid.uuid4(), title=f"Topic {number}")
        for number in range(500)
    )
    queries, size, html = cost_of(client, page_of(conversation))

    assert queries == few_queries
    assert size < 15_000
    assert 'data-seq="1230"' in html
    assert html.count('id="row-') == 40


def test_long_turns_come_fewer_at_a_time(client, conversation):
    fill(conversation, [("Why?", "Because. " * 1500)] * 10)
    assert seqs(client.get(page_of(conversation))) == [9, 10]
    assert seqs(client.get(f"{page_of(conversation)}/stretch?before=9")) == [7, 8]


@pytest.mark.parametrize(("turn", "first"), [(3, 3), (999, 40), (0, 29)])
def test_a_conversation_opens_at_the_nearest_turn(client, conversation, turn, first):
    fill(conversation, [("Hi", "Hello")] * 40)
    assert seqs(client.get(page_of(conversation), {"turn": turn}))[0] == first


def test_markdown_that_is_too_costly_is_shown_as_plain_text(client, conversation):
    fill(conversation, [("Hi", ">" * (MAX_DEPTH + 1) + " <deep>")])
    assert re.search(r'<p class="plain">(&gt;)+ &lt;deep&gt;</p>', client.get(page_of(conversation)).text)


def test_changes_hold_only_what_the_page_has_missed(client, account, conversation, scripted):
    first, _ = ask(conversation, "One"), ask(conversation, "Two")
    since = re.search(r'data-revision="(\d+)"', client.get(page_of(conversation)).text)[1]
    changes = f"{page_of(conversation)}/changes?since={since}&first=1"
    assert seqs(client.get(changes)) == []

    log.pin_turn(account, first.request_id, True)
    ask(conversation, "Three")
    assert seqs(client.get(changes)) == [1, 3]


def test_a_title_stays_text(client, account, conversation):
    log.update_conversation(account, conversation.public_id, title='"></title><script>{{ 7|add:7 }}')
    for headers in ({}, {"HX-Boosted": "true"}):
        html = client.get(page_of(conversation), headers=headers).text
        assert "&quot;&gt;&lt;/title&gt;&lt;script&gt;{{ 7|add:7 }}" in html
        assert "<script>" not in html


@pytest.mark.parametrize("model", ["ollama:qwen3:8b", "qwen3:8b"])
def test_an_answer_names_its_model_without_the_provider(client, conversation, model):
    fill(conversation, [("Hi", "Hello")])
    Reply.objects.update(model=model)
    assert '<span class="byline">qwen3:8b</span>' in client.get(page_of(conversation)).text


def test_the_built_in_model_says_so_and_points_to_the_settings(client, account, request):
    account.is_superuser = True
    account.save()
    assert re.search(r'built-in model is answering.*\s+<a href="/settings/', client.get("/").text)
    request.getfixturevalue("scripted")
    assert "built-in model" not in client.get("/").text


def test_the_download_shows_its_progress_until_it_is_over(client, monkeypatch):
    monkeypatch.setattr(providers, "download_percent", lambda address: 42)
    assert "my model: 42%." in client.get("/desktop/download").text
    monkeypatch.setattr(providers, "download_percent", lambda address: None)
    assert "hx-get" not in client.get("/desktop/download").text


def test_the_sidebar_pages_through_every_conversation_once(client, account):
    made = Conversation.objects.bulk_create(
        Conversation(account=account, public_id=uuid.uuid4(), starred=number % 9 == 0)
        for number in range(100)
    )
    listed, path = [], ["/desktop/sidebar"]
    while path:
        html = client.get(path[0].replace("&amp;", "&")).text
        listed += re.findall(r'id="row-([^"]+)"', html)
        path = re.findall(r'hx-get="([^"]+)"', html)
    assert sorted(listed) == sorted(str(each.public_id) for each in made)


def test_a_browser_may_keep_the_pages_scripts_for_good(client):
    script = re.search(r'src="([^"]+/chat.js)"', client.get("/").text)[1]
    assert "immutable" in client.get(script)["Cache-Control"]
    assert "immutable" not in client.get("/static/desktop/chat.js").get("Cache-Control", "")
