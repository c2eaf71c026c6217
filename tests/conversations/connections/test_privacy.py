"""What is said to a private connection reaches none that is not, one form at a time."""

import ast
import json
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

from conversations import answering, log
from conversations.archive import export
from conversations.facts import listing
from conversations.llm import budget, completion, outgoing
from conversations.llm.privacy import NoPrivateModel, Origin
from conversations.log.attachments import record_reading
from conversations.memory import prompt
from conversations.models import Fact, Job
from conversations.models.conversations import ConversationQuerySet
from conversations.providers import Message
from conversations.recall.index import embeddings
from conversations.recall.retrieval.sources import Sources
from conversations.tools import references
from pippa.base import prepared
from pippa.preferences import connections
from tests.support.connections import HOME, finish_jobs, received, start
from tests.support.in_process import ask, fill, fresh, submit, upload
from tests.support.memory import filler_turns, preview
from tests.support.model_server import ModelServer, Script, Use

pytestmark = pytest.mark.slow

SECRET = "My zebrafinch is called Quillon"
ABOUT_IT = "What is my zebrafinch called?"


def learns(text, quote, replaces=None):
    return lambda call: json.dumps({"facts": [{"text": text, "quote": quote, "replaces": replaces}]})


@pytest.fixture
def private(account, home):
    """A private conversation that has given a passage, a title and a fact."""
    home.respond = lambda call: "Quillon is a fine name."
    home.respond_facts = learns("Has a bird, Quillon", SECRET)
    conversation = start(account, HOME)
    ask(conversation, SECRET)
    finish_jobs()
    conversation.refresh_from_db()
    assert (conversation.private, conversation.title) == (True, "Quillon is a fine name")
    assert account.facts.get().private
    return conversation


def move(api, conversation, model, **more):
    return api.patch(f"/api/conversations/{conversation.public_id}", {"model": model, **more}, format="json")


def fork(api, source, **fields):
    fork_of = {"conversation_id": str(source.public_id), "before_seq": source.turn_count + 1}
    return api.post(
        "/api/conversations", {"id": str(uuid.uuid4()), "fork_of": fork_of, **fields}, format="json"
    )


def asks_first(response):
    return (response.status_code, response.json()["error"]["code"]) == (409, "confirmation_required")


def probe(account):
    """Do in a conversation with the default connection all that could draw the secret out."""
    turn = ask(start(account, "openai:test"), f"I have a pet bird. {ABOUT_IT} What did I say today?")
    assert turn.status == "answered"
    finish_jobs()


def long_file(conversation):
    public_id = upload(conversation, "notes.txt", b"notes")
    text = "Quillon sang again at dawn, and I wrote it down.\n" * 600
    record_reading(conversation.account.attachments.get(public_id=public_id), "document", text=text)
    return public_id


def test_no_recall_fact_title_or_vector_of_it_reaches_the_default_connection(account, hosted, private):
    probe(account)
    assert hosted.fact_calls
    assert hosted.summary_calls
    assert hosted.embedded
    assert "Quillon" not in received(hosted)


@pytest.mark.any_database
def test_private_conversations_remember_each_other_and_know_the_rest(account, hosted, home, private):
    ask(start(account), "Remember that I grow medlars. The orchard gate sticks in winter.")
    sent = preview(start(account, HOME), f"{ABOUT_IT} And what about the orchard gate?").messages
    assert "Has a bird, Quillon" in sent[0].text
    assert "I grow medlars" in sent[0].text
    assert SECRET in sent[-1].text
    assert "sticks in winter" in sent[-1].text


@pytest.mark.any_database
def test_its_summaries_and_those_of_its_files_are_written_by_its_own_model(
    account, hosted, home, private, settings, monkeypatch
):
    settings.PIPPA_CONTEXT_TOKENS = 4096
    monkeypatch.setattr("conversations.answering.long_documents.IDLE_SECONDS", 0)
    unclaimed = long_file(private)
    finish_jobs()
    assert "dawn" not in received(home) + received(hosted)

    fill(private, filler_turns(80))
    ask(private, "Read this", attachments=[unclaimed])
    finish_jobs()
    assert set(private.summaries.exclude(model="").values_list("model", flat=True)) == {HOME}
    assert account.attachments.get().document.finished
    assert received(hosted) == "[[], [], []]"


