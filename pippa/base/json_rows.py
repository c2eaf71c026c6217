"""Read many short rows as one value, which the database builds."""

from typing import Any

from django.db.models import Aggregate, JSONField, QuerySet
from django.db.models.functions import JSONArray


class _JSONGroup(Aggregate):
    function = "JSON_GROUP_ARRAY"
    output_field = JSONField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, function="JSONB_AGG")


def in_one_row(rows: QuerySet[Any], *columns: Any) -> list[list[Any]]:
    """Return what `values_list` would, in no order and as JSON's types."""
    return rows.aggregate(rows=_JSONGroup(JSONArray(*columns)))["rows"] or []
