"""A Python that has imported Pippa's libraries, and forks a process for each request from `forking.py`.

It imports nothing of Pippa's and reads no settings, so each process does all of Pippa's own start-up.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import socket
import sys

from tests.support import shortcuts

LIBRARIES = """
    Stemmer anthropic anyio._backends._asyncio asgiref.sync celery.app.amqp celery.app.base
    celery.app.builtins celery.app.control celery.app.log celery.apps.worker celery.backends.base
    celery.concurrency.thread celery.events celery.fixups.django celery.loaders.app celery.worker.autoscale
    celery.worker.components celery.worker.consumer celery.worker.strategy django.contrib.admin
    django.contrib.admindocs.views django.contrib.auth.hashers django.contrib.auth.password_validation
    django.contrib.messages.storage.fallback django.contrib.postgres.fields
    django.contrib.staticfiles.finders django.core.handlers.asgi django.core.management.commands.migrate
    django.core.serializers.python django.db.backends.postgresql.base django.db.backends.sqlite3.base
    django.db.migrations.executor django.forms django.template.defaulttags django.test django.views.generic
    django_stubs_ext dotenv environ filelock httpx inflection kombu.transport.redis
    markdown_it mdit_py_plugins.footnote mdit_py_plugins.gfm_autolink nh3 numpy openai platformdirs psycopg
    psycopg_pool pydantic pygments.formatters.html pygments.lexers redis requests rich.console rich.live
    rich.markdown segno typer uritemplate uvicorn uvicorn.protocols.http.auto uvloop whitenoise.middleware
    xml.etree.ElementTree yaml
""".split()  # noqa: SIM905
LARGEST_REQUEST = 200_000


def wait_to_be_forked(tests):
    """Return a command, in a new process that has the streams, folder and environment that were asked for."""
    while True:
        message, streams, _, _ = socket.recv_fds(tests, LARGEST_REQUEST, 3)
        if not message:
            os._exit(0)
        if between := os.fork():
            _, status = os.waitpid(between, 0)
            assert status == 0
            tests.send(b"adopted")
            for stream in streams:
                os.close(stream)
        elif pid := os.fork():
            tests.send(b"%d" % pid)
            os._exit(0)
        else:
            tests.close()
            return take_on(streams, **json.loads(message))


def take_on(streams, command, cwd, env):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    return command


def run(command):
    if command[:2] == [sys.executable, "-c"]:
        sys.argv = ["-c", *command[3:]]
        sys.path.insert(0, "")
        exec(command[2], {"__name__": "__main__"})
    else:
        sys.argv = command[command[0] == sys.executable :]
        sys.path.insert(0, os.path.dirname(sys.argv[0]))  # noqa: PTH120
        runpy.run_path(sys.argv[0], run_name="__main__")


def spare_the_exit():
    """Keep Python from taking the libraries apart as each process ends, which is a third of a short command.

    It still does so with Django and Pippa, whose files and connections are then closed as they always are.
    """
    taken_apart = {"__main__", "asgiref", "django", "tests", *sys.stdlib_module_names}
    kept = {name: module for name, module in sys.modules.items() if name.split(".")[0] not in taken_apart}
    # A cycle that is frozen is never freed.
    kept[""] = kept
    atexit.register(lambda: [sys.modules.pop(name, None) for name in kept])


if __name__ == "__main__":
    del sys.path[0]
    gc.disable()
    for name in LIBRARIES:
        importlib.import_module(name)
    shortcuts.take()
    spare_the_exit()
    gc.freeze()
    gc.enable()
    run(wait_to_be_forked(socket.socket(fileno=int(sys.argv[1]))))
