"""What a piece of work costs the database, counted instead of timed."""

from collections import Counter
from dataclasses import dataclass, field

from django.db import connection

STEP = 10


@dataclass
class Cost:
    queries: int = 0
    rows: int = 0
    """Those that came back to Python."""
    steps_by_query: Counter = field(default_factory=Counter)
    """Of SQLite's virtual machine, which show a scan that returns nothing. PostgreSQL has no such count."""

    @property
    def steps(self):
        return self.steps_by_query.total()


def cost_of(work):
    cost, database, running = Cost(), connection.connection, ""

    def count_query(execute, sql, params, many, context):
        nonlocal running
        running = sql
        result = execute(sql, params, many, context)
        cost.queries += 1
        if connection.vendor == "postgresql" and context["cursor"].description:
            cost.rows += context["cursor"].rowcount
        return result

    def count_row(cursor, row):
        cost.rows += 1
        return row

    def count_steps():
        cost.steps_by_query[running] += STEP

    def watch_sqlite(on_row, on_steps):
        if connection.vendor == "sqlite":
            database.row_factory = on_row
            database.set_progress_handler(on_steps, STEP)

    watch_sqlite(count_row, count_steps)
    try:
        with connection.execute_wrapper(count_query):
            work()
    finally:
        watch_sqlite(None, None)
    return cost
