"""Answer a conversation's pending turns in order: claim, build the prompt, call the model, commit."""

import logging
from contextlib import suppress

from conversations.answering import recordings
from conversations.answering.reply_writer import ReplyWriter
from conversations.answering.turn import answer
from conversations.llm.privacy import NoPrivateModel
from conversations.log import attempts
from conversations.memory import compaction
from conversations.models import Conversation
from conversations.workers.lifecycle import Stopping, stopping
from pippa.errors import DATABASE_TROUBLE

logger = logging.getLogger(__name__)

in_progress: set[ReplyWriter] = set()
"""The answers in progress in this process. A shutdown waits briefly for them to be requeued."""


def answer_pending(conversation_id: int) -> int:
    """Answer until none is pending or another worker has the conversation. Return how many were begun."""
    begun = 0
    while not stopping.is_set() and (reply := attempts.claim(conversation_id)):
        begun += 1
        writer = ReplyWriter(reply)
        in_progress.add(writer)
        try:
            with suppress(attempts.Superseded):
                _answer_or_fail(writer)
        finally:
            in_progress.discard(writer)
        compaction.request_if_due(Conversation.objects.select_related("account").get(pk=conversation_id))
    return begun


def _answer_or_fail(writer: ReplyWriter) -> None:
    try:
        if failure := recordings.failure(writer.reply.turn):
            attempts.fail(writer.reply, *failure)
        else:
            answer(writer)
    except Stopping:
        attempts.requeue(writer.reply)
    except NoPrivateModel as refusal:
        attempts.fail(writer.reply, refusal.code)
    except (attempts.Superseded, *DATABASE_TROUBLE):
        # After database trouble the lease runs out, and the sweeper queues the turn again.
        raise
    except Exception as fault:
        logger.exception("Answering turn %s failed", writer.reply.turn_id)
        attempts.fail(writer.reply, "engine_fault", type(fault).__name__)
