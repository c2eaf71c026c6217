"""What holds for every test. The fixtures that packages share are in tests/support."""

import gc
import os
import resource

import hypothesis
import pytest

from tests.support import shortcuts

pytest_plugins = [
    "tests.support.selection",
    "tests.support.forking",
    "tests.support.in_process",
    "tests.support.tools",
    "tests.support.processes",
    "tests.support.browser",
]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
shortcuts.take()


def pytest_configure():
    """Allow hundreds of connections at once. macOS starts a process with room for 256 open files."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(most, 4096)), most))


def pytest_collection_finish():
    """Keep the garbage collector from walking all the imported modules and collected tests again."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))


def _fail_a_skip_in_ci(report):
    """.ci/run installs everything, so a skip there is a test that has quietly stopped guarding."""
    if os.environ.get("CI") and report.skipped:
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report
