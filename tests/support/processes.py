"""Fixtures for tests that drive real processes. With TEST_DATABASE=postgresql, engines run on PostgreSQL."""

from contextlib import ExitStack, closing

import pytest
from django.conf import settings as django_settings

from tests.support.engine import Engine
from tests.support.environment import ON_POSTGRESQL
from tests.support.model_server import ModelServer
from tests.support.services import Missing, PostgreSQL, Redis


def running(service, *arguments):
    try:
        return service(*arguments)
    except Missing as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def postgresql():
    with running(PostgreSQL, django_settings.POSTGRESQL_PORT) as server:
        # Autovacuum sees no row of a test's transaction. Plans made for "no rows" then take minutes.
        server.sql("ALTER SYSTEM SET autovacuum = off")
        server.sql("SELECT pg_reload_conf()")
        yield server


@pytest.fixture
def redis():
    with running(Redis) as server:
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
    folder = request.getfixturevalue("tmp_path_factory").mktemp("engine")
    engine = stack.enter_context(closing(Engine(folder, stack.enter_context(ModelServer()), **settings)))
    engine.copy_from(template)
    return engine


@pytest.fixture
def new_engine(request):
    """`new_engine(**settings)`: this test's own engine and scripted `.model`, not yet started."""
    with ExitStack() as stack:
        yield lambda **settings: _new_engine(request, stack, **settings)


@pytest.fixture(scope="module")
def module_engine(request):
    """Started once for a module, with the module's `ENGINE_SETTINGS` if it has any."""
    with ExitStack() as stack:
        yield _new_engine(request, stack, **getattr(request.module, "ENGINE_SETTINGS", {})).start()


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
