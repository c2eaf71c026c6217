"""A household with two scripted servers: `hosted`, the default connection, and `home`, a private one."""

import json
import uuid

import pytest
from django.utils import timezone

from conversations import log
from conversations.models import Job
from conversations.workers import jobs
from pippa.accounts.models import Account
from pippa.preferences import connections
from tests.support.in_process import client_for, run_jobs
from tests.support.model_server import ModelServer

HOME = "home/openai:test"


@pytest.fixture
def owner(db):
    return Account.objects.create_superuser("owner")


@pytest.fixture
def owner_api(owner):
    return client_for(owner)


@pytest.fixture
def hosted(scripted, settings):
    """It answers by default, and is named for summaries and embeddings too."""
    settings.PIPPA_EMBEDDINGS = "openai:vectors"
    return scripted


@pytest.fixture
def second_server(no_certificates):
    with ModelServer() as server:
        yield server


@pytest.fixture
def home(db, hosted, second_server):
    connections.add("home", "openai", f"{second_server.url}/v1", "home-key", private=True)
    return second_server


def start(account, model="", **fields):
    return log.create_conversation(account, uuid.uuid4(), origin_surface="api", model=model, **fields)[0]


def finish_jobs():
    """Run every job once, without its delay or its pause after a failure."""
    Job.objects.update(due_at=timezone.now())
    while kinds := sorted(set(jobs.due().values_list("kind", flat=True))):
        for kind in kinds:
            run_jobs(kind)


def received(server):
    """Everything that a server was sent, as one string."""
    bodies = [call.body for call in (*server.calls, *server.summary_calls, *server.fact_calls)]
    return json.dumps([bodies, server.embedded, [each.name for each in server.sounds]], ensure_ascii=False)
