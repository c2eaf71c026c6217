"""Make forks, whole or interrupted."""

import uuid

import pytest

from conversations import log
from conversations.log import forking
from tests.support.in_process import submit


def fork(conversation, before_seq, public_id=None):
    return log.fork_conversation(
        conversation.account,
        public_id or uuid.uuid4(),
        source_id=conversation.public_id,
        before_seq=before_seq,
        origin_surface="api",
    )[0]


def edit(conversation, seq, text):
    """The version in which this question is asked in place of the one at `seq`, and stopped."""
    source = {"source_id": conversation.public_id, "before_seq": seq, "as_version": True}
    version = log.fork_conversation(conversation.account, uuid.uuid4(), origin_surface="api", **source)[0]
    log.cancel_turn(conversation.account, submit(version, text).request_id)
    version.refresh_from_db()
    return version


def begin_fork(conversation, before_seq, monkeypatch, batches):
    """The id of a fork whose request died after this many batches."""
    public_id, one_batch = uuid.uuid4(), forking.fill

    def dying(fork_id):
        for _ in range(batches):
            one_batch(fork_id)
        raise ConnectionError

    with monkeypatch.context() as patch:
        patch.setattr(forking, "fill", dying)
        with pytest.raises(ConnectionError):
            fork(conversation, before_seq, public_id)
    return public_id
