"""Chromium, for tests that use the pages as a person does.

def test_something(open_page, person):
    page = open_page(person, "/settings/")
    assert_accessible(page)
"""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.environment import ROOT
from tests.support.processes import or_skip
from tests.support.services import Missing

AXE = ROOT / "node_modules/axe-core/axe.min.js"
TIMEOUT_MS = 60_000
# Chromium and HTMX log every request that is refused or cut off, and tests cause those on purpose.
FAILED_REQUESTS = ("Failed to load resource", "Response Status Error Code", "htmx:afterRequest", "htmx:send")
# It needs no permission, and hears a synthetic voice say the same words over and over.
FAKE_MICROPHONE = (
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    f"--use-file-for-fake-audio-capture={ROOT / 'tests/support/microphone.wav'}",
)

expect.set_options(timeout=TIMEOUT_MS)


class SharedBrowser(ExitStack):
    """One Chromium, launched when it is first asked for after each `close`."""

    _launched = None

    def get(self):
        if self._launched is None:
            options = or_skip(launch_options)
            self._launched = self.enter_context(
                self.enter_context(sync_playwright()).chromium.launch(**options)
            )
        return self._launched

    def close(self):
        self._launched = None
        super().close()


_shared = SharedBrowser()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """Close the browser before a module that has no use for it.

    Django refuses queries on a thread where Playwright's event loop runs.
    """
    try:
        return (yield)
    finally:
        if nextitem is None or (nextitem.path != item.path and "browser" not in nextitem.fixturenames):
            _shared.close()


@pytest.fixture(scope="module")
def browser():
    return _shared.get()


@pytest.fixture
def new_context(browser):
    """`new_context(**options)`: a fresh browser profile, with Playwright's context options.

    A script error, a breach of the content security policy or a missing static file, in any of its pages,
    fails the test. One that is meant can be taken out of `context.faults`.
    """
    contexts = []
    with ExitStack() as stack:

        def make(**options):
            context = stack.enter_context(browser.new_context(**options))
            context.set_default_timeout(TIMEOUT_MS)
            context.faults = watch_for_faults(context)
            contexts.append(context)
            return context

        yield make
        assert [fault for context in contexts for fault in context.faults] == []


@pytest.fixture
def open_page(new_context):
    """`open_page(person, path, **options)`: a signed-in page. `page.context.new_page()` is another tab."""

    def open_(person, path="/", **options):
        context = new_context(base_url=person.url, **options)
        # The account's ready session saves hashing a password. A second browser signs in for itself.
        if session := person.sessions.pop(person.username, None):
            context.add_cookies([{"name": "pippa_session", "value": session, "url": person.url}])
        else:
            sign_in(context, person)
        page = context.new_page()
        page.goto(path)
        return page

    return open_


def launch(playwright):
    return playwright.chromium.launch(**launch_options())


def launch_options(*, whole=False):
    """The headless shell opens a profile five times as fast, but only the `whole` browser installs apps."""
    names = [*([] if whole else ["chromium-headless-shell"]), "chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        raise Missing("Install Chromium (`chromium` on the PATH) to run this.")
    return {"executable_path": program, "args": ["--no-proxy-server", *FAKE_MICROPHONE]}


def watch_for_faults(context):
    faults = []

    def on_console(message):
        if message.type == "error" and not message.text.startswith(FAILED_REQUESTS):
            faults.append(message.text)

    def on_response(response):
        if response.status == 500 or (response.status == 404 and "/static/" in response.url):
            faults.append(f"{response.status} for {response.url}")

    context.on("console", on_console)
    context.on("response", on_response)
    context.on("weberror", lambda event: faults.append(event.error.stack or event.error.message))
    return faults


def sign_in(context, person):
    """Post the login form without drawing it."""
    url = f"{person.url}/accounts/login/"
    context.request.get(url)
    token = next(each["value"] for each in context.cookies() if each["name"].endswith("csrftoken"))
    form = {"username": person.username, "password": person.password, "csrfmiddlewaretoken": token}
    assert context.request.post(url, form=form, headers={"Origin": person.url}, max_redirects=0).status == 302


def assert_accessible(page):
    """axe-core finds nothing serious or critical on the page as it stands."""
    serious = axe_violations(page, impacts=("serious", "critical"))
    assert not serious, "\n\n".join(serious)


def axe_violations(page, context="html", impacts=("minor", "moderate", "serious", "critical")):
    """What axe-core finds in a `context`: a selector, or a dictionary with one to `include` or `exclude`."""
    if not AXE.exists():
        pytest.skip("Run `npm ci`, which installs axe-core, to run this test.")
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE.read_text()} }}")
    # Half-way through a transition, a colour's contrast is whatever the moment gives.
    page.evaluate(
        "document.getAnimations().forEach((each) => isFinite(each.effect.getComputedTiming().endTime)"
        " && each.finish())"
    )
    violations = page.evaluate(
        "(context) => axe.run(context, {resultTypes: ['violations'], preload: false})"
        ".then((results) => results.violations)",
        context,
    )
    return [
        f"{violation['id']}: {node['html']}\n{node['failureSummary']}"
        for violation in violations
        if violation["impact"] in impacts
        for node in violation["nodes"]
    ]
