"""Measure how long big texts hold SQLite's write lock, and how their cost grows with their size.

Run `python -m benchmarks.locks`. Processor time is given beside the clock's, which a busy machine inflates.
With `--memory` it measures only the growth, and adds the most that Python allocated, which slows it.
"""

import gc
import os
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch
from uuid import UUID, uuid4

import django

from benchmarks.chatter import Chatter
from benchmarks.rig import print_table
from tests.support.environment import BLANK
from tests.support.model_server import ModelServer

FILE_CHARACTERS = 1_900_000
MESSAGE_CHARACTERS = 1_000_000
HEADINGS = ["work", "processor (s)", "writes", "longest: processor (ms)", "longest: clock (ms)", "peak (MB)"]


class Holds:
    """Times each hold of the write lock, and makes a row of the table for each piece of work."""

    def __init__(self) -> None:
        from pippa.base.database import _sqlite_writers

        self.rows: list[list[object]] = []
        self._holds: list[tuple[float, float]] = []
        self._acquire = _sqlite_writers.acquire
        patch.object(_sqlite_writers, "acquire", self._timed).start()

    @contextmanager
    def _timed(self, account_id: int | None) -> Iterator[None]:
        with self._acquire(account_id):
            processor, clock = time.thread_time(), time.perf_counter()
            yield
            self._holds.append((time.thread_time() - processor, time.perf_counter() - clock))

    @contextmanager
    def of(self, name: str) -> Iterator[None]:
        from tests.support.in_process import run_jobs

        gc.collect()
        tracemalloc.clear_traces()
        self._holds, began = [], time.process_time()
        yield
        while sum(map(run_jobs, ["passages", "purge", "purge_file"])):
            pass
        longest = [round(1000 * max(each)) for each in zip(*self._holds, strict=True)]
        peak = f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f}" if tracemalloc.is_tracing() else ""
        self.rows.append([name, f"{time.process_time() - began:.2f}", len(self._holds), *longest, peak])


def measure(*, memory: bool) -> list[list[object]]:
    from django.core.management import call_command

    from conversations import log
    from conversations.log import attachments, attempts, projects
    from conversations.models import Attachment, Conversation
    from conversations.recall.index import indexer
    from pippa.accounts.models import Account
    from tests.support.in_process import ask, submit

    call_command("migrate", verbosity=0)
    account, chatter, holds = Account.objects.create_user("member"), Chatter(), Holds()
    table = "".join(f"{row},{chatter.say(3)},{row * 37 % 1000}\n" for row in range(80_000))
    prose = chatter.say(MESSAGE_CHARACTERS // 4)

    def new() -> Conversation:
        return log.create_conversation(account, uuid4(), origin_surface="api", title="Big")[0]

    def read_file(size: int) -> UUID:
        file, _ = log.store_attachment(account, uuid4(), [b"-"], name="table.csv")
        attachments.record_reading(file, Attachment.Reading.DOCUMENT, text=table[:size])
        return file.public_id

    ask(new(), "Warm up")
    gc.freeze()
    if memory:
        tracemalloc.start()
    for count, size in (1, FILE_CHARACTERS // 10), (1, FILE_CHARACTERS), (10, FILE_CHARACTERS // 10):
        with holds.of(f"files: {count} of {size:,} characters"):
            ask(new(), "What do these show?", attachments=[read_file(size) for _ in range(count)])
    for size in MESSAGE_CHARACTERS // 10, MESSAGE_CHARACTERS:
        with holds.of(f"a message of {size:,} characters"):
            ask(new(), prose[:size])
        with holds.of(f"an answer of {size:,} characters"):
            reply = attempts.claim(submit(new(), "Go on").conversation_id)
            assert reply
            attempts.append(reply, prose[:size], "")
            attempts.finish(reply)
    if memory:
        return holds.rows
    with holds.of("ten 1.9 MB files, stored and asked about"):
        files = [read_file(FILE_CHARACTERS) for _ in range(10)]
        turn = ask(new(), "What do these show?", attachments=files)
    with holds.of("rebuilding the index"):
        indexer.rebuild()
    with holds.of("a fork of them"):
        source = turn.conversation.public_id
        log.fork_conversation(account, uuid4(), source_id=source, before_seq=2, origin_surface="api")
    with holds.of("erasing both"):
        log.erase_turn(account, turn.request_id)
    with holds.of("a project of ten such files"):
        files = [read_file(FILE_CHARACTERS) for _ in range(10)]
        project, _ = projects.create_project(account, uuid4(), name="Tables", attachments=files)
    with holds.of("deleting it"):
        projects.delete_project(account, project.public_id)
    return holds.rows


if __name__ == "__main__":
    with ModelServer() as model, tempfile.TemporaryDirectory(prefix="pippa-benchmark-") as folder:
        os.environ.update(
            BLANK,
            DJANGO_SETTINGS_MODULE="pippa.settings",
            PIPPA_DATA_DIR=folder,
            DATABASE_URL="",
            PIPPA_MODEL="openai:test",
            PIPPA_MODEL_URL=f"{model.url}/v1",
        )
        django.setup()
        print_table(HEADINGS, measure(memory="--memory" in sys.argv))
