"""Run `readers` in a process of its own."""

import json
import signal
import subprocess
import sys
from pathlib import Path

from conversations.attachments import readers
from conversations.attachments.readers import Found, Problem
from conversations.workers.jobs import RetryLater
from conversations.workers.lifecycle import Stopping


def run(*arguments: str | Path) -> Found:
    """Return what it prints. Raise `RetryLater` if it fails for a reason other than the file."""
    # -P keeps the working directory, which could hold anything, off the import path.
    done = subprocess.run([sys.executable, "-P", "-m", readers.__name__, *arguments], capture_output=True)
    if done.returncode > 0:
        raise RetryLater(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    if done.returncode in (-signal.SIGINT, -signal.SIGTERM):
        raise Stopping
    if done.returncode:
        return {"reading": "unreadable", "problem": Problem.TOO_HEAVY}
    found: Found = json.loads(done.stdout)
    return found
