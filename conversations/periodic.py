"""The loop around each of the engine's single passes."""

import logging
import threading
from collections.abc import Callable

from conversations.stopping import stopping
from pippa.database import release_connection
from pippa.errors import DATABASE_TROUBLE

logger = logging.getLogger(__name__)


def every(seconds: float, one_pass: Callable[[], object]) -> None:
    """On a thread of its own, beginning now."""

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
