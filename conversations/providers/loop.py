"""The one event loop on which all of a process's providers run."""

import asyncio
import os
import sys
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    # asyncio's own loop gives up the GIL three times for each chunk, and in a busy engine waits for it again.
    from uvloop import new_event_loop

T = TypeVar("T")

_starting = threading.Lock()


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    loop = new_event_loop()
    threading.Thread(target=loop.run_forever, name="providers", daemon=True).start()
    return loop


os.register_at_fork(after_in_child=_shared_loop.cache_clear)


def start(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Run `work` on the shared loop. Cancelling the future cancels the work."""
    with _starting:
        loop = _shared_loop()
    return asyncio.run_coroutine_threadsafe(work, loop)
