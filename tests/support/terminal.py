"""The real `pippa` command, as a client on a machine of its own."""

import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import termios
from contextlib import contextmanager, suppress

from tests.support import forking
from tests.support.engine import PIPPA
from tests.support.environment import BLANK, NO_CERTIFICATES


class Terminal:
    def __init__(self, home, person=None):
        self.home, self.folder = home, home / "outbox"
        self.env = (
            os.environ | BLANK | NO_CERTIFICATES | {"PIPPA_OUTBOX_DIR": str(self.folder), "TERM": "xterm"}
        )
        if person:
            self.env |= {"PIPPA_URL": person.url, "PIPPA_TOKEN": person.token}

    def run(self, *arguments, exits=0, stdin=b"", **env):
        command = [PIPPA, *map(str, arguments)]
        done = forking.run(command, env=self.env | env, cwd=self.home, input=stdin)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == exits, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def status(self):
        return json.loads(self.run("outbox", "status", "--json").stdout)

    @contextmanager
    def on_screen(self, *arguments):
        """The process, and a function that gives all that it has drawn so far. `type` is its keyboard."""
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        # Tests that were started in the background ignore Ctrl-C, and would pass that on.
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen([PIPPA, *arguments], env=self.env, cwd=self.home, **streams)
        signal.signal(signal.SIGINT, inherited)
        os.close(theirs)
        drawn = bytearray()

        def screen():
            with suppress(OSError):
                while select.select([ours], [], [], 0)[0] and (more := os.read(ours, 65536)):
                    drawn.extend(more)
            return drawn.decode(errors="replace")

        self.type = lambda keys: os.write(ours, keys.encode())
        try:
            yield process, screen
        finally:
            process.kill()
            process.wait()
            os.close(ours)
