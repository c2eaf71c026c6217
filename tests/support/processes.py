"""Fixtures for tests that drive real processes. With TEST_DATABASE=postgresql, engines run on PostgreSQL."""

from contextlib import ExitStack, closing

import pytest
from django.conf import settings as django_settings

from tests.support.engine import Engine
from tests.support.environment import NO_CERTIFICATES, ON_POSTGRESQL
from tests.support.model_server import ModelServer
from tests.support.services import Missing, PostgreSQL, Redis


def or_skip(service, *arguments, **options):
    """Call `service`, or skip the test with its hint on what to install."""
    try:
        return service(*arguments, **options)
    except Missing as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def postgresql():
    # Autovacuum sees no row of a test's transaction. Plans made for "no rows" then take minutes.
    with or_skip(PostgreSQL, django_settings.POSTGRESQL_PORT, ["--autovacuum=off"]) as server:
        yield server


@pytest.fixture
def redis():
    with or_skip(Redis) as server:
        yield server


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    return Engine(tmp_path_factory.mktemp("template")).populate()


@pytest.fixture(scope="session")
def postgresql_template(tmp_path_factory, postgresql):
    return Engine(tmp_path_factory.mktemp("template"), DATABASE_URL=postgresql.new_database()).populate()


def _new_engine(request, stack, on_postgresql=ON_POSTGRESQL, **settings):
    template = request.getfixturevalue("postgresql_template" if on_postgresql else "sqlite_template")
    if on_postgresql:
        settings["DATABASE_URL"] = request.getfixturevalue("postgresql").new_database(
            template.env["DATABASE_URL"]
        )
    settings = NO_CERTIFICATES | settings
    folder = request.getfixturevalue("tmp_path_factory").mktemp("engine")
    engine = stack.enter_context(closing(Engine(folder, stack.enter_context(ModelServer()), **settings)))
    engine.copy_from(template)
    return engine


@pytest.fixture
def new_engine(request):
    """`new_engine(**settings)`: this test's own engine and scripted `.model`, not yet started."""
    with ExitStack() as stack:
        yield lambda **settings: _new_engine(request, stack, **settings)


@pytest.fixture(scope="session")
def shared_engine(request):
    """`shared_engine()`: the engine that the last module used if it is fit for another, or else a new one."""
    current = None

    def get():
        nonlocal current
        if current is None or not current.is_reusable():
            stack.close()
            current = _new_engine(request, stack, PIPPA_SPEECH_MODEL="openai:whisper").start()
        return current

    with ExitStack() as stack:
        yield get


@pytest.fixture(scope="module")
def module_engine(request, shared_engine):
    """A running engine that other modules share. One with `ENGINE_SETTINGS`, even empty, gets its own."""
    if not hasattr(request.module, "ENGINE_SETTINGS"):
        yield shared_engine()
        return
    with ExitStack() as stack:
        yield _new_engine(request, stack, **request.module.ENGINE_SETTINGS).start()


@pytest.fixture
def engine(module_engine):
    """The module's engine, with its scripted `.model` reset."""
    if module_engine.process.poll() is not None:
        module_engine.start()
    module_engine.model.reset()
    return module_engine


@pytest.fixture
def person(engine):
    """An account that no other test has used."""
    return engine.person()
