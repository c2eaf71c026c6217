"""After any sequence of actions, an erased word is nowhere, and every other word is still there.

To cover a new way of saying things, add a method to `Person.ACTIONS` that takes its words from `new_word`.
To cover a new place where words are kept or sent, add a function to `PLACES`.
"""

import io
import json
import random
import re
import uuid
import zipfile
from datetime import timedelta

import pytest
from django.conf import settings
from django.db import connection
from django.test import override_settings
from django.utils import timezone

from conversations import answering, log, reminders
from conversations.facts import instructions
from conversations.models import Job, Turn
from conversations.reminders import firing
from conversations.workers import jobs
from outbox.push import content
from outbox.push.models import Push, Subscription
from tests.support.exports import chatgpt
from tests.support.in_process import ask, client_for, do_background_work, fill
from tests.support.log_contents import exported, visible
from tests.support.memory import filler_turns, preview, search_results
from tests.support.model_script import Use
from tests.support.push_service import Mailbox
from tests.support.selection import seeds
from tests.support.stored_text import every_row, text_of

pytestmark = pytest.mark.slow

WORD = re.compile(r"quartz\d{4}x")


class Person:
    """Does things at random, and notes which words must be gone. Each word is said in one place only."""

    ACTIONS = {
        "start": 1,
        "send": 5,
        "attach": 3,
        "use_tool": 3,
        "chat": 1,
        "edit": 3,
        "fork": 2,
        "export": 2,
        "import_own": 2,
        "import_other": 3,
        "erase": 4,
        "delete": 1,
        "remember": 2,
        "forget": 2,
        "read_history": 1,
        "remind": 2,
    }

    def __init__(self, account, model, run_import, seed):
        self.account, self.model, self.bring = account, model, run_import
        self.random = random.Random(seed)
        self.api = client_for(account)
        # With no address, its pushes are written and worded, and the guard lets none leave.
        keys = {"p256dh": Mailbox("", "").point, "auth": bytes(16)}
        Subscription.objects.create(account=account, device=account.devices.last(), language="en", **keys)
        self.said, self.erased, self.deleted = set(), set(), set()
        self.exports, self.elsewhere, self.file_words = [], [], {}
        self.fact_words, self.reminder_words = {}, {}
        model.respond_facts = self.propose_facts

    def act(self):
        (action,) = self.random.choices(list(self.ACTIONS), self.ACTIONS.values())
        if not self.turns():
            self.start()
        getattr(self, action)()
        # Background work may be owed for a while, and so be overtaken by an erase.
        if self.random.random() < 0.5:
            Job.objects.update(due_at=jobs.LONG_AGO)
            do_background_work()
        return action

    def new_word(self):
        word = f"quartz{len(self.said):04}x"
        self.said.add(word)
        return word

    def new_id(self):
        return uuid.UUID(int=self.random.getrandbits(128))

    def turns(self):
        turns = Turn.objects.filter(conversation__in=visible(self.account), text__contains="quartz")
        return list(turns.order_by("pk"))

    def turn(self):
        return self.random.choice(self.turns())

    def start(self):
        self.send(log.create_conversation(self.account, self.new_id(), origin_surface="api")[0])

    def send(self, conversation=None, attachments=()):
        self.model.queue(f"I answer with {self.new_word()}.")
        ask(
            conversation or self.turn().conversation, f"My word is {self.new_word()}", attachments=attachments
        )

    def attach(self):
        file_id, word = self.new_id(), self.new_word()
        self.file_words[file_id] = word
        log.store_attachment(self.account, file_id, [f"It says {word}".encode()], name=f"{word}.txt")
        self.send(attachments=[file_id])

    def use_tool(self):
        """The step's arguments and its result both hold a word of its own."""
        conversation = self.turn().conversation
        self.model.queue(Use("look", {"text": self.new_word()}), "I looked.")
        with override_settings(PIPPA_CONTEXT_TOKENS=8192):
            ask(conversation, f"Look up {self.new_word()}")

    def chat(self):
        """Say enough to push earlier turns into summaries."""
        conversation = self.turn().conversation
        fill(conversation, filler_turns(25))
        self.send(conversation)

    def edit(self):
        turn = self.turn()
        self.send(self._fork(turn, turn.seq), [each.public_id for each in turn.attachments])

    def fork(self):
        turn = self.turn()
        self._fork(turn, turn.seq + 1)

    def _fork(self, turn, before_seq):
        source = {"source_id": turn.conversation.public_id, "before_seq": before_seq}
        return log.fork_conversation(self.account, self.new_id(), origin_surface="api", **source)[0]

    def export(self):
        self.exports.append(exported(self.account))

    def import_own(self):
        if self.exports:
            self.bring(self.random.choice(self.exports))

    def import_other(self):
        """Go on with a conversation in another product, perhaps from an edit, and import it again."""
        del self.elsewhere[2 * self.random.randint(len(self.elsewhere) // 4, len(self.elsewhere) // 2) :]
        self.elsewhere += [f"Elsewhere, {self.new_word()}" for _ in range(4)]
        conversation = chatgpt(None, *self.elsewhere)
        # An edited message has an id of its own.
        names = {f"n{number}": text for number, text in enumerate(self.elsewhere)}
        conversation["current_node"] = self.elsewhere[-1]
        conversation["mapping"] = {
            names.get(name, name): node | {"parent": names.get(node["parent"], node["parent"])}
            for name, node in conversation["mapping"].items()
        }
        if "deleted" in self.bring([conversation]).counts:
            self.deleted.update(WORD.findall(" ".join(self.elsewhere)))

    def erase(self):
        turn = self.turn()
        self.erased |= self._words_of(turn)
        self._clear_requests()
        assert self.api.delete(f"/api/turns/{turn.request_id}").status_code == 204

    def delete(self):
        conversation = self.turn().conversation
        self.deleted.update(*map(self._words_of, conversation.turns.all()))
        log.delete_conversation(self.account, conversation.public_id)

    def remember(self):
        ask(self.turn().conversation, f"Remember that I like {self.new_word()}")

    def forget(self):
        """Forget a fact. Its own word is said nowhere else, so that must go and the message must stay."""
        if learnt := list(self.account.facts.filter(text__startswith="Has ").order_by("pk")):
            fact = self.random.choice(learnt)
            self.erased.add(WORD.findall(fact.text)[-1])
            self._clear_requests()
            assert self.api.delete(f"/api/facts/{fact.public_id}").status_code == 204

    def read_history(self):
        assert self.api.post("/api/facts/history").status_code == 200

    def remind(self):
        """Have one reminder ask its question at once, and one that is set in that turn wait."""
        conversation = self.turn().conversation
        place, asked, waiting = {"conversation_id": conversation.public_id}, self.new_word(), self.new_word()
        reminders.set_reminder(
            self.account, self.new_id(), text=asked, kind="ask", at=timezone.now(), **place
        )
        firing.fire_due()
        self.model.queue(f"I answer with {self.new_word()}.")
        answering.answer_pending(conversation.pk)
        source, later = conversation.turns.get(text=asked), timezone.now() + timedelta(days=1)
        reminders.set_reminder(self.account, self.new_id(), text=waiting, source=source, at=later, **place)
        self.reminder_words[asked] = waiting

    def propose_facts(self, call):
        """Propose a fact for each new message, which repeats its word and has one of its own."""
        words = WORD.findall(call.question.partition(instructions.MESSAGES_HEADING)[2])
        for word in words:
            self.fact_words.setdefault(word, f"quartz9{len(self.fact_words):03}x")
        facts = [
            {"text": f"Has {each} {self.fact_words[each]}", "quote": each, "replaces": 2} for each in words
        ]
        return json.dumps({"facts": facts})

    def _clear_requests(self):
        model = self.model
        for requests in (model.calls, model.summary_calls, model.fact_calls, model.embedded):
            requests.clear()

    def _words_of(self, turn):
        in_files = {self.file_words[each.public_id] for each in turn.attachments}
        in_reminders = {self.reminder_words[turn.text]} if turn.text in self.reminder_words else set()
        in_facts = {self.fact_words[word] for word in WORD.findall(turn.text) if word in self.fact_words}
        in_steps = [step.arguments for step in turn.steps.all()]
        return {*WORD.findall(f"{turn.text} {turn.answer} {in_steps}"), *in_files, *in_facts, *in_reminders}


def model_requests(person):
    model = person.model
    calls = model.calls + model.summary_calls + model.fact_calls
    return " ".join([*(call.prompt for call in calls), *model.embedded])


def pushes(person):
    """What each push would say if it were tried now."""
    return " ".join(content.encode(push).decode() for push in Push.objects.all())


def prompts(person):
    question = "What were my words? Elsewhere too."
    return " ".join(
        message.text for each in visible(person.account) for message in preview(each, question).messages
    )


def searches(person):
    return " ".join(word for word in person.erased if word in str(search_results(person.api, word)))


def export(person):
    with zipfile.ZipFile(io.BytesIO(exported(person.account))) as archive:
        return b" ".join(map(archive.read, archive.namelist())).decode()


def rows(person):
    return every_row()


def data_folder(person):
    paths = [path for path in settings.PIPPA_DATA_DIR.rglob("*") if path.is_file()]
    if connection.vendor == "sqlite":
        paths += [f"{connection.settings_dict['NAME']}{suffix}" for suffix in ("", "-wal")]
    return text_of(paths)


PLACES = [model_requests, pushes, prompts, searches, export, rows, data_folder]


def words_in(place, person):
    return set(WORD.findall(place(person)))


@pytest.mark.usefixtures("toolbox")
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("seed", seeds(3))
def test_an_erased_word_is_nowhere_after_any_sequence_of_actions(
    account, scripted, run_import, settings, seed
):
    settings.PIPPA_CONTEXT_TOKENS, settings.PIPPA_REPLY_TOKENS = 2048, 256
    settings.PIPPA_EMBEDDINGS = "openai:embedder"
    # Summaries and titles are derived, so they may repeat what they were given. Answers never do.
    scripted.respond_summary = lambda call: " ".join(["About", *WORD.findall(call.question)[:2]])
    person, done = Person(account, scripted, run_import, seed), []

    for _ in range(30):
        done.append(person.act())
        assert not person.erased & words_in(model_requests, person), done
    person.erase()
    do_background_work()
    for each in person.exports:
        run_import(each)
    do_background_work()

    left = {place.__name__: person.erased & words_in(place, person) for place in PLACES}
    assert not any(left.values()), (left, done)
    assert person.fact_words
    assert person.said - person.erased - person.deleted <= words_in(export, person), done
