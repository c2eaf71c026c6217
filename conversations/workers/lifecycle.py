"""Signal shutdown to long-running work, and run periodic work until then."""

import logging
import threading
from collections.abc import Callable

from pippa.base.database import release_connection
from pippa.errors import DATABASE_TROUBLE

stopping = threading.Event()


class Stopping(Exception):
    """Raised by work that notices a shutdown, so that its turn or job is requeued at once."""


logger = logging.getLogger(__name__)


def every(seconds: float, one_pass: Callable[[], object]) -> None:
    """Call `one_pass` on a background thread, now and then at this interval, until shutdown."""

    def loop() -> None:
        while not stopping.is_set():
            try:
                one_pass()
            except DATABASE_TROUBLE as error:
                logger.warning("The database is busy or out of reach: %s", error)
            except Exception:
                logger.exception("A periodic pass failed")
            release_connection()
            stopping.wait(seconds)

    threading.Thread(target=loop, name="periodic", daemon=True).start()


def raise_if_stopping() -> None:
    if stopping.is_set():
        raise Stopping
