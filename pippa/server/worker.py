"""Run tasks and the sweep on threads, inside `pippa serve` or alone as `pippa worker`."""

import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.conf import settings

from conversations import answering, providers
from conversations.llm import selection
from conversations.log import scrubbing
from conversations.log.attachments import sweep_attachments
from conversations.recall.index import embeddings
from conversations.tools.mcp import listings
from conversations.workers import dispatch, health, jobs
from conversations.workers.lifecycle import every, stopping
from pippa import tasks
from pippa.base.database import release_connection
from pippa.errors import DATABASE_TROUBLE
from pippa.operations import daily_backup
from pippa.server import sweeper

SWEEP_SECONDS = 2
HOUSEKEEPING_SECONDS = 3600
GRACE_SECONDS = 2


class Worker:
    def __init__(self) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        # Jobs get threads on top of those for answers, so an answer never waits behind one.
        self._threads = settings.PIPPA_WORKER_THREADS + sum(
            kind.most_at_once for kind in tasks.JOB_KINDS.values()
        )
        self._swept = sweeper.Swept(0, set(), set())

    def start(self) -> None:
        dispatch.dispatcher.local_pool = ThreadPoolExecutor(self._threads, "task")
        # On a full disk, Pippa must still start and be read.
        with suppress(*DATABASE_TROUBLE):
            jobs.retry_failed()
            listings.prepare()
        providers.prepare(selection.default_model())
        release_connection()
        if settings.REDIS_URL:
            self._listen_to_broker()
        every(SWEEP_SECONDS, self._sweep)
        every(SWEEP_SECONDS, listings.refresh)
        every(HOUSEKEEPING_SECONDS, sweep_attachments)
        every(HOUSEKEEPING_SECONDS, embeddings.catch_up)
        every(HOUSEKEEPING_SECONDS, daily_backup.request_if_due)
        every(health.HEARTBEAT_INTERVAL.total_seconds(), lambda: health.record_heartbeat(self.name))

    def _listen_to_broker(self) -> None:
        celery = tasks.app.WorkController(
            hostname=self.name,
            pool_cls="threads",
            concurrency=self._threads,
            queues=[dispatch.ANSWER_QUEUE, dispatch.BACKGROUND_QUEUE],
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        threading.Thread(target=celery.start, name="celery", daemon=True).start()

    def _sweep(self) -> None:
        """Run work locally if it is still waiting after two sweeps.

        A broker can accept tasks and never deliver them.
        """
        before, self._swept = self._swept, sweeper.sweep()
        free = max(settings.PIPPA_WORKER_THREADS - len(answering.in_progress), 0)
        for conversation_id in [*before.waiting_conversations & self._swept.waiting_conversations][:free]:
            dispatch.dispatcher.run_locally(dispatch.answer_task(conversation_id))
        for kind in before.job_kinds & self._swept.job_kinds:
            dispatch.dispatcher.run_locally(dispatch.jobs_task(kind))

    def stop(self) -> None:
        """Give running answers a moment to release their turns. The rest are recovered as after a crash."""
        stopping.set()
        deadline = time.monotonic() + GRACE_SECONDS
        while answering.in_progress and time.monotonic() < deadline:
            time.sleep(0.05)
        with suppress(*DATABASE_TROUBLE):
            health.remove_heartbeat(self.name)
        with suppress(jobs.RetryLater, *DATABASE_TROUBLE):
            scrubbing.finish()