@pytest.mark.any_database
def test_a_private_model_that_the_owner_chose_does_its_jobs_and_embeds_its_questions(
    account, hosted, home, private, settings
):
    assert embeddings.progress().withheld == 2
    settings.PIPPA_SUMMARY_MODEL = settings.PIPPA_EMBEDDINGS = ""
    home.models = ["test", "summary"]
    connections.choose({"summaries": "home/openai:summary", "embeddings": "home/openai:vectors"})
    finish_jobs()
    ask(start(account, HOME), ABOUT_IT)
    finish_jobs()
    assert SECRET in home.embedded
    assert ABOUT_IT in home.embedded
    assert home.summary_calls

    # The vectors and the summary model are shared, and still give the default connection nothing.
    home.respond_facts = lambda call: learns(
        "Knows Quillon" if "Quillon" in call.prompt else "Pet", "pet bird"
    )(call)
    probe(account)
    assert "Quillon" not in received(hosted)


@pytest.mark.any_database
def test_a_draft_is_not_embedded_before_a_turn_has_marked_its_conversation(api, account, hosted, home):
    conversation = start(account)
    ask(conversation, "Hello there, how is the garden?")
    finish_jobs()
    connections.choose({"answers": HOME})
    api.post(f"/api/conversations/{conversation.public_id}/context", {"text": SECRET}, format="json")
    assert hosted.embedded
    assert "Quillon" not in received(hosted)


def test_messages_of_both_kinds_that_wait_together_are_read_for_facts_apart(account, hosted, home):
    for model, text in ((HOME, SECRET), ("", "I keep bees"), (HOME, "I am diabetic"), ("", "I play oboe")):
        submit(start(account, model), text)
    finish_jobs()
    [privately], [openly] = home.fact_calls, hosted.fact_calls
    assert [word in privately.prompt for word in ("Quillon", "diabetic", "bees")] == [True, True, False]
    assert [word in openly.prompt for word in ("bees", "oboe", "Quillon", "diabetic")] == [
        True,
        True,
        False,
        False,
    ]


def test_a_private_fact_is_known_everywhere_while_it_is_also_said_openly(account, hosted, home):
    submit(start(account, HOME), "Remember that I grow medlars")
    assert not listing.for_models(account.pk).exists()
    said_openly = submit(start(account), "Remember that I grow medlars")
    assert listing.for_models(account.pk).count() == 1
    log.erase_turn(account, said_openly.request_id)
    assert not listing.for_models(account.pk).exists()


@pytest.mark.any_database
def test_moving_it_asks_first_and_changes_nothing_until_then(api, hosted, home, private):
    home.models = ["test", "other"]
    connections.add("attic", "openai", f"{home.url}/v1", private=True)
    for model in ("", "openai:test", "attic/openai:test"):
        assert asks_first(move(api, private, model, title="Moved"))
        assert asks_first(move(api, private, model, confirm=False))
        assert asks_first(fork(api, private, model=model))
    api.patch(f"/api/conversations/{private.public_id}", {"private": False}, format="json")
    [shown] = api.get("/api/conversations").json()["results"]
    assert (shown["model"], shown["private"], shown["title"]) == (HOME, True, private.title)

    assert move(api, private, "home/openai:other").json()["private"]
    assert move(api, private, "attic/openai:test", confirm=True).json()["private"]


@pytest.mark.any_database
def test_a_confirmed_move_gives_up_that_conversation_and_no_other(api, account, hosted, home, private):
    home.respond, home.respond_facts = lambda call: "Noted.", learns("Feeds Quillon millet", "I buy millet")
    leaving = start(account, HOME)
    ask(leaving, "I buy millet")
    finish_jobs()
    assert move(api, leaving, "", confirm=True).json()["private"] is False
    ask(leaving, ABOUT_IT)
    finish_jobs()
    assert "I buy millet" in hosted.calls[-1].prompt
    assert "I buy millet" in hosted.embedded
    assert "Quillon" not in received(hosted)


@pytest.mark.any_database
def test_a_fork_is_private_unless_its_move_is_confirmed_and_its_original_stays_so(api, hosted, private):
    kept, moved = fork(api, private).json(), fork(api, private, model="", confirm=True).json()
    private.refresh_from_db()
    assert (kept["private"], kept["model"], moved["private"], private.private) == (True, HOME, False, True)


LOSSES = {
    "its connection is deleted": lambda home: connections.remove("home"),
    "its connection is no longer private": lambda home: connections.change("home", private=False),
    "its name goes to a connection that is not private": lambda home: (
        connections.remove("home"),
        connections.add("home", "openai", f"{home.url}/v1"),
    ),
    "its provider changes": lambda home: connections.change("home", provider="ollama", url=home.url),
    "members may no longer use it": lambda home: connections.change("home", member_models=[]),
}


