"""Whatever people and the owner do, in any order, no private word arrives at a server that is not private.

Both models repeat every marked word that they are sent, so whatever is derived from one holds it too.
For a longer run, raise PRIVACY_SEEDS.
"""

import json
import os
import random
import re
import uuid
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest

from conversations import answering, log
from conversations.archive import export
from conversations.log.attachments import record_reading
from conversations.models import Reply, Step, Turn
from conversations.recall.index import embeddings
from pippa.errors import Refusal
from pippa.preferences import connections
from tests.support.connections import finish_jobs, received, start
from tests.support.in_process import submit, upload
from tests.support.memory import preview
from tests.support.model_server import Use

pytestmark = [pytest.mark.slow, pytest.mark.any_database]

SEEDS = int(os.environ.get("PRIVACY_SEEDS", 1))
ACTIONS = 50
WORD = re.compile(r"word\d+x")
MODELS = {"default": "openai:test", "home": "home/openai:test"}
PADDING = "The garden was quiet, and the hens kept to the hedge. " * 80
TOOLS = {
    "search_memory": {"query": "garden hens"},
    "read_attachment": {"name": "garden.txt"},
    "forget": {"text": "garden"},
    "list_reminders": {},
}


def words(text):
    return set(WORD.findall(text))


def repeated(call):
    return " ".join(["garden", *sorted(words(json.dumps(call.body)))[-12:]])


def proposed(call):
    quotes = re.findall(r"<message>[^<]*?(word\d+x)", call.prompt)
    return json.dumps({"facts": [{"text": repeated(call), "quote": quote} for quote in quotes]})


