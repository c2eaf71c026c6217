"""Start `pippa` and Python without the seconds that importing the libraries takes, by forking.

A forked process is a real child of the test's, with its own memory, signals and exit status. It is started in
the usual way where forking would show: on other systems than Linux, with other settings for the interpreter,
in the benchmarks, and with TEST_FORKING=off, for a whole run or among one engine's settings.
"""

import ctypes
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from tests.support.environment import ROOT

PIPPA = str(Path(sys.executable).with_name("pippa"))
READ_AT_START = ("PYTHON", "LANG", "LC_", "LD_", "TZ")
PR_SET_CHILD_SUBREAPER = 36


def _interpreter_settings(env):
    # The checkout is on the path already.
    return {
        name: value for name, value in env.items() if name.startswith(READ_AT_START) and value != str(ROOT)
    }


class ForkServer:
    """The test's side of `fork_server.py`, which is started when it is first needed."""

    def __init__(self):
        self._env = dict(os.environ)
        self._lock = threading.Lock()
        self._process = None

    def can_fork(self, command, env):
        return (
            env.get("TEST_FORKING") != "off"
            and command[0] in (PIPPA, sys.executable)
            and (command[0] == PIPPA or command[1] == "-c" or command[1].endswith(".py"))
            and _interpreter_settings(env) == _interpreter_settings(self._env)
        )

    def fork(self, streams, **request):
        """The new process's id."""
        with self._lock, _adopting_orphans():
            if self._process is None:
                self._start()
            socket.send_fds(self._socket, [json.dumps(request).encode()], streams)
            pid, adopted = self._socket.recv(32), self._socket.recv(32)
        assert adopted, "The fork server has ended. Run with TEST_FORKING=off, or -s to see why."
        return int(pid)

    def _start(self):
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            command = [sys.executable, "-m", "tests.support.fork_server", str(theirs.fileno())]
            # Python sets its streams up for the kind of file that they begin as.
            pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
            self._process = subprocess.Popen(
                command, env=self._env, cwd=ROOT, pass_fds=[theirs.fileno()], **pipes
            )

    def close(self):
        if self._process:
            self._socket.close()
            self._process.kill()
            self._process.communicate()


@contextmanager
def _adopting_orphans():
    """The server forks twice, and the process between ends. Linux then makes this one the parent."""
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    try:
        yield
    finally:
        prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))


class Process(subprocess.Popen):
    """A `Popen` that is forked if it can be. Of its options, it takes `cwd`, `env` and those for streams."""

    server = None

    def _execute_child(self, *arguments):
        command, cwd, env, pipes = [*map(str, arguments[0])], arguments[5], arguments[6], arguments[10:16]
        env = dict(os.environ if env is None else env)
        if not (self.server and self.server.can_fork(command, env)):
            super()._execute_child(*arguments)
            return
        given = (pipes[0], pipes[3], pipes[5])
        streams = [number if stream == -1 else stream for number, stream in enumerate(given)]
        self.pid = self.server.fork(streams, command=command, cwd=str(cwd or Path.cwd()), env=env)
        self._child_created = True
        self._close_pipe_fds(*pipes)


def run(command, input=None, **options):
    """Like `subprocess.run` with `capture_output`."""
    with Process(
        command, **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE), **options
    ) as process:
        try:
            stdout, stderr = process.communicate(input)
        finally:
            process.kill()
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def pytest_configure(config):
    if sys.platform == "linux" and os.environ.get("TEST_FORKING") != "off":
        Process.server = ForkServer()
        config.add_cleanup(Process.server.close)