@pytest.mark.any_database
@pytest.mark.parametrize("loss", LOSSES)
def test_without_its_model_it_fails_says_why_and_never_falls_back(api, account, hosted, home, private, loss):
    home.reset()
    LOSSES[loss](home)
    log.update_conversation(account, private.public_id, title="")
    turn = api.get(f"/api/turns/{ask(private, 'Quillon is moulting').request_id}").json()
    finish_jobs()
    assert (turn["status"], turn["error"]["code"]) == ("failed", "no_private_model")
    assert "is private" in Job.objects.get(kind="facts").error
    assert api.get(f"/api/conversations/{private.public_id}").json()["title"] == SECRET
    probe(account)
    assert "Quillon" not in received(hosted) + received(home)
    assert "pet bird" in hosted.fact_calls[-1].prompt


@pytest.mark.any_database
def test_a_model_that_its_server_has_dropped_is_not_replaced_until_the_person_chooses(
    api, hosted, home, private
):
    home.models = ["newer"]
    connections.change("home", key="another-key")
    turn = ask(private, "Quillon is moulting")
    assert (turn.reply.error_code, hosted.calls) == ("no_private_model", [])
    move(api, private, "home/openai:newer")
    assert ask(private, "Still there?").reply.model == "home/openai:newer"


@pytest.mark.any_database
def test_it_stays_with_its_model_when_the_default_moves_elsewhere(account, hosted, home):
    earlier = start(account)
    connections.choose({"answers": HOME})
    later = start(account)
    submit(earlier, SECRET)
    connections.choose({"answers": ""})
    assert [ask(each, "And now?").reply.model for each in (earlier, later)] == [HOME, HOME]
    finish_jobs()
    assert received(hosted) == "[[], [], []]"


@pytest.mark.parametrize("chosen", ["in the conversation", "as the default", "as the default, once"])
def test_marking_a_connection_private_covers_what_was_said_to_it(account, hosted, home, settings, chosen):
    settings.PIPPA_EMBEDDINGS = ""
    connections.change("home", private=False)
    with_hosted = start(account)
    ask(with_hosted, "Hello")
    connections.choose({"answers": "" if chosen == "in the conversation" else HOME})
    conversation = start(account, HOME if chosen == "in the conversation" else "")
    ask(conversation, f"Remember that {SECRET}")
    if chosen.endswith("once"):
        connections.choose({"answers": ""})
    connections.change("home", private=True)
    connections.choose({"answers": ""})
    probe(account)
    assert ask(conversation, "Go on").reply.model == HOME
    assert "Quillon" not in received(hosted)
    assert list(account.conversations.filter(private=True)) == [conversation]


@pytest.mark.any_database
def test_the_default_connection_can_be_private_but_only_at_the_address_that_was_marked(
    owner_api, account, scripted, second_server, settings
):
    connections.add("cloud", "openai", f"{second_server.url}/v1")
    conversation = start(account)
    ask(conversation, f"Remember that {SECRET}")
    assert owner_api.patch("/api/connections/default", {"private": True}, format="json").json()["private"]
    assert ask(start(account, "cloud/openai:test"), ABOUT_IT).status == "answered"
    assert ask(conversation, "Go on").status == "answered"

    settings.PIPPA_MODEL_URL = f"{second_server.url}/v1"
    assert not owner_api.get("/api/connections/default").json()["private"]
    assert ask(conversation, "Go on").reply.error_code == "no_private_model"
    probe(account)
    assert "Quillon" not in received(second_server)


@pytest.mark.any_database
def test_the_mark_travels_in_an_export_to_an_engine_without_that_connection(
    account, other_account, hosted, private, run_import
):
    exported = b"".join(export.zipped(account))
    connections.remove("home")
    run_import(exported, to=other_account)
    arrived = other_account.conversations.get()
    assert (arrived.private, other_account.facts.get().private) == (True, True)
    assert ask(arrived, "Go on").reply.error_code == "no_private_model"
    probe(other_account)
    assert "Quillon" not in received(hosted)


@pytest.mark.any_database
def test_an_import_that_adds_private_turns_to_an_open_conversation_marks_it(
    api, account, other_account, hosted, home, run_import
):
    conversation = start(account)
    ask(conversation, "Hello")
    run_import(b"".join(export.zipped(account)), to=other_account)
    move(api, conversation, HOME)
    ask(conversation, SECRET)
    exported = b"".join(export.zipped(account))
    run_import(exported, to=other_account)
    probe(other_account)
    assert "Quillon" not in received(hosted)

    move(api, conversation, "", confirm=True)
    run_import(exported)
    assert not account.conversations.get().private


