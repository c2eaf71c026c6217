"""What one plain turn costs before the model has it, once the process has answered another."""

import pytest
from django.db.models.sql.query import Query

from conversations import answering, providers
from conversations.memory.receivers import drop_summaries
from conversations.models import Summary, Turn
from tests.support.in_process import fill, submit
from tests.system.cost_meter import cost_of
from tests.system.test_query_cost import QUESTION, grow

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.any_database]

MOST_BUILT = 20
"""Queries that the ORM compiles, which takes far longer than running them. Prepared ones do not count."""
MOST_QUERIES = 75


class Reached(BaseException):
    """The prompt is about to be sent."""


def test_a_turn_builds_few_queries(account, scripted, settings, monkeypatch):
    settings.PIPPA_CONTEXT_TOKENS = 8192
    grow(account, 20)
    conversation, compiled, get_compiler = grow(account, 200), [], Query.get_compiler

    def turn():
        submit(conversation, QUESTION)
        answering.answer_pending(conversation.pk)

    def counting(query, *arguments, **options):
        compiled.extend([] if query.subquery else [query.model.__name__])
        return get_compiler(query, *arguments, **options)

    def reach(call):
        raise Reached

    def to_the_model():
        with pytest.raises(Reached):
            turn()

    turn()
    monkeypatch.setattr(Query, "get_compiler", counting)
    monkeypatch.setattr(providers.Call, "__enter__", reach)
    assert cost_of(to_the_model).queries <= MOST_QUERIES
    assert len(compiled) <= MOST_BUILT, compiled


def test_a_write_walks_no_merged_summaries_yet_drops_those_of_its_turn(conversation):
    [old, _] = fill(conversation, [("Old", "Yes"), ("Later", "No")])
    wide = conversation.summaries.create(first_seq=1, last_seq=1000, level=1)
    Summary.objects.bulk_create(
        Summary(conversation=conversation, first_seq=seq, last_seq=seq, merged_into=wide)
        for seq in range(1, 1001)
    )
    assert cost_of(lambda: drop_summaries([Turn(conversation=conversation, seq=1001)])).steps < 200
    drop_summaries([old])
    assert (conversation.summaries.count(), conversation.summaries.earliest("first_seq").first_seq) == (
        999,
        2,
    )
