"""Decide from a test's fixtures which runs include it, so that a new test needs no list and seldom a mark."""

import pytest
from hypothesis import is_hypothesis_test

from tests.support.environment import ON_POSTGRESQL

ENGINES = {"module_engine", "new_engine", "empty_engine", "sqlite_template"}
SERVERS = {"browser", "postgresql", "redis"}
DATABASES = {"db", "transactional_db"}


def seeds(count):
    """Seeds for a long random test. The pass on PostgreSQL repeats only the first."""
    return [0, *(pytest.param(seed, marks=pytest.mark.any_database) for seed in range(1, count))]


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Mark the tests before `-m` selects among them, and order them after pytest-django has."""
    for item in items:
        fixtures = set(item.fixturenames)
        if fixtures & (ENGINES | SERVERS) or is_hypothesis_test(item.obj):
            item.add_marker("slow")
        if "browser" in fixtures or not _uses_a_database(item):
            item.add_marker("any_database")
    yield
    if not ON_POSTGRESQL:
        left_out = [item for item in items if item.get_closest_marker("postgresql_only")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]
    _put_slow_files_first(items)
    _group_by_file(items)


def _uses_a_database(item):
    return item.get_closest_marker("django_db") or set(item.fixturenames) & (ENGINES | DATABASES)


def _group_by_file(items):
    """One worker runs a whole file. Files that name the same `xdist_group` share a worker and its set-up."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))


def _put_slow_files_first(items):
    """Leave the short files to fill the end of a parallel run. Browser files stay together, to share one."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    in_browser = {item.path for item in items if "browser" in item.fixturenames}
    grouped = {item.path for item in items if item.get_closest_marker("xdist_group")}
    items.sort(
        key=lambda item: (item.path not in slow, item.path not in grouped, item.path in in_browser, item.path)
    )
