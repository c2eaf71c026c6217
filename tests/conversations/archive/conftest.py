import pytest

from conversations.log.importing import batches


@pytest.fixture
def short_batches(monkeypatch):
    """Two short turns fill a batch."""
    monkeypatch.setattr(batches, "BATCH_SIZE", 3 * batches.TURN_SIZE)
