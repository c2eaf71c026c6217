"""Rows that are read as one value are those of `values_list`, for one query that takes no lock."""

from django.db import connection

from pippa.accounts.models import Account
from pippa.base.json_rows import in_one_row


def test_text_and_missing_values_come_back_as_they_were_stored(account, other_account):
    Account.objects.filter(pk=account.pk).update(password='["안녕"]\\\n\u2028🍑')
    columns = ("pk", "password", "last_login")
    stored = [list(row) for row in Account.objects.order_by("pk").values_list(*columns)]
    assert sorted(in_one_row(Account.objects.all(), *columns)) == stored


def test_a_query_with_no_match_gives_no_rows(account):
    assert in_one_row(Account.objects.filter(pk=0), "pk") == []
    assert in_one_row(Account.objects.filter(pk__in=[]), "pk") == []


def test_a_new_connection_needs_no_transaction_to_read_them(account, django_assert_num_queries):
    vars(connection.features).pop("supports_json_field", None)
    with django_assert_num_queries(1):
        assert in_one_row(Account.objects.all(), "pk") == [[account.pk]]
