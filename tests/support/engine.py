"""A real `pippa serve`, in its own process and with its own data, driven from outside."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx
import psycopg

from tests.support import forking
from tests.support.environment import BLANK, ROOT
from tests.support.person import PASSWORD, Person, new_id
from tests.support.services import free_port, listening
from tests.support.waiting import until

PIPPA = forking.PIPPA
OWNER = "owner"
MEMBERS = 200
MEMBERS_PER_MODULE = 80

POPULATE = f"""
import json
from django.contrib.auth.hashers import make_password
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from pippa.accounts import devices
from pippa.accounts.models import Account

call_command("migrate", verbosity=0, skip_checks=True)
password, tokens, sessions = make_password({PASSWORD!r}), {{}}, {{}}
with transaction.atomic():
    for name in [{OWNER!r}, *(f"member{{number}}" for number in range({MEMBERS}))]:
        owns = name == {OWNER!r}
        account = Account.objects.create(username=name, password=password, is_staff=owns, is_superuser=owns)
        tokens[name] = devices.register(account, "Tests", "api")[1]
        browser = Client()
        browser.force_login(account, "django.contrib.auth.backends.ModelBackend")
        sessions[name] = browser.cookies["pippa_session"].value
print(json.dumps([tokens, sessions]))
"""

UNFINISHED_WORK = """
SELECT 1 FROM conversations_turn WHERE status IN ('pending', 'answering')
UNION SELECT 1 FROM conversations_job WHERE failures > 0
"""


class Engine:
    """Not started until `start`. It keeps its port across restarts. `settings` are environment variables."""

    def __init__(self, folder, model=None, **settings):
        self.folder = Path(folder)
        self.data_dir = self.folder / "data"
        self.model = model
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process: Any = None
        self.tokens, self.sessions = {}, {}
        self.env = {
            **os.environ,
            **BLANK,
            "DJANGO_SETTINGS_MODULE": "pippa.settings",
            "PIPPA_DATA_DIR": str(self.data_dir),
            "PIPPA_OUTBOX_DIR": str(self.folder / "outbox"),
        }
        if model:
            self.env |= {
                "PIPPA_MODEL": "openai:test",
                "PIPPA_SUMMARY_MODEL": "openai:summary",
                "PIPPA_MODEL_URL": f"{model.url}/v1",
            }
        self.env |= {name: str(value) for name, value in settings.items()}
        self._spawned = []
        self._members_used = 0

    def populate(self):
        """Migrate, and make an owner and many members, each with a token and a signed-in session."""
        self.tokens, self.sessions = json.loads(self.shell(POPULATE))
        return self

    def copy_from(self, template):
        shutil.copytree(template.data_dir, self.data_dir)
        self.tokens, self.sessions = template.tokens, dict(template.sessions)

    def spawn(self, *arguments, **settings):
        """Another `pippa` process on the same data, which ends with this engine at the latest."""
        env = self.env | {name: str(value) for name, value in settings.items()}
        with (self.folder / "output.log").open("a") as log:
            process = forking.Process([PIPPA, *arguments], env=env, cwd=self.folder, stdout=log, stderr=log)
        self._spawned.append(process)
        return process

    def is_answering(self, worker):
        """Whether this spawned `pippa worker` has started."""
        return f":{worker.pid} is answering" in self.output

    def start(self, *options, **settings):
        self.env |= {name: str(value) for name, value in settings.items()}
        self.process = self.spawn("serve", "--port", str(self.port), *options)
        until(lambda: self.process.poll() is not None or listening(self.port), 90, "the engine to start")
        assert self.process.poll() is None, self.output
        httpx.get(f"{self.url}/healthz", timeout=60, trust_env=False, verify=False).raise_for_status()
        return self

    def is_reusable(self):
        """Whether it runs, has accounts to spare, and has no turn or failed job left to call the model."""
        if self.process.poll() is not None or MEMBERS - self._members_used < MEMBERS_PER_MODULE:
            return False
        url = self.env["DATABASE_URL"]
        with closing(
            psycopg.connect(url) if url else sqlite3.connect(self.data_dir / "pippa.sqlite3")
        ) as database:
            return not database.execute(UNFINISHED_WORK).fetchall()

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        for process in self._spawned:
            process.kill()
            process.wait()

    @property
    def output(self):
        return (self.folder / "output.log").read_text()

    def pippa(self, *arguments, check=True, **options):
        """Run a `pippa` command to its end."""
        return self._run([PIPPA, *map(str, arguments)], check, **options)

    def manage(self, *arguments, check=True):
        return self._run([sys.executable, str(ROOT / "manage.py"), *arguments], check)

    def shell(self, code):
        """What this Python code prints when it is run with Django set up."""
        return self._run([sys.executable, "-c", f"import django; django.setup()\n{code}"], True).stdout

    def _run(self, command, check, env=None, **options):
        env = self.env | (env or {})
        done = forking.run(command, env=env, cwd=self.folder, text=True, **options)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def person(self, username=None):
        """The named account, or a member whom nobody has been yet."""
        if username is None:
            username = f"member{self._members_used}"
            self._members_used += 1
        return Person(self.url, username, self.tokens[username], self.sessions)

    @property
    def owner(self):
        return self.person(OWNER)

    def import_conversation(self, person, exchanges, title="An old conversation"):
        """Bring in `(question, answer)` pairs with `pippa import`, and return the conversation's id."""
        conversation_id, moment = new_id(), "2024-05-08T13:56:00+00:00"
        opening = {"id": conversation_id, "title": title, "origin_surface": "import", "created_at": moment}
        turn = {"type": "turn", "conversation_id": conversation_id, "created_at": moment}
        records = [
            {"type": "pippa", "version": 1},
            {"type": "conversation", **opening},
            *({**turn, "request_id": new_id(), "text": text, "answer": answer} for text, answer in exchanges),
        ]
        path = self.folder / f"{conversation_id}.jsonl"
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        self.pippa("import", person.username, path)
        return conversation_id
