"""Have a prompt's long files summarised, wait briefly for that, and say what has not been read."""

import time

from conversations.answering.reply_writer import ReplyWriter
from conversations.memory import document_job
from conversations.memory.document_stand_ins import StandIn
from conversations.memory.prompt import Prompt
from conversations.models import Attachment, Conversation, Job, PartKind, Turn
from conversations.workers import jobs

WAIT_SECONDS = 30
IDLE_SECONDS = 2
"""If no worker has touched the jobs for this long, they are busy elsewhere, and waiting is of no use."""
TURNS_WITH_NOTICE = 3
"""After so many follow-ups, she mentions a file only when an answer draws on it."""


def summarise(writer: ReplyWriter, built: Prompt, *, may_wait: bool) -> bool:
    """Queue the summaries that the prompt lacks, and return whether the answer waited for them.

    Only the file's own turn waits, or the first to need it: later questions may be about something else.
    """
    turn = writer.reply.turn
    awaited = {
        each.document.pk
        for each in built.stand_ins
        if may_wait and each.is_behind and (each.seq == turn.seq or each.document._state.adding)
    }
    awaited &= set(document_job.request(turn.conversation, built.documents))
    if awaited:
        wait(writer, awaited)
    return bool(awaited)


def wait(writer: ReplyWriter, attachment_ids: set[int]) -> None:
    """Wait a short while for these files' summaries, if a worker is writing them."""
    jobs.prioritise("document", attachment_ids)
    working = Job.objects.filter(kind="document", subject__in=attachment_ids, failures=0)
    names = dict(Attachment.objects.filter(pk__in=attachment_ids).values_list("pk", "name"))
    started = active_at = time.monotonic()
    before = None
    while state := list(working.order_by("subject").values_list("subject", "holder", "due_at")):
        now = time.monotonic()
        if state != before or any(holder for _, holder, _ in state):
            before, active_at = state, now
        if now - started > WAIT_SECONDS or now - active_at > IDLE_SECONDS:
            break
        writer.say("attachment", names.get(state[0][0], ""))
        writer.pause(0.1)
    writer.note_progress()


def notices(built: Prompt, turn: Turn) -> list[str]:
    """Return the codes of what she has not read of the files that the question may be about."""
    recalled = {
        part.first_seq
        for part in built.parts
        if part.kind is PartKind.RECALLED and "source" not in part.origin
    }
    codes = (
        _notice(each, turn.conversation)
        for each in built.stand_ins
        if turn.seq - each.seq <= TURNS_WITH_NOTICE or each.seq in recalled
    )
    return [code for code in dict.fromkeys([*codes, *_project_notices(built, turn)]) if code]


def _project_notices(built: Prompt, turn: Turn) -> list[str]:
    """Mention a project's file in a conversation's first answer, and in those that draw on it."""
    project = turn.conversation.project
    recalled = {
        part.first_seq for part in built.parts if project and part.origin.get("source") == project.file_log_id
    }
    return [
        _notice(each, turn.conversation)
        for each in built.project_stand_ins
        if turn.seq == 1 or each.seq in recalled
    ]


def _notice(stand_in: StandIn, conversation: Conversation) -> str:
    document = stand_in.document
    if document.rows:
        return "table_sampled"
    if stand_in.summarised == document.length:
        return "file_refused" if document.refused else ""
    if not document_job.can_summarise(conversation):
        return "file_needs_model"
    return "file_not_ready" if stand_in.is_behind else "file_rest_unread"
