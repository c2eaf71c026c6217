"""The real tools against the smallest window that gets any."""

import pytest

from conversations.tools import offer
from tests.support.in_process import ask


@pytest.mark.any_database
def test_all_her_own_tools_and_the_webs_fit_the_smallest_window(conversation, scripted, settings):
    settings.PIPPA_CONTEXT_TOKENS, settings.PIPPA_SEARCH = offer.SMALLEST_WINDOW, "duckduckgo"
    context = ask(conversation, "Hello").reply.context
    assert {"search_memory", "set_reminder", "web_search", "read_page"} <= set(scripted.calls[0].tools)
    assert "tools" not in context["yielded"], context["tools"]
