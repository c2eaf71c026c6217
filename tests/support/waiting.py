"""Wait for a condition instead of for a length of time."""

import time


def until(condition, seconds=60, what=""):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what or condition}"
        time.sleep(0.03)
    return value
