"""Compile a queryset once and run it many times.

Building a query with the ORM takes several times as long as running it. That matters only for the queries
that every message makes, so use plain querysets everywhere else.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Expression, ExpressionList, Field, Lookup, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.sql import Query

P = ParamSpec("P")
Row = TypeVar("Row")

MOST_STATEMENTS = 1024
_AMONG = {
    "sqlite": "SELECT value FROM json_each(%s)",
    "postgresql": "SELECT unnest(translate(%s, '[]', '{}')::bigint[])",
}


class Parameter(Expression):
    """A placeholder for one of a prepared function's positional arguments."""

    def __init__(self, position: int) -> None:
        super().__init__()
        self.position = position
        self.compared_with: Field[Any, Any] | None = None

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]

    def value_in(self, values: Sequence[Any], connection: BaseDatabaseWrapper) -> Any:
        """Convert its value for the database, as a look-up would."""
        value = values[self.position]
        if self.compared_with:
            return self.compared_with.get_db_prep_value(value, connection)
        return json.dumps(value) if isinstance(value, list) else value


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Turn a function that returns a queryset into one that returns its rows. Only the SQL is cached.

    `build` runs once for each set of keyword arguments, and may branch on those. In place of its positional
    arguments it gets `Parameter`s, which it can only use as values in the query. A list is for `among`.
    """

    @wraps(build)
    def run(*values: P.args, **constants: P.kwargs) -> list[Row]:
        hashable: dict[str, Any] = constants
        return compiled(build, connections[DEFAULT_DB_ALIAS].vendor, len(values), **hashable).run(values)

    return run


@lru_cache(MOST_STATEMENTS)
def compiled(build: Callable[..., Any], vendor: str, count: int, /, **constants: Any) -> "_Statement":
    """Cached by vendor too, because a restore points the default alias at a SQLite file."""
    return _Statement(build(*map(Parameter, range(count)), **constants))


def among(keys: Iterable[int]) -> RawSQL:
    """Return the right side of an `__in` look-up, as one parameter: SQLite allows only so many."""
    sql = _AMONG[connections[DEFAULT_DB_ALIAS].vendor]
    return RawSQL(sql, [keys if isinstance(keys, Parameter) else json.dumps(list(keys))])


def first(rows: Sequence[Row]) -> Row | None:
    return rows[0] if rows else None


class _Statement:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self._queryset = queryset
        _assign_fields(queryset.query)
        self._compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._params = self._compiler.as_sql()
        # It belongs to this thread, and must be free to close when that ends.
        del self._compiler.connection

    def run(self, values: Sequence[Any]) -> list[Any]:
        """Evaluate a copy of the queryset, whose compiler has the SQL ready and this thread's connection."""
        connection = connections[DEFAULT_DB_ALIAS]
        params = [
            each.value_in(values, connection) if isinstance(each, Parameter) else each
            for each in self._params
        ]
        compiler = copy(self._compiler)
        compiler.connection, compiler.as_sql = connection, lambda: (self._sql, params)
        queryset: Any = self._queryset.all()
        queryset.query.get_compiler = lambda *_args, **_kwargs: compiler
        return list(queryset)


def _assign_fields(node: Any, field: "Field[Any, Any] | None" = None) -> None:
    """Give each parameter in a query the field that it is compared with."""
    if isinstance(node, Parameter):
        node.compared_with = field
    elif isinstance(node, Lookup):
        _assign_fields(node.lhs)
        _assign_fields(node.rhs, node.lhs.output_field)
    elif isinstance(node, Query):
        for part in (node.where, *node.annotations.values(), *node.combined_queries):
            _assign_fields(part)
    elif hasattr(node, "get_source_expressions"):
        for part in node.get_source_expressions():
            _assign_fields(part, field if isinstance(node, ExpressionList) else None)
