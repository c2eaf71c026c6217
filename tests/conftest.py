import os

import hypothesis
import pytest

pytest_plugins = ["tests.support.in_process", "tests.support.processes", "tests.support.browser"]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there is a test that has quietly stopped guarding."""
    report = yield
    if os.environ.get("CI") and report.skipped:
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report
