"""A temporary installation, database queries and table printing for the benchmarks."""

import re
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import psycopg

from tests.support.engine import Engine
from tests.support.environment import ROOT
from tests.support.model_server import ModelServer


@contextmanager
def installation(checkout: Path = ROOT, /, **settings: object) -> Iterator[Engine]:
    """Yield an engine with accounts and a scripted model, not yet started."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="pippa-benchmark-"))
        model = stack.enter_context(ModelServer())
        yield stack.enter_context(closing(Engine(folder, model, PYTHONPATH=checkout, **settings))).populate()


def count(engine: Engine, rows: str) -> int:
    """Count `rows`, such as "conversations_job", in the engine's database."""
    url, path = engine.env["DATABASE_URL"], engine.data_dir / "pippa.sqlite3"
    database: Any = psycopg.connect(url) if url else sqlite3.connect(path)
    with closing(database):
        return int(database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])


def connections(engine: Engine) -> int:
    """Count the engine's open database connections. For SQLite, this works only on Linux."""
    if engine.env["DATABASE_URL"]:
        return count(engine, "pg_stat_activity WHERE datname = current_database()") - 1
    # SQLite keeps a closed connection's descriptor for the database itself, but not for its log.
    opened = Path(f"/proc/{engine.process.pid}/fd").iterdir()
    return sum(descriptor.resolve().name.endswith(".sqlite3-wal") for descriptor in opened)


def resident_megabytes(engine: Engine) -> float:
    """Return the engine's memory in use. This works only on Linux."""
    [kilobytes] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{engine.process.pid}/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table, ready for the docs."""
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
