from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from tests.support.engine import Engine
from tests.support.installation import conversations_of, files_of, rows_of, use_every_feature
from tests.support.model_server import ModelServer


@pytest.fixture(scope="session")
def used_engine(tmp_path_factory, sqlite_template):
    """A SQLite installation, now stopped, and a backup that was made of it while it ran. Only to be read."""
    with ModelServer() as model, closing(Engine(tmp_path_factory.mktemp("home"), model)) as engine:
        engine.copy_from(sqlite_template)
        owner = engine.start(PIPPA_CONTEXT_TOKENS=2048).owner
        deleted = use_every_feature(engine, owner)
        owner.call("GET", "/api/push-key")
        seen, device = conversations_of(owner), owner.call("GET", "/api/devices/self")
        engine.pippa("backup", "backup.zip")
        engine.stop()
    return SimpleNamespace(
        engine=engine,
        backup=engine.folder / "backup.zip",
        seen=seen,
        device=device,
        deleted=deleted,
        cookies=owner.http.cookies,
        rows=rows_of(engine),
        files=files_of(engine),
    )


@pytest.fixture
def empty_engine(tmp_path_factory):
    """`empty_engine(**settings)`: a machine on which Pippa has never run."""
    with ExitStack() as stack:

        def make(**settings):
            model = stack.enter_context(ModelServer())
            return stack.enter_context(closing(Engine(tmp_path_factory.mktemp("bare"), model, **settings)))

        yield make
