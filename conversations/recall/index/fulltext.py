"""Query the database's full-text index for the passages that hold some terms.

Ranking is done elsewhere, so that it is the same on both databases.
"""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import QuerySet
from django.db.models.functions import Length

from conversations.recall.languages import words
from conversations.recall.models import IsShown, Terms
from pippa.base.prepared import among, prepared

_ALL = {
    "sqlite": "SELECT json_group_array(rowid) FROM recall_terms WHERE recall_terms MATCH %s",
    "postgresql": (
        "SELECT json_agg(rowid)::text FROM recall_terms WHERE terms @@ replace(%s, ' ', '&')::tsquery"
    ),
}
_SQLITE = """
    SELECT (
        SELECT json_group_array(rowid) FROM (
            SELECT rowid FROM recall_terms WHERE recall_terms MATCH asked.value {rest} LIMIT %s
        )
    )
    FROM json_each(%s) AS asked ORDER BY asked.key
"""
_POSTGRESQL = """
    SELECT array_to_json(ARRAY(
        SELECT rowid FROM recall_terms WHERE terms @@ replace(asked.value, ' ', '&')::tsquery {rest} LIMIT %s
    ))::text
    FROM json_array_elements_text(%s::json) WITH ORDINALITY AS asked (value, place) ORDER BY asked.place
"""


class Indexed(NamedTuple):
    key: int
    terms: str
    file_name: str
    length: int
    said_at: datetime | None = None


class Region(NamedTuple):
    """The passages that hold a scope's term."""

    term: str
    bounds: tuple[int, ...] = ()
    """Their first and last keys, if no other passage lies between. SQLite finds those sooner than a term."""


def account_scope(account_id: int) -> str:
    """Return the term that all of an account's passages hold. No fingerprint looks like it."""
    return f"u{account_id}"


def conversation_scope(conversation_id: int) -> str:
    return f"v{conversation_id}"


def any_scope(scopes: Iterable[str]) -> str:
    """Return what to look up in place of one scope, for the passages that are in any of these."""
    return f"({('|' if connection.vendor == 'postgresql' else ' OR ').join(scopes)})"


def typed_scope(scope: str) -> str:
    """Return the term that a scope's passages hold if a person typed them."""
    return f"{scope}t"


def holding(
    region: Region, groups: Sequence[Iterable[str]], *, most: int, newest: bool = False
) -> list[list[int]]:
    """Return, for each group of terms, the keys of up to `most` passages of the region, in one query.

    Without `newest` they are the first that the index offers, which spares PostgreSQL a visit to every match.
    """
    if not groups:
        return []
    scope, bounds = region
    if connection.vendor == "postgresql":
        # Adding 0 keeps the planner from walking the whole primary key in search of a rare term.
        sql, bounds = _POSTGRESQL.format(rest="ORDER BY rowid + 0 DESC" * newest), ()
    else:
        sql = _SQLITE.format(
            rest="AND rowid BETWEEN %s AND %s " * bool(bounds) + "ORDER BY rowid DESC" * newest
        )
    asked = [_all_of(group) if bounds else _all_of(group, scope) for group in groups]
    with connection.cursor() as cursor:
        cursor.execute(sql, [*bounds, most, json.dumps(asked)])
        return [json.loads(found) for (found,) in cursor.fetchall()]


def all_holding(scope: str, terms: Iterable[str]) -> list[int]:
    """Return the key of every passage that holds the terms. PostgreSQL's planner sees them, common or not."""
    with connection.cursor() as cursor:
        cursor.execute(_ALL[connection.vendor], [_all_of(terms, scope)])
        found: list[int] = json.loads(cursor.fetchone()[0] or "[]")
    return found


def read(wanted: Iterable[int], *, dated: bool) -> dict[int, Indexed]:
    """Return what the index holds of these passages, by key. Their times take as long to read as the rest."""
    return {row[0]: Indexed(*row) for row in _indexed(list(wanted), dated=dated)}


@prepared
def _indexed(keys: list[int], *, dated: bool) -> QuerySet[Terms, Any]:
    return Terms.objects.filter(IsShown("passage_id"), passage__in=among(keys)).values_list(
        "passage_id", "terms", "passage__file_name", Length("passage__text"), *["passage__said_at"] * dated
    )


def _all_of(terms: Iterable[str], *scope: str) -> str:
    return (" " if connection.vendor == "postgresql" else " AND ").join(
        [*map(words.fingerprint, terms), *scope]
    )
