"""Wake stream readers after a commit: directly in this process, and through Redis in the others."""

import logging
import queue
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from django.conf import settings

logger = logging.getLogger(__name__)

CHANNEL = "pippa-wakeups"
RECONNECT_SECONDS = 1
WARNING_SECONDS = 600
"""The shortest interval between warnings about Redis."""

_this_process = uuid.uuid4().hex
_listeners: list[Callable[[str], object]] = []


def account_topic(account_id: int) -> str:
    return f"account-{account_id}"


def turn_topic(turn_id: int) -> str:
    return f"turn-{turn_id}"


def wake(topic: str) -> None:
    _wake_local(topic)
    if settings.REDIS_URL:
        with suppress(queue.Full):
            _outgoing().put_nowait(topic)


def listen(listener: Callable[[str], object]) -> None:
    """Call `listener` with each topic from now on, on the thread that committed. It must not block."""
    if settings.REDIS_URL:
        _subscribe()
    _listeners.append(listener)


def _wake_local(topic: str) -> None:
    for listener in _listeners:
        listener(topic)


class _RedisErrorLog:
    """A rate-limited log of Redis errors. They are safe to suppress, because readers also poll."""

    def __init__(self) -> None:
        self._quiet_until = 0.0

    @contextmanager
    def logged(self) -> Iterator[None]:
        import redis

        try:
            yield
        except redis.RedisError as error:
            if time.monotonic() >= self._quiet_until:
                self._quiet_until = time.monotonic() + WARNING_SECONDS
                logger.warning(
                    "Wake-ups cannot reach Redis, so streams may lag. Run `pippa doctor`. %s", error
                )


_redis_errors = _RedisErrorLog()


@cache
def _outgoing() -> queue.Queue[str]:
    """Return the queue of topics to publish. A thread sends them, so a slow Redis never blocks a writer."""
    import redis

    topics: queue.Queue[str] = queue.Queue(maxsize=1000)
    client = redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1)

    def publish() -> None:
        while True:
            with _redis_errors.logged():
                client.publish(CHANNEL, f"{_this_process} {topics.get()}")

    threading.Thread(target=publish, name="wakeups-out", daemon=True).start()
    return topics


@cache
def _subscribe() -> None:
    import redis

    client = redis.Redis.from_url(settings.REDIS_URL, socket_keepalive=True, decode_responses=True)

    def receive() -> None:
        while True:
            with _redis_errors.logged(), client.pubsub(ignore_subscribe_messages=True) as channel:
                channel.subscribe(CHANNEL)
                for message in channel.listen():  # type: ignore[no-untyped-call]
                    sender, _, topic = message["data"].partition(" ")
                    if sender != _this_process:
                        _wake_local(topic)
            time.sleep(RECONNECT_SECONDS)

    threading.Thread(target=receive, name="wakeups-in", daemon=True).start()
