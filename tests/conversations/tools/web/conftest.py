import json

import pytest

from conversations.answering import long_documents
from conversations.attachments.readers import Unreadable
from conversations.attachments.readers.__main__ import read_page
from conversations.tools.web import pages
from tests.support.web_site import web_site


@pytest.fixture(autouse=True)
def _no_worker(monkeypatch):
    """Nothing summarises a long page here, so do not wait for that."""
    monkeypatch.setattr(long_documents, "IDLE_SECONDS", -1)


@pytest.fixture
def site(settings):
    """A site that may be reached. The web is on, and its SearXNG is at /search there."""
    with web_site() as site:
        settings.PIPPA_PRIVATE_HOSTS = [site.endpoint]
        settings.PIPPA_SEARCH = f"searxng:{site.url}"
        yield site


@pytest.fixture
def reader_in_process(monkeypatch):
    """Spare the start of a process for each page."""

    def extract(content, content_type, stopped):
        try:
            found = read_page(content_type, content)
        except Unreadable as unreadable:
            found = {"problem": unreadable.problem, "notes": unreadable.notes}
        return json.loads(json.dumps(found))

    monkeypatch.setattr(pages, "_extract", extract)
