"""Whether messages are getting through: from devices, to workers, to an answer."""

from collections.abc import Iterator

import redis
from django.conf import settings
from django.urls import reverse
from redis.backoff import NoBackoff
from redis.retry import Retry

from conversations import backlog, voice
from outbox.models import Outbox
from pippa.operations.doctor.findings import Finding, advice, ok, problem


def broker() -> Iterator[Finding]:
    if not settings.REDIS_URL:
        return
    try:
        with redis.Redis.from_url(
            settings.REDIS_URL, socket_timeout=3, socket_connect_timeout=3, retry=Retry(NoBackoff(), 0)
        ) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        yield problem(
            f"Redis does not answer: {error}",
            fix="Start Redis and check REDIS_URL. A single `pippa serve` needs neither.",
        )
    else:
        yield ok("Redis answers.")


def workers() -> Iterator[Finding]:
    state = backlog.backlog()
    unfinished = state.pending + state.answering
    if state.workers_alive:
        yield ok(f"Workers alive: {state.workers_alive}. Unfinished turns: {unfinished:,}.")
        return
    fix = "Start `pippa serve` without --no-worker" + (", or `pippa worker`." if settings.REDIS_URL else ".")
    if unfinished:
        yield problem(f"No worker is running, and turns are waiting for an answer: {unfinished:,}.", fix=fix)
    else:
        yield advice("No worker is running.", fix=fix)


def failures() -> Iterator[Finding]:
    recent = backlog.recent_failures()
    for code, count in sorted(recent.answers.items()):
        yield advice(f"Answers that failed with {code} in the last day: {count:,}.", fix=voice.failure(code))
    for job in recent.jobs:
        page = reverse("admin:conversations_job_change", args=[job.pk])
        yield advice(
            f"The background job “{job}” is failing.",
            fix=f"Read why at {page}, mend that, and restart Pippa to try it again at once.",
        )


def outboxes() -> Iterator[Finding]:
    for outbox in Outbox.objects.in_use().select_related("device__account"):
        if outbox.in_trouble:
            device = outbox.device
            yield advice(
                f"The outbox of {device.name!r} ({device.account}) last reported: {outbox.condition_label}.",
                fix="Open Pippa Go's settings on that device, or run `pippa outbox status` there.",
            )
