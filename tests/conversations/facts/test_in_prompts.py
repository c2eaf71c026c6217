"""What the person has said of themselves is known in every conversation."""

import uuid
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from conversations import facts
from conversations.llm import budget
from conversations.memory import days
from conversations.memory.shares import Shares
from conversations.models import Fact
from tests.support.in_process import ask
from tests.support.memory import preview

pytestmark = pytest.mark.slow


def add_trivia(account, count):
    Fact.objects.bulk_create(
        Fact(account=account, public_id=uuid.uuid4(), text=f"Owns record number {n}", said_at=timezone.now())
        for n in range(count)
    )


@pytest.mark.parametrize(
    ("said", "fact", "question"),
    [
        ("I'm allergic to peanuts.", "Is allergic to peanuts", "Any idea for dinner?"),
        ("술 끊은 지 석 달 됐어.", "술을 끊었다", "What goes well with steak?"),
        ("Always answer in bullet points.", "Wants answers in bullet points", "Hello"),
        ("I take warfarin", "Takes warfarin", "머리 아플 때 뭐 먹어?"),
    ],
)
def test_a_fact_is_known_in_any_words_however_many_newer_ones_there_are(
    memory, settings, said, fact, question
):
    settings.PIPPA_CONTEXT_TOKENS = 4096
    memory.tell(said, fact)
    assert fact in memory.prompt(question)
    add_trivia(memory.account, 100)
    assert fact in preview(memory.conversation(), question).messages[0].text


def test_a_replaced_fact_is_shown_only_as_outdated(memory):
    memory.tell("I live in Leeds.", "Lives in Leeds")
    memory.tell("We moved to York last week.", "Lives in York", "Lives in Leeds")
    lines = memory.prompt("Find me a dentist nearby.").splitlines()
    assert "- Lives in York" in lines
    assert ["outdated" in line for line in lines if "Leeds" in line] == [True]


def test_a_fact_comes_with_the_day_on_which_it_was_said(memory):
    memory.account.time_zone = "Asia/Seoul"
    memory.account.save()
    then = (timezone.now() - timedelta(weeks=3)).replace(hour=20)
    memory.tell("The exam is tomorrow.", "Has an exam the next day", written_at=then)
    day = days.mark(then.date() + timedelta(days=1))
    assert f"{day}- Has an exam the next day" in memory.prompt("When is my exam?")


def test_past_the_share_facts_are_recalled_beside_the_question_and_the_start_stays(memory, conversation):
    memory.tell("I live in Leeds.", "Lives in Leeds")
    memory.tell("I ring bells", "Is a campanologist")
    add_trivia(memory.account, 400)
    dentist, greeting = preview(conversation, "Find me a dentist nearby."), preview(conversation, "Hello")

    assert dentist.messages[0] == greeting.messages[0]
    assert dentist.parts[0].tokens <= Shares(budget.for_conversation(conversation)).facts
    assert "Lives in Leeds" in dentist.messages[-1].text
    assert "campanologist" not in dentist.messages[-1].text
    assert [part.kind for part in greeting.parts] == ["facts"]


def test_a_prompt_takes_no_more_queries_with_2000_facts_than_with_400(account, conversation, scripted):
    counts = []
    for more in (400, 1600):
        add_trivia(account, more)
        preview(conversation, "Which record do I own?")
        with CaptureQueriesContext(connection) as queries:
            preview(conversation, "Which record do I own?")
        counts.append(len(queries))
        assert all("LIMIT" in each["sql"] for each in queries if 'FROM "conversations_fact" ' in each["sql"])
    assert counts[0] == counts[1]


def test_a_small_model_gets_sentences_and_nothing_outdated(memory, settings):
    memory.tell("I live in Leeds.", "Lives in Leeds")
    memory.tell("We moved to York.", "Lives in York", "Lives in Leeds")
    settings.PIPPA_MODEL = "openai:gemma3:1b"
    prompt = memory.prompt("Hello")
    assert '"Lives in York"' in prompt
    assert "Leeds" not in prompt
    assert "[" not in prompt


def test_what_pippa_saw_shows_the_facts_as_they_stand(memory, account, conversation):
    tea, bees = (facts.add_fact(account, uuid.uuid4(), text)[0] for text in ("Likes tea", "Keeps bees"))
    url = f"/api/turns/{ask(conversation, 'Hello').request_id}/context"
    facts.edit_fact(account, tea.public_id, "Likes coffee")
    facts.forget_fact(account, bees.public_id)
    (part,) = memory.api.get(url).json()["parts"]
    assert (part["kind"], part["text"].splitlines()[1:]) == ("facts", ["- Likes coffee"])

    facts.forget_fact(account, tea.public_id)
    assert memory.api.get(url).json()["parts"][0]["text"] is None
