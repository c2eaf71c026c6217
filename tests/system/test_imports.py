"""Start-up time and idle memory are mostly imports, so the engine loads only what it uses."""

import re

import pytest

UNUSED_BY_A_PLAIN_TURN = {
    *("PIL", "anthropic", "av", "chardet", "cryptography", "jsonschema", "lxml", "mcp", "numpy", "ollama"),
    *("openpyxl", "psycopg", "pypdfium2", "redis", "requests", "rich", "torch", "transformers", "urllib3"),
}


@pytest.mark.any_database
def test_a_plain_turn_loads_no_library_that_it_does_not_use(new_engine):
    engine = new_engine().start(PYTHONVERBOSE=1, DATABASE_URL="", REDIS_URL="")
    assert engine.owner.ask(engine.owner.new_conversation(), "Are you there?")["status"] == "answered"
    loaded = set(re.findall(r"^import '(\w+)' #", engine.output, re.MULTILINE))
    assert {"django", "openai"} <= loaded
    assert not loaded & UNUSED_BY_A_PLAIN_TURN