@pytest.mark.any_database
def test_a_prompt_that_a_faulty_query_has_filled_is_stopped_as_it_leaves(
    account, hosted, private, monkeypatch
):
    # Otherwise a query that was compiled before a fault would hide it, and one compiled after would keep it.
    monkeypatch.setattr(prepared, "compiled", prepared.compiled.__wrapped__)
    with monkeypatch.context() as faulty:
        faulty.setattr(listing, "for_models", lambda account_id, private: Fact.objects.all())
        assert ask(start(account), "Hello there").reply.error_code == "no_private_model"
        finish_jobs()
    monkeypatch.setattr(ConversationQuerySet, "shared_with", lambda everything, reader: everything)
    monkeypatch.setattr(Sources, "allows", lambda sources, key: True)
    assert ask(start(account), ABOUT_IT).reply.error_code == "no_private_model"
    assert "Quillon" not in received(hosted)


@pytest.mark.any_database
def test_her_own_tools_find_it_only_in_private_conversations(account, hosted, home, private):
    notes = upload(private, "notes.txt", b"notes")
    record_reading(account.attachments.get(), "document", text="Quillon eats millet")
    reminder = Use("set_reminder", {"text": "Feed Quillon", "cron": "0 8 * * *"})
    home.queue(reminder)
    ask(private, "Remind me every day to feed Quillon", attachments=[notes])
    uses = [
        Use("search_memory", {"query": "zebrafinch bird"}),
        Use("read_attachment", {"name": "notes.txt"}),
        Use("list_reminders"),
    ]
    hosted.queue(Script([*uses, Use("forget", {"text": "Has a bird"})]))
    home.queue(Script(uses))
    for model in ("", HOME):
        assert ask(start(account, model), "Forget that I have a bird, and look it up").status == "answered"
    assert ["Quillon" in result for result in home.calls[-1].results] == [True] * 3
    assert len(hosted.calls[-1].results) == 4
    assert "Quillon" not in received(hosted)
    assert account.facts.get().status == "current"


@pytest.mark.any_database
def test_a_tools_result_that_a_faulty_query_has_filled_is_stopped_too(account, hosted, private, monkeypatch):
    monkeypatch.setattr(references, "readable_facts", lambda reader: Fact.objects.all())
    hosted.queue(Use("search_memory", {"query": "bird"}))
    assert ask(start(account), "Hello there").reply.error_code == "no_private_model"
    assert len(hosted.calls) == 1
    assert "Quillon" not in received(hosted)


@pytest.mark.any_database
def test_a_conversation_that_is_marked_while_its_prompt_is_built_is_not_sent(
    account, hosted, home, monkeypatch
):
    conversation, build = start(account), prompt.for_turn

    def build_and_mark(turn, room):
        built = build(turn, room)
        log.update_conversation(account, conversation.public_id, model=HOME)
        return built

    turn = submit(conversation, SECRET)
    monkeypatch.setattr(prompt, "for_turn", build_and_mark)
    answering.answer_pending(conversation.pk)
    assert fresh(turn).finished
    assert hosted.calls == []


@pytest.mark.any_database
def test_a_job_that_was_given_the_wrong_model_sends_it_nothing(account, hosted, private):
    wrong = replace(budget.for_summaries(start(account)), origin=Origin.of(private))
    with pytest.raises(NoPrivateModel):
        completion.ask(wrong, "Summarise", SECRET, expected=10)
    with pytest.raises(NoPrivateModel):
        outgoing.embed(wrong.address, [SECRET], 5, origin=wrong.origin)
    with pytest.raises(ValueError, match="whose words"):
        completion.ask(budget.for_model(wrong.address), "Summarise", SECRET, expected=10)
    assert "Quillon" not in received(hosted)


@pytest.mark.any_database
def test_an_address_that_was_read_before_its_connection_moved_is_not_private(private, home):
    stale = budget.for_conversation(private)
    with ModelServer() as elsewhere:
        connections.change("home", url=f"{elsewhere.url}/v1")
        call = outgoing.Call(stale.address, stale.request([Message("user", SECRET)]), 5, origin=stale.origin)
        with pytest.raises(NoPrivateModel), call:
            pass


def test_only_one_module_can_send_words_to_a_model():
    root = Path(outgoing.__file__).parents[2]
    senders = {
        str(path.relative_to(root))
        for package in ("conversations", "pippa", "outbox")
        for path in (root / package).rglob("*.py")
        if "providers" not in path.parts and "providers" in (source := path.read_text())
        if any(map(_reaches_a_model, ast.walk(ast.parse(source))))
    }
    assert senders == {"conversations/llm/outgoing.py"}


def _reaches_a_model(node):
    match node:
        case ast.ImportFrom(module=str(module), names=names) if module.startswith("conversations.providers"):
            return any(each.name in ("Call", "embed") for each in names)
        case ast.Attribute(value=ast.Name(id="providers"), attr="Call" | "embed"):
            return True
    return False
