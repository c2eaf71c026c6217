"""Erase turns and delete conversations.

Text and files are removed. Ids are kept, so that no late retry, job or import restores anything.
"""

from collections.abc import Sequence
from uuid import UUID, uuid4

from django.db.models import QuerySet

from conversations import reading
from conversations.log import attachments, pages, signals, sizes, versions
from conversations.log.writing import BATCH_TURNS, Write, announce, has_room, writing
from conversations.models import Attachment, Conversation, Document, Enclosure, Job, Reply, Step, Turn
from conversations.workers import dispatch, jobs, wakeups
from pippa.accounts.models import Account

FILE_BYTES_A_CHARACTER = 20
"""Deleting this much of a file's text takes about as long as indexing one character."""


def erase_turn(account: Account, request_id: UUID) -> None:
    """Erase a turn and every copy of it, and remove its files from its edited versions."""
    with writing(account.pk) as write:
        _erase_with_copies(write, reading.turn(account, request_id, erased_too=True))


def _erase_with_copies(write: Write, turn: Turn) -> None:
    every_copy = Turn.objects.filter(account_id=turn.account_id, copy_key=turn.copy_key)
    copies = list(every_copy.exclude(status=Turn.Status.ERASED).select_related("conversation"))
    shared = _shared_files(turn, copies)
    edits = [each for each in shared if each.turn not in copies]
    spoken = {each.turn for each in edits if each.attachment.voice_note}
    every_copy.update(forgotten=True)
    if shared:
        every_copy.update(forgotten_files=sorted({str(each.attachment.public_id) for each in shared}))
        _remove_enclosures(shared)
    for copy in copies:
        erase(write, [copy])
        _clear_title(write, copy)
        _clear_errors_after(copy)
        dispatch.notify_answer(copy.conversation_id)
    for version in {each.turn for each in edits}:
        if version in spoken:
            # The note's words are its words too.
            _erase_with_copies(write, version)
        else:
            _update_after_file_removal(write, version)


def _shared_files(turn: Turn, copies: Sequence[Turn]) -> list[Enclosure]:
    """Find every enclosure in the family of the files that are attached to these copies."""
    enclosures = Enclosure.objects.select_related("turn__conversation")
    own = list(enclosures.filter(turn__in=copies))
    if not own:
        return []
    in_family = enclosures.filter(turn__conversation__in=reading.family(turn.conversation))
    same_id = in_family.filter(attachment__in={each.attachment_id for each in own})
    # An import gives the file of an edited question an id of its own.
    same_bytes = in_family.filter(
        turn__seq=turn.seq, attachment__sha256__in={each.attachment.sha256 for each in own}
    )
    return list({*own, *same_id, *same_bytes})


def _update_after_file_removal(write: Write, version: Turn) -> None:
    if not version.text.strip() and not version.enclosures.exists():
        _erase_with_copies(write, version)
        return
    version.replies.update(activity_detail="")
    write.change(version)
    signals.send_turns_changed([version])
    if not version.text.strip():
        _clear_title(write, version)


def _clear_title(write: Write, turn: Turn) -> None:
    """Clear a title that was made from this turn, also in forks that have yet to copy the turn."""
    source = turn.conversation
    if source.title_seq == turn.seq:
        for titled in reading.family(source).filter(title=source.title).exclude(title_seq=None):
            write.change(titled, title="", title_seq=None)
            jobs.request("title", titled.pk)


def _clear_errors_after(turn: Turn) -> None:
    """Clear what a provider said in refusing later turns, since it may quote their prompts."""
    failed = Reply.objects.filter(status=Reply.Status.FAILED, turn__conversation=turn.conversation_id)
    failed.filter(turn__seq__gt=turn.seq).update(error_detail="")


def delete_conversation(account: Account, public_id: UUID, *, family: bool = False) -> None:
    """Hide a conversation at once and erase its newest turns. A job erases the rest of a long one.

    With `family`, do the same to its original and all their forks, each in a write of its own.
    """
    conversation = reading.conversation(account, public_id, deleted_too=True)
    targets = reading.family(conversation) if family else account.conversations.filter(pk=conversation.pk)
    discard_each(account, targets)


