"""Read many short rows as one value, which the database builds.

Python's `sqlite3` gives up the GIL for each row, and in a busy engine has to wait for it again each time.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import Func, JSONField, QuerySet

Rows = list[list[Any]]


class _JSONGroup(Func):
    """Not an `Aggregate`, for which Django would group the rows by their keys.

    Nor is it built on `JSONArray`, which takes SQLite's write lock to learn whether JSON is supported.
    """

    template = "JSON_GROUP_ARRAY(JSON_ARRAY(%(expressions)s))"
    output_field = JSONField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="JSONB_AGG(JSONB_BUILD_ARRAY(%(expressions)s))")


def in_one_row(rows: QuerySet[Any], *columns: Any) -> Rows:
    """Return what `values_list` would, in no order and as JSON's types."""
    return unpacked(packed(rows, *columns))


def packed(rows: QuerySet[Any], *columns: Any) -> QuerySet[Any, Rows | None]:
    """Return the query of `in_one_row`, for one that is prepared."""
    return rows.order_by().values_list(_JSONGroup(*columns), flat=True)


def unpacked(result: Iterable[Rows | None]) -> Rows:
    # Django runs no query if it can tell that nothing matches.
    return next(iter(result), None) or []
