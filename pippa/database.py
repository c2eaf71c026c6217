"""Keeping the number of database connections small while many threads wait on something else."""

from django.db import connection


def release_connection() -> None:
    """Hand this thread's connection back to PostgreSQL's pool. SQLite's is cheaper kept than reopened."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()
