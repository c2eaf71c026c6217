"""A Celery worker and a sweeper on threads: inside `pippa serve`, or alone as `pippa worker`."""

import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.conf import settings
from django.db import Error

from conversations import answering, backlog, choice, doorbell, jobs, providers, sweeper
from conversations.log.attachments import sweep_attachments
from conversations.periodic import every
from conversations.recall import meaning
from conversations.stopping import stopping
from pippa.celery import app
from pippa.database import release_connection

SWEEP_SECONDS = 2
HOUSEKEEPING_SECONDS = 3600
GRACE_SECONDS = 2


class Worker:
    def __init__(self) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"

    def start(self) -> None:
        # Jobs get threads on top of those for answers, so an answer never waits behind one.
        threads = settings.PIPPA_WORKER_THREADS + sum(kind.at_once for kind in jobs.KINDS.values())
        celery = app.WorkController(
            hostname=self.name,
            pool_cls="threads",
            concurrency=threads,
            queues=[doorbell.ANSWER_QUEUE, doorbell.BACKGROUND_QUEUE],
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        doorbell.bell.standby = ThreadPoolExecutor(threads, "standby")
        jobs.wake_resting()
        providers.prepare(choice.default_model())
        release_connection()
        threading.Thread(target=celery.start, name="celery", daemon=True).start()
        every(SWEEP_SECONDS, sweeper.sweep)
        every(HOUSEKEEPING_SECONDS, sweep_attachments)
        every(HOUSEKEEPING_SECONDS, meaning.catch_up)
        every(backlog.BEAT_INTERVAL.total_seconds(), lambda: backlog.beat(self.name))

    def stop(self) -> None:
        """Give answers a moment to hand their turns back. Whatever is left is recovered as after a crash."""
        stopping.set()
        deadline = time.monotonic() + GRACE_SECONDS
        while answering.under_way and time.monotonic() < deadline:
            time.sleep(0.05)
        with suppress(Error):
            backlog.sign_off(self.name)
