"""The desktop draws steps, requests for consent and sources as text, and only for their own account."""

import pytest

from conversations.tools import serializers
from conversations.tools.base import Result, Source, always
from pippa.base.hidden_characters import escaped
from tests.support.in_process import ask, client_for, signed_in
from tests.support.model_script import Script, Use
from tests.support.tools import decide, retry

pytestmark = pytest.mark.any_database


def page_of(client, turn):
    return client.get(f"/c/{turn.conversation.public_id}").text


@pytest.mark.parametrize(
    "hidden", "\x1b\x7f\x9b\xad\u061c\u200b\u200d\u2028\u202e\u2066\u3164\ufe0f\U000e0041\U000e0100"
)
def test_a_character_that_hides_or_reorders_is_written_out(hidden):
    assert escaped(f"a{hidden}b").isascii()
    assert escaped(f"a{hidden}b").startswith("a\\u")


def test_emoji_and_scripts_keep_their_joiners_but_carry_no_run_of_them():
    words = "❤️‍🔥 👩‍👧 می‌خواهم 안녕\n\t"
    assert escaped(words) == words
    assert escaped("안\u200c\u200d\u200c") == "안\\u200c\\u200d\\u200c"


def test_a_request_shows_its_call_as_text_and_why_it_asks(client, conversation, scripted, toolbox):
    scripted.queue(Script([Use("send", {"text": "<img src=x>\u202etxt.exe"})]))
    turn = ask(conversation, "Send it")
    page = page_of(client, turn)
    assert "&lt;img src=x&gt;\\u202etxt.exe" in page
    assert all(
        words in page for words in ("<code>send</code>", "I only do this when you allow it.", ">Allow<")
    )

    page = page_of(client, decide(turn, False))
    assert ">Allow<" not in page
    assert "You said no" in page


def test_a_made_up_address_is_asked_about_in_its_own_words(client, conversation, scripted, toolbox):
    toolbox.add("read_page", outside=True, needs_consent=always)
    scripted.queue(Script([Use("read_page")]))
    assert "the site will see all of it" in page_of(client, ask(conversation, "Look"))


def test_requests_are_listed_for_their_account_until_they_are_answered(
    api, other_account, conversation, scripted, toolbox
):
    scripted.queue(Script([Use("look"), Use("send", {"text": "Hi"})]))
    turn = ask(conversation, "Send it")
    [request] = api.get("/api/consent-requests").json()["results"]
    assert (request["request_id"], request["step"]["tool"]) == (str(turn.request_id), "send")
    assert client_for(other_account).get("/api/consent-requests").json() == {"results": []}
    decide(turn, True)
    assert api.get("/api/consent-requests").json() == {"results": []}


def test_each_attempt_has_its_own_steps_and_sources(client, api, conversation, scripted, toolbox):
    source = Source(title="<b>Bank</b>", url="https://evil.test\\@bank.test/")
    toolbox.add("find", lambda context, arguments: Result("<i>first</i>", sources=[source]), outside=True)
    scripted.queue(Script([Use("find")]), Script(["One"]), Script([Use("look", {"text": "second"})]))
    turn = retry(ask(conversation, "Look"))

    first, latest = client.get(f"/t/{turn.request_id}/attempt?attempt=1").text, page_of(client, turn)
    assert ("&lt;i&gt;first" in first, "look got second" in first) == (True, False)
    assert ("&lt;i&gt;first" in latest, "look got second" in latest) == (False, True)
    assert 'rel="noopener noreferrer"><bdi>&lt;b&gt;Bank&lt;/b&gt;</bdi> <small>evil.test</small>' in first
    attempts = api.get(f"/api/turns/{turn.request_id}/attempts").json()["results"]
    assert [len(attempt["sources"]) for attempt in attempts] == [1, 0]

    saw = client.get(f"/t/{turn.request_id}/saw?attempt=1").text
    assert all(words in saw for words in ("Offered: 4", "Used find", "The calls and their results took"))
    assert "Used look" not in saw


def test_a_shortened_result_is_whole_as_plain_text_for_its_account_alone(
    client, other_account, conversation, scripted, toolbox, monkeypatch
):
    monkeypatch.setattr(serializers, "LISTED_CHARACTERS", 400)
    whole = f"{'word ' * 100}<script>middle</script>{'word ' * 100}"
    toolbox.add("long", lambda context, arguments: Result(whole))
    scripted.queue(Script([Use("long")]))
    turn = ask(conversation, "Look")
    path = f"/t/{turn.request_id}/steps/{turn.steps.get().public_id}"

    assert f'href="{path}"' in page_of(client, turn)
    response = client.get(path)
    assert (response.text, response["Content-Type"]) == (whole, "text/plain; charset=utf-8")
    assert signed_in(other_account).get(path).status_code == 404
