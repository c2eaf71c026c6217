"""The two Celery tasks, and the table of job kinds.

A task looks in the database for its work, so one that is sent twice or lost does no harm.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db.models import QuerySet

from conversations import answering
from conversations.answering import titles
from conversations.archive import uploads
from conversations.archive.models import Upload
from conversations.attachments import extract_job, scan_job
from conversations.attachments.speech import job as speech_job
from conversations.facts import learning
from conversations.log import erasing, forking, scrubbing
from conversations.memory import compaction, document_job, project_job
from conversations.models import Attachment, Conversation, LogHead, Project
from conversations.recall.index import backlog, embeddings, indexer
from conversations.workers import jobs
from conversations.workers.answer_queue import AnswerQueue
from conversations.workers.dispatch import celery_app
from outbox.push import sending
from outbox.push.models import Push
from pippa.base.database import release_connection
from pippa.base.prepared import prepared
from pippa.errors import DATABASE_TROUBLE
from pippa.operations import daily_backup

logger = logging.getLogger(__name__)

# The names are stored in `Job.kind`, so none is ever changed.
JOB_KINDS = {
    "title": jobs.Kind(titles.write_title, Conversation, concurrency=2),
    "compact": jobs.Kind(compaction.compact, Conversation, concurrency=2),
    "purge": jobs.Kind(erasing.purge, Conversation),
    "purge_file": jobs.Kind(erasing.purge_file, Attachment),
    "fork": jobs.Kind(forking.fill, Conversation),
    "read": jobs.Kind(extract_job.read_attachment, Attachment, concurrency=2),
    "transcribe": jobs.Kind(speech_job.transcribe_next, Attachment, concurrency=2),
    "scan": jobs.Kind(scan_job.read_next, Attachment),
    "document": jobs.Kind(document_job.summarise_next, Attachment, concurrency=2),
    "project": jobs.Kind(project_job.prepare, Project),
    "import": jobs.Kind(uploads.work, Upload),
    "embed": jobs.Kind(embeddings.fill, Conversation),
    "index": jobs.Kind(indexer.update_terms, Conversation),
    "passages": jobs.Kind(backlog.work, Conversation),
    "facts": jobs.Kind(learning.learn, LogHead),
    "scrub": jobs.Kind(scrubbing.scrub),
    "push": jobs.Kind(sending.send, Push, "subscription__account", concurrency=8),
    "backup": jobs.Kind(daily_backup.write),
}

app = celery_app()


@contextmanager
def _log_database_errors() -> Iterator[None]:
    """Log a database error instead of raising it. The sweep requeues the work."""
    try:
        yield
    except DATABASE_TROUBLE as error:
        logger.warning("The database is busy or out of reach: %s", error)
    finally:
        release_connection()


_answers = AnswerQueue(settings.PIPPA_WORKER_THREADS, _log_database_errors()(answering.answer_pending))


@app.task(name="pippa.answer")
def answer(conversation_id: int) -> None:
    with _log_database_errors():
        for account_id in _account_of(conversation_id):
            _answers.run(account_id, conversation_id)


@prepared
def _account_of(conversation_id: int) -> QuerySet[Conversation, int]:
    return Conversation.objects.filter(pk=conversation_id).values_list("account", flat=True)


@app.task(name="pippa.work")
def work(kind: str) -> None:
    with _log_database_errors():
        jobs.work(kind, JOB_KINDS[kind])
