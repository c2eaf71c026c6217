"""For tests that call the engine's code directly. Nothing runs by itself: the test does each pass."""

import json
import uuid

import pytest
from django.core.cache import cache
from django.test import Client
from rest_framework.test import APIClient

from conversations import answering, log, reading
from conversations.archive.importer import import_archive
from conversations.archive.report import Report
from conversations.log import signals
from conversations.models import Reply, Turn
from conversations.providers import queries
from conversations.workers import jobs
from pippa.accounts import devices
from pippa.accounts.models import Account
from pippa.tasks import JOB_KINDS
from tests.support.environment import NO_CERTIFICATES, ON_POSTGRESQL
from tests.support.model_server import ModelServer
from tests.support.person import PASSWORD


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if ON_POSTGRESQL:
        request.getfixturevalue("postgresql")


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path_factory):
    settings.PIPPA_DATA_DIR = tmp_path_factory.mktemp("data")
    cache.clear()
    # They are kept by address, and a new scripted model may get the port of an old one.
    queries._known.clear()


@pytest.fixture
def no_certificates(monkeypatch):
    for name, value in NO_CERTIFICATES.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def scripted(settings, no_certificates):
    """A scripted model that this process's engine code talks to."""
    with ModelServer() as model:
        settings.PIPPA_MODEL = "openai:test"
        settings.PIPPA_SUMMARY_MODEL = "openai:summary"
        settings.PIPPA_MODEL_URL = f"{model.url}/v1"
        yield model


@pytest.fixture
def account(db):
    return Account.objects.create_user("member", password=PASSWORD)


@pytest.fixture
def other_account(db):
    return Account.objects.create_user("other", password=PASSWORD)


def client_for(account, surface="api"):
    return APIClient(headers={"Authorization": f"Bearer {devices.register(account, 'Tests', surface)[1]}"})


@pytest.fixture
def api(account):
    return client_for(account)


@pytest.fixture
def conversation(account):
    return log.create_conversation(account, uuid.uuid4(), origin_surface="api")[0]


def submit(conversation, text, **fields):
    account = conversation.account
    return log.submit_turn(account, conversation.public_id, uuid.uuid4(), text=text, surface="api", **fields)[
        0
    ]


def fresh(turn):
    return reading.turn(turn.account, turn.request_id, erased_too=True)


def ask(conversation, text, **fields):
    """Submit, answer, and return the finished turn."""
    turn = submit(conversation, text, **fields)
    run_jobs("read")
    answering.answer_pending(conversation.pk)
    conversation.refresh_from_db()
    return fresh(turn)


def run_jobs(kind):
    return jobs.work(kind, JOB_KINDS[kind])


def do_background_work():
    while sum(map(run_jobs, JOB_KINDS)):
        pass


def fill(conversation, exchanges):
    """Append `(question, answer)` pairs without a model. An answer of None makes a failed turn."""
    turns = Turn.objects.bulk_create(
        Turn(
            account=conversation.account,
            conversation=conversation,
            request_id=uuid.uuid4(),
            seq=seq,
            text=text,
            status="failed" if answer is None else "answered",
        )
        for seq, (text, answer) in enumerate(exchanges, start=conversation.turn_count + 1)
    )
    replies = Reply.objects.bulk_create(
        Reply(turn=turn, attempt=1, status=turn.status, text=answer or "")
        for turn, (_, answer) in zip(turns, exchanges, strict=True)
    )
    for turn, reply in zip(turns, replies, strict=True):
        turn.reply = reply
    Turn.objects.bulk_update(turns, ["reply"], batch_size=200)
    conversation.turn_count += len(turns)
    conversation.save(update_fields=["turn_count"])
    if turns:
        signals.send_turns_changed(turns)
    return turns


def upload(conversation, name, content):
    return log.store_attachment(conversation.account, uuid.uuid4(), [content], name=name)[0].public_id


def signed_in(account):
    client = Client()
    client.force_login(account, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def run_import(account, tmp_path):
    """`run_import(content)`: import these bytes, or this value as JSON, and return the report."""

    def run(content, name="export", *, to=account, progress=lambda fraction: None):
        path, report = tmp_path / name, Report()
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        import_archive(to, path, report, progress)
        return report

    return run
