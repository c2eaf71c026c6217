"""The question put to the database's full-text index: which passages hold all of these terms?

Ranking is done elsewhere, so that it is the same on both databases.
"""

import json
from collections.abc import Iterable, Sequence

from django.db import connection

from conversations.recall import words

_HOLDS = {"sqlite": "recall_terms MATCH %s", "postgresql": "terms @@ replace(%s, ' ', '&')::tsquery"}
_SQLITE = """
    SELECT (
        SELECT json_group_array(rowid) FROM (
            SELECT rowid FROM recall_terms WHERE recall_terms MATCH asked.value {order} LIMIT %s
        )
    )
    FROM json_each(%s) AS asked ORDER BY asked.key
"""
_POSTGRESQL = """
    SELECT array_to_json(ARRAY(
        SELECT rowid FROM recall_terms WHERE terms @@ replace(asked.value, ' ', '&')::tsquery {order} LIMIT %s
    ))::text
    FROM json_array_elements_text(%s::json) WITH ORDINALITY AS asked (value, place) ORDER BY asked.place
"""


def account_scope(account_id: int) -> str:
    """A term that all of an account's passages hold. No fingerprint looks like it."""
    return f"u{account_id}"


def conversation_scope(conversation_id: int) -> str:
    return f"v{conversation_id}"


def holding(
    scope: str, groups: Sequence[Iterable[str]], *, most: int, newest: bool = False
) -> list[list[int]]:
    """For each group of terms, the keys of up to `most` passages, in one query.

    Without `newest` they are any that hold the terms, which spares PostgreSQL a visit to every match.
    """
    if not groups:
        return []
    asked = [_all_of(group, scope) for group in groups]
    if connection.vendor == "postgresql":
        # Adding 0 keeps the planner from walking the whole primary key in search of a rare term.
        sql = _POSTGRESQL.format(order="ORDER BY rowid + 0 DESC" if newest else "")
    else:
        sql = _SQLITE.format(order="ORDER BY rowid DESC" if newest else "")
    with connection.cursor() as cursor:
        cursor.execute(sql, [most, json.dumps(asked)])
        return [json.loads(found) for (found,) in cursor.fetchall()]


def newest_holding(scope: str, terms: Iterable[str], *, most: int) -> list[int]:
    """The same for one group. Here PostgreSQL's planner sees the terms, so it copes with common ones."""
    with connection.cursor() as cursor:
        sql = f"SELECT rowid FROM recall_terms WHERE {_HOLDS[connection.vendor]} ORDER BY rowid DESC LIMIT %s"
        cursor.execute(sql, [_all_of(terms, scope), most])
        return [key for (key,) in cursor.fetchall()]


def _all_of(terms: Iterable[str], scope: str) -> str:
    return " ".join([*map(words.fingerprint, terms), scope])