def discard_each(account: Account, targets: QuerySet[Conversation]) -> None:
    # The version that is listed goes last, so that no other takes its place in between.
    remaining = targets.exclude(state=Conversation.State.DELETED).order_by("-superseded", "pk")
    while True:
        with writing(account.pk) as write:
            member = remaining.first()
            if member is None:
                return
            discard(write, member)


def discard(write: Write, conversation: Conversation) -> None:
    write.change(conversation, state=Conversation.State.DELETED, title="", title_seq=None)
    versions.fill_row(write, conversation)
    signals.conversation_deleted.send(Conversation, write=write, conversation=conversation)
    jobs.request("scrub", jobs.WHOLE_ENGINE)
    if _erase_batch(write, conversation):
        jobs.request("purge", conversation.pk)


def purge(conversation_id: int) -> bool:
    """Erase one batch of a deleted conversation's turns, and return whether there may be more."""
    conversation = Conversation.objects.get(pk=conversation_id)
    with writing(conversation.account_id) as write:
        return _erase_batch(write, conversation)


def _erase_batch(write: Write, conversation: Conversation) -> bool:
    remaining = conversation.turns.exclude(status=Turn.Status.ERASED).defer("text")
    if batch := sizes.first_batch(remaining.order_by("-seq"), BATCH_TURNS):
        erase(write, batch[::-1])
    return remaining.exists()


def erase(write: Write, turns: Sequence[Turn]) -> None:
    _remove_enclosures(list(Enclosure.objects.select_related(None).filter(turn__in=turns)))
    Reply.objects.filter(turn__in=turns).only("pk").delete()
    pages.delete_steps(Step.objects.filter(turn__in=turns))
    Turn.objects.filter(pk__in=[turn.pk for turn in turns]).update(
        status=Turn.Status.ERASED, text="", pinned=False, pause="", step_count=0, revision=write.revision
    )
    signals.send_turns_changed(turns)
    signals.turns_erased.send(Turn, write=write, turns=turns)
    jobs.clear_errors(write.head.account_id)
    jobs.request("scrub", jobs.WHOLE_ENGINE)
    for turn in turns:
        if not turn.finished:
            announce(wakeups.turn_topic(turn.pk))


def _remove_enclosures(enclosures: Sequence[Enclosure]) -> None:
    """Delete the enclosures, and the files that no other turn uses."""
    Enclosure.objects.filter(pk__in=[each.pk for each in enclosures]).delete()
    files = Attachment.objects.filter(pk__in=[each.attachment_id for each in enclosures])
    unused = files.filter(attachments.UNCLAIMED)
    if later := [
        key
        for key, size in unused.values_list("pk", "text_bytes")
        if not has_room(size // FILE_BYTES_A_CHARACTER)
    ]:
        _queue_deletion(later)
    attachments.retire(unused.exclude(pk__in=later))


def _queue_deletion(attachment_ids: Sequence[int]) -> None:
    """Put files out of every client's and model's reach, and leave deleting their text to a job."""
    Document.objects.filter(pk__in=attachment_ids).delete()
    Job.objects.filter(kind__in=["read", "scan", "transcribe"], subject__in=attachment_ids).delete()
    for key in attachment_ids:
        # SQLite rewrites a whole row if its size changes, so nothing else in it is cleared.
        Attachment.objects.filter(pk=key).update(public_id=uuid4())
        jobs.request("purge_file", key)


def purge_file(attachment_id: int) -> bool:
    """Run the job: delete a file that an erasure had no room for."""
    file = Attachment.objects.filter(pk=attachment_id)
    if account_id := file.values_list("account_id", flat=True).first():
        with writing(account_id):
            attachments.retire(file.filter(attachments.UNCLAIMED))
            jobs.request("scrub", jobs.WHOLE_ENGINE)
    return False
