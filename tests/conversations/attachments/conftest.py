import pytest

from conversations.attachments import notices
from conversations.attachments.readers.__main__ import read as read_file


@pytest.fixture
def read_here(tmp_path):
    """`read_here(content)`: its text and its notice, read in this process."""

    def read(content):
        (tmp_path / "file").write_bytes(content)
        found = read_file(tmp_path / "file", tmp_path / "picture")
        return found.get("text"), notices.notice(found["notes"])

    return read
