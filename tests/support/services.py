"""Real PostgreSQL and Redis servers on loopback, each with a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

from tests.support.waiting import until


class Missing(Exception):
    """Says what to install."""


def free_port():
    """For a minute after a connection has ended, the system offers its port to no other test."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Service:
    process = None
    stop_signal = signal.SIGKILL

    def __init__(self, port=None):
        self.port = port or free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="pippa-service-"))

    def stop(self, how=None):
        if self.process:
            self.process.send_signal(how or self.stop_signal)
            self.process.wait(30)
            self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)


class Redis(Service):
    def __init__(self, port=None):
        if not shutil.which("redis-server"):
            raise Missing("Install Redis (redis-server) to run this test.")
        super().__init__(port)
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        until(lambda: listening(self.port), what="Redis")


class PostgreSQL(Service):
    stop_signal = signal.SIGINT

    def __init__(self, port=None, options=()):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = debian[-1] if debian else shutil.which("initdb")
        if not initdb:
            raise Missing("Install PostgreSQL (initdb and postgres) to run this test.")
        super().__init__(port)
        self._options = options
        self._programs = Path(initdb).resolve().parent
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        options = ["-U", "pippa", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        assert self._run("initdb", *options).wait() == 0

    def _run(self, program, *options):
        command = [self._programs / program, "-D", self.folder, *options]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(command, user=self._user, cwd=self.folder, **quiet)

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port)]
        self.process = self._run("postgres", *address, "-k", "", *self._options)
        until(
            lambda: subprocess.run([self._programs / "pg_isready", "-q", *address]).returncode == 0,
            what="PostgreSQL",
        )

    def url(self, name="postgres"):
        return f"postgres://pippa@127.0.0.1:{self.port}/{name}"

    def sql(self, statement, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, template_url=None):
        name = f"pippa_{uuid.uuid4().hex}"
        template = template_url.rpartition("/")[2] if template_url else "template0"
        self.sql(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)
