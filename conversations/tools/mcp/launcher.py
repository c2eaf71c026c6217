"""Run a server's program, and end it and its children when the engine ends, even by SIGKILL.

Run as `launcher.py ENGINE_PID MOST_BYTES COMMAND…`, as the leader of a new process group. It passes the
program's messages on, so that a flood of output costs this process and not the engine.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

POLL_SECONDS = 0.2
GRACE_SECONDS = 1


def relay(output: IO[bytes], most_bytes: int) -> None:
    with suppress(BrokenPipeError):
        while line := output.readline(most_bytes):
            if len(line) == most_bytes:
                print("It sent a message that is too large.", file=sys.stderr)
                return
            if line.lstrip().startswith(b"{"):
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()


def main(engine: int, most_bytes: int, command: list[str]) -> None:
    # SIGTERM goes to the whole group, and this process must stay to send SIGKILL.
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        program = subprocess.Popen(command, stdout=subprocess.PIPE)
    except OSError as error:
        sys.exit(f"{os.path.basename(command[0])}: {error.strerror}")  # noqa: PTH119
    relaying = threading.Thread(target=relay, args=[program.stdout, most_bytes], daemon=True)
    relaying.start()
    while relaying.is_alive() and program.poll() is None and os.getppid() == engine:
        relaying.join(POLL_SECONDS)
    relaying.join(GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        program.wait(GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