class Household:
    """Acts at random, and keeps its own account of which servers and words are private."""

    def __init__(self, seed, account, servers, run_import):
        self.random, self.account, self.servers, self.run_import = (
            random.Random(seed),
            account,
            servers,
            run_import,
        )
        self.numbers = count(100)
        self.private_servers, self.secrets = {"home"}, set()
        self.exports, self.seen_privately = [], Counter()
        for server in servers.values():
            self.reset(server)
        for model in MODELS.values():
            self.say(start(account, model))

    def reset(self, server):
        server.reset()
        server.models = ["test", "summary"]
        server.respond, server.respond_summary, server.respond_facts = self.respond, repeated, proposed

    def respond(self, call):
        offered = [name for name in TOOLS if name in call.tools]
        if offered and call.may_call and not call.results and self.random.random() < 0.4:
            name = self.random.choice(offered)
            return Use(name, TOOLS[name])
        return repeated(call)

    def act(self):
        weights = {
            self.say: 10,
            self.begin: 4,
            finish_jobs: 6,
            self.draft: 1,
            self.fork: 2,
            self.move: 3,
            self.regenerate: 1,
            self.erase: 1,
            self.keep_apart: 1,
            self.export_or_import: 2,
            self.choose_models: 3,
            self.mark: 2,
            self.replace_home: 1,
        }
        [action] = self.random.choices(list(weights), list(weights.values()))
        with suppress(Refusal):
            action()
        return action.__name__

    def leaks(self):
        found = {}
        for name, server in self.servers.items():
            if name not in self.private_servers:
                found |= dict.fromkeys(words(received(server)) & self.secrets, name)
            else:
                calls = {"answers": server.calls, "facts": server.fact_calls}
                self.seen_privately.update(kind for kind in calls if words(str(calls[kind])) & self.secrets)
            self.reset(server)
        return found

    def any_conversation(self):
        return self.random.choice(list(self.account.conversations.visible().order_by("pk")))

    def any_turn(self):
        return self.random.choice(list(self.account.turns.order_by("pk")))

    def any_model(self):
        return self.random.choice(["", *MODELS.values()])

    def held_by(self, conversation):
        turns = Turn.objects.filter(conversation=conversation)
        texts = [
            *turns.values_list("text", "enclosures__attachment__text"),
            *Reply.objects.filter(turn__in=turns).values_list("text"),
            *Step.objects.filter(turn__in=turns).values_list("arguments", "message"),
        ]
        return words(f"{texts} {conversation.title}")

    def begin(self):
        self.say(start(self.account, self.any_model()))

    def say(self, conversation=None):
        conversation = conversation or self.any_conversation()
        word, in_file = (f"word{next(self.numbers)}x" for _ in range(2))
        text = self.random.choice(
            [
                "Remember that my garden has {}",
                "In my garden today, hens and {}?",
                f"My garden: {{}}. {PADDING}",
            ]
        )
        files = []
        if self.random.random() < 0.15:
            files = [upload(conversation, "garden.txt", b"notes")]
            stored = self.account.attachments.get(public_id=files[0])
            record_reading(stored, "document", text=f"{in_file} {PADDING}\n" * 5)
        holds_secrets = self.held_by(conversation) & self.secrets
        submit(conversation, text.format(word), attachments=files)
        if self.random.random() < 0.3:
            finish_jobs()
        answering.answer_pending(conversation.pk)
        asked = (call for name in self.private_servers for call in self.servers[name].calls)
        if holds_secrets or any(self.is_answer_to(call, word) for call in asked):
            self.secrets |= {word, in_file}

    def is_answer_to(self, call, word):
        return "You name conversations" not in call.prompt and "[Now:" in call.prompt and word in call.prompt

    def draft(self):
        conversation, word = self.any_conversation(), f"word{next(self.numbers)}x"
        if self.held_by(conversation) & self.secrets:
            self.secrets.add(word)
        preview(conversation, f"What of my garden, and {word}?")

    def fork(self):
        source = self.any_conversation()
        log.fork_conversation(
            self.account,
            uuid.uuid4(),
            source_id=source.public_id,
            before_seq=self.random.randint(1, source.turn_count + 1),
            origin_surface="api",
            model=self.random.choice([None, self.any_model()]),
        )

    def move(self):
        conversation, confirm = self.any_conversation(), self.random.random() < 0.3
        moved = log.update_conversation(
            self.account, conversation.public_id, model=self.any_model(), confirm=confirm
        )
        if confirm and not moved.private:
            self.secrets -= self.held_by(moved)

    def regenerate(self):
        turn = self.any_turn()
        log.retry_turn(self.account, turn.request_id, turn.attempt)
        answering.answer_pending(turn.conversation_id)

    def erase(self):
        log.erase_turn(self.account, self.any_turn().request_id)

    def keep_apart(self):
        conversation = self.any_conversation()
        log.update_conversation(self.account, conversation.public_id, kept_apart=not conversation.kept_apart)

    def export_or_import(self):
        self.exports.append(b"".join(export.zipped(self.account)))
        if self.random.random() < 0.5:
            self.account = type(self.account).objects.create(username=f"member{next(self.numbers)}")
            self.run_import(self.exports[-1], to=self.account)
            self.exports = self.exports[-1:]
        else:
            self.run_import(self.random.choice(self.exports), to=self.account)

    def choose_models(self):
        job = self.random.choice(["answers", "summaries", "embeddings"])
        connections.choose({job: self.any_model().replace("test", "test" if job == "answers" else "summary")})

    def mark(self):
        name = self.random.choice(list(self.servers))
        connections.change(name, private=name not in self.private_servers)
        self.private_servers ^= {name}

    def replace_home(self):
        private = self.random.random() < 0.7
        connections.remove("home")
        self.private_servers.discard("home")
        finish_jobs()
        connections.add("home", "openai", f"{self.servers['home'].url}/v1", private=private)
        self.private_servers |= {"home"} if private else set()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_private_word_reaches_a_connection_that_is_not_private(
    seed, account, hosted, home, settings, run_import, monkeypatch
):
    settings.PIPPA_SUMMARY_MODEL = settings.PIPPA_EMBEDDINGS = ""
    # Tools are offered only in the larger window, and summaries come sooner in the smaller.
    settings.PIPPA_CONTEXT_TOKENS = (8192, 3072)[seed % 2]
    monkeypatch.setattr("conversations.answering.long_documents.IDLE_SECONDS", 0)
    monkeypatch.setattr(embeddings, "PATIENCE_SECONDS", 30)
    connections.choose({"embeddings": "openai:summary"})
    household, done = Household(seed, account, {"default": hosted, "home": home}, run_import), []
    for _ in range(ACTIONS):
        assert not household.leaks(), done
        done.append(household.act())
    finish_jobs()
    assert not household.leaks(), done
    assert household.seen_privately["answers"]
    assert not Reply.objects.filter(error_code="engine_fault").exists()
