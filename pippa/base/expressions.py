"""Database functions that Django lacks. Migrations name them, so they stay here."""

from typing import Any

from django.db.models import BigIntegerField, Func


class Bytes(Func):
    """The size of a text, which takes a database far less time than counting its characters."""

    function = "OCTET_LENGTH"
    output_field = BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="LENGTH(CAST(%(expressions)s AS BLOB))", **context)
