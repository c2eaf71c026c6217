"""The effective model configuration names each value's source, and reads the database once at most."""

import pytest

from conversations import providers
from conversations.llm import selection
from conversations.llm.config import Setting, Source, effective_config

pytestmark = pytest.mark.django_db


def test_the_environment_overrides_the_settings_page_which_overrides_the_default(settings):
    settings.PIPPA_MODEL = settings.PIPPA_MODEL_URL = settings.PIPPA_MODEL_KEY = ""
    assert effective_config().answering_model == Setting(providers.BUILT_IN, Source.DEFAULT)
    saved = providers.parse_address("ollama:saved")
    selection.choose(saved)
    assert effective_config().answering_model == Setting(saved, Source.SETTINGS_PAGE)
    settings.PIPPA_MODEL = "ollama:given"
    given = providers.parse_address("ollama:given")
    assert effective_config().answering_model == Setting(given, Source.ENVIRONMENT)


def test_limits_cost_no_query_and_all_the_models_cost_two(settings, django_assert_num_queries):
    settings.PIPPA_MODEL, settings.PIPPA_SUMMARY_MODEL, settings.PIPPA_EMBEDDINGS = "", "", "ollama:vectors"
    settings.PIPPA_CONTEXT_TOKENS, settings.PIPPA_REPLY_TOKENS = 4096, 0
    with django_assert_num_queries(0):
        config = effective_config()
        assert config.window == Setting(4096, Source.ENVIRONMENT)
        assert config.reply_tokens == Setting(0, Source.DEFAULT)
    with django_assert_num_queries(2):
        assert config.summary_model == Setting(config.answering_model.value, Source.DEFAULT)
        assert config.embedding_model.source is Source.ENVIRONMENT
