"""A prepared query is compiled once, and gives what its queryset would."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.db import connection
from django.db.models import Exists, OuterRef

from conversations.models import Conversation
from pippa.base.prepared import among, first, prepared


@pytest.fixture
def made(account):
    titles = ["plain", "100% 'quoted' %s", "한글"]
    return [account.conversations.create(public_id=uuid4(), title=title) for title in titles]


def test_each_call_has_its_own_values_and_each_variant_is_built_once(made):
    built = []

    @prepared
    def titled(title, keys, *, starred):
        built.append(starred)
        found = Conversation.objects.filter(pk__in=among(keys), title=title, starred=starred)
        return found.values_list("public_id", "created_at")

    for each in made:
        assert titled(each.title, [0, each.pk], starred=False) == [(each.public_id, each.created_at)]
        assert titled(each.title, [each.pk], starred=True) == titled(each.title, [], starred=False) == []
    assert built == [False, True]


def test_rows_are_read_afresh_as_models_with_their_relations(made, django_assert_num_queries):
    @prepared
    def named(public_id, created_at):
        found = Conversation.objects.filter(public_id=public_id, created_at=created_at)
        return found.select_related("account")

    before = first(named(made[0].public_id, made[0].created_at))
    Conversation.objects.update(title="renamed")
    with django_assert_num_queries(1):
        after = first(named(made[0].public_id, made[0].created_at))
        assert (before.title, after.title, after.account) == ("plain", "renamed", made[0].account)
    assert first(named(uuid4(), made[0].created_at)) is None


def test_a_value_is_converted_by_its_field_in_ranges_and_subqueries_too(made):
    @prepared
    def found(public_id, since, until, account_id):
        inner = Conversation.objects.filter(pk=OuterRef("pk"), public_id=public_id)
        return Conversation.objects.filter(
            Exists(inner), created_at__range=(since, until), account=account_id
        )

    one = made[1]
    assert found(one.public_id, one.created_at, one.created_at, one.account_id) == [one]
    assert found(*map(str, (one.public_id, one.created_at, one.created_at, one.account_id))) == [one]


def test_each_kind_of_database_has_its_own_sql(made, monkeypatch):
    built = []

    @prepared
    def everything():
        built.append(connection.vendor)
        return Conversation.objects.all()

    everything()
    monkeypatch.setattr(connection, "vendor", "another")
    everything()
    monkeypatch.undo()
    assert built == [connection.vendor, "another"]


@pytest.mark.django_db(transaction=True)
def test_a_query_that_one_thread_compiled_runs_on_the_connection_of_another(made):
    title = prepared(lambda pk: Conversation.objects.filter(pk=pk).values_list("title", flat=True))

    def in_thread():
        try:
            return title(made[1].pk)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(in_thread).result() == [made[1].title]
    assert title(made[2].pk) == [made[2].title]
