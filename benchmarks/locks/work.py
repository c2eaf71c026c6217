"""The work that is timed. Django must be set up before this is imported."""

import gc
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch
from uuid import UUID, uuid4

from django.core.management import call_command

from benchmarks.chatter import Chatter
from benchmarks.rig import print_table
from conversations import log
from conversations.log import attachments, attempts, projects
from conversations.models import Attachment, Conversation
from conversations.recall.index import indexer
from pippa.accounts.models import Account
from pippa.base.database import _sqlite_writers
from tests.support.in_process import ask, run_jobs, submit

FILE_CHARACTERS = 1_900_000
MESSAGE_CHARACTERS = 1_000_000
HEADINGS = ["work", "processor (s)", "writes", "longest: processor (ms)", "longest: clock (ms)", "peak (MB)"]


class Holds:
    """Times each hold of the write lock, and makes a row of the table for each piece of work."""

    def __init__(self) -> None:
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
        gc.collect()
        tracemalloc.clear_traces()
        self._holds, began = [], time.process_time()
        yield
        while sum(map(run_jobs, ["passages", "purge", "purge_file"])):
            pass
        longest = [round(1000 * max(each)) for each in zip(*self._holds, strict=True)]
        peak = f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f}" if tracemalloc.is_tracing() else ""
        self.rows.append([name, f"{time.process_time() - began:.2f}", len(self._holds), *longest, peak])


class Member:
    """An account in this process, and big texts for it to store."""

    def __init__(self) -> None:
        self.account, chatter = Account.objects.create_user("member"), Chatter()
        self.table = "".join(f"{row},{chatter.say(3)},{row * 37 % 1000}\n" for row in range(80_000))
        self.prose = chatter.say(MESSAGE_CHARACTERS // 4)

    def conversation(self) -> Conversation:
        return log.create_conversation(self.account, uuid4(), origin_surface="api", title="Big")[0]

    def files(self, count: int, size: int = FILE_CHARACTERS) -> list[UUID]:
        """Store files as if they had been read."""
        stored = [
            log.store_attachment(self.account, uuid4(), [b"-"], name="table.csv")[0] for _ in range(count)
        ]
        for file in stored:
            attachments.record_reading(file, Attachment.Reading.DOCUMENT, text=self.table[:size])
        return [file.public_id for file in stored]


def measure_growth(member: Member, holds: Holds) -> None:
    """Store, index and ask about each kind of text, and about a tenth of it."""
    for count, size in (1, FILE_CHARACTERS // 10), (1, FILE_CHARACTERS), (10, FILE_CHARACTERS // 10):
        with holds.of(f"files: {count} of {size:,} characters"):
            ask(member.conversation(), "What do these show?", attachments=member.files(count, size))
    for size in MESSAGE_CHARACTERS // 10, MESSAGE_CHARACTERS:
        with holds.of(f"a message of {size:,} characters"):
            ask(member.conversation(), member.prose[:size])
        with holds.of(f"an answer of {size:,} characters"):
            reply = attempts.claim(submit(member.conversation(), "Go on").conversation_id)
            assert reply
            attempts.append(reply, member.prose[:size], "")
            attempts.finish(reply)


def measure_biggest(member: Member, holds: Holds) -> None:
    """Do all that can be done to the most text that a turn or a project takes at once."""
    with holds.of("ten 1.9 MB files, stored and asked about"):
        turn = ask(member.conversation(), "What do these show?", attachments=member.files(10))
    with holds.of("rebuilding the index"):
        indexer.rebuild()
    with holds.of("a fork of them"):
        source = turn.conversation.public_id
        log.fork_conversation(member.account, uuid4(), source_id=source, before_seq=2, origin_surface="api")
    with holds.of("erasing both"):
        log.erase_turn(member.account, turn.request_id)
    with holds.of("a project of ten such files"):
        project, _ = projects.create_project(
            member.account, uuid4(), name="Tables", attachments=member.files(10)
        )
    with holds.of("deleting it"):
        projects.delete_project(member.account, project.public_id)


def measure(*, memory: bool) -> None:
    call_command("migrate", verbosity=0)
    member, holds = Member(), Holds()
    ask(member.conversation(), "Warm up")
    gc.freeze()
    if memory:
        tracemalloc.start()
        measure_growth(member, holds)
    else:
        measure_growth(member, holds)
        measure_biggest(member, holds)
    print_table(HEADINGS, holds.rows)
