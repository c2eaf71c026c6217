"""How long-running work learns that its process is shutting down."""

import threading

stopping = threading.Event()


class Stopping(Exception):
    """Raised by work that has noticed, so that its turn or job is handed back at once."""
