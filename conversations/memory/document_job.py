"""The job that summarises a long attachment from start to end, and merges the summaries as it goes.

Each step writes one summary. At the end a single short one covers the file, and each wider one keeps
its parts, so a prompt can take whichever its window has room for.
"""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q

from conversations import reading
from conversations.attachments.pages import Pages
from conversations.llm import budget as budgets
from conversations.llm import completion, selection, tokens
from conversations.llm.budget import Budget
from conversations.llm.config import Role
from conversations.llm.erasure_watch import Erased, ErasureWatch
from conversations.log import signals
from conversations.log.attachments import record_notes
from conversations.log.writing import writing
from conversations.memory import summariser
from conversations.models import Attachment, Conversation, Document, DocumentSummary, Enclosure, Step
from conversations.workers import jobs
from pippa.accounts.models import Account

LONGEST_PIECE = 6000
LONGEST_SUMMARY = 400
SHORTEST_SUMMARY = 80
"""The summary of the whole file is shortened to this, for the smallest windows."""
MERGED_AT_ONCE = 4
REFUSED = "Not read, because the model's provider refused it."


def can_summarise(conversation: Conversation) -> bool:
    """Say whether there is a model for it. The built-in one would take hours, and get it wrong."""
    return not selection.is_built_in(selection.model_for(Role.SUMMARIES, conversation))


def request(conversation: Conversation, documents: Iterable[Document]) -> list[int]:
    """Store the documents that are new, queue those that lack summaries, and return the ids of those."""
    due = [document for document in documents if document._state.adding or not document.finished]
    summarising = bool(due) and can_summarise(conversation)
    if not summarising:
        due = [document for document in due if document._state.adding]
    if not due:
        return []
    with writing(conversation.account_id):
        enclosures = Enclosure.objects.filter(attachment__in=[document.pk for document in due])
        claimed = set(enclosures.values_list("attachment_id", flat=True))
        claimed |= set(Step.objects.filter(page__in=[each.pk for each in due]).values_list("page", flat=True))
        due = [document for document in due if document.pk in claimed]
        Document.objects.bulk_create([each for each in due if each._state.adding], ignore_conflicts=True)
        queued = [document.pk for document in due if summarising and not document.finished]
        for attachment_id in queued:
            jobs.request("document", attachment_id)
    return queued


def read_rest(account: Account, public_id: UUID) -> Attachment:
    """Accept the offer to summarise the rest of a file. Without an offer, change nothing."""
    with writing(account.pk) as write:
        attachment = reading.attachment(account, public_id)
        if attachment.notes.pop("unread_rest", None):
            document = attachment.document
            document.allowed, document.finished = document.length, False
            document.save(update_fields=["allowed", "finished"])
            for turn in record_notes(write, attachment):
                # What was derived from the turn knows only the file's first part.
                signals.send_turns_changed([turn])
            jobs.request("document", attachment.pk)
        return attachment


def summarise_next(attachment_id: int) -> bool:
    """Run the job: write the next summary, and say whether there may be more to do."""
    enclosing = Enclosure.objects.filter(attachment=attachment_id).values_list("turn__conversation")
    fetching = Step.objects.filter(page=attachment_id).values_list("turn__conversation")
    conversations = Conversation.objects.with_files().filter(Q(pk__in=enclosing) | Q(pk__in=fetching))
    # A file that is also in a conversation that is not private need not wait for a private model.
    conversation = conversations.order_by("private", "-updated_at").first()
    if conversation is None or not can_summarise(conversation):
        return False
    watch = ErasureWatch(conversation.account_id)
    document = Document.objects.filter(pk=attachment_id).first()
    if document is None or not conversations.exists():
        return False
    unmerged = list(document.summaries.filter(merged_into=None).order_by("start"))
    writer = budgets.for_summaries(conversation)
    try:
        if parts := _due_for_merge(document, unmerged):
            summary = _merge(parts, writer, watch)
        elif _end(unmerged) < document.allowed:
            summary = _next_piece(document, _end(unmerged), writer, watch)
        else:
            _finish(document, unmerged, conversation)
            return False
    except (completion.WindowShrank, Erased):
        return True
    with writing(conversation.account_id):
        stored = Document.objects.filter(pk=document.pk)
        if stored.exists() and set(document.summaries.filter(merged_into=None)) == set(unmerged):
            summary.save()
            document.summaries.filter(pk__in=[part.pk for part in parts]).update(merged_into=summary)
            stored.update(refused=document.refused)
    return True


def _end(unmerged: list[DocumentSummary]) -> int:
    return unmerged[-1].end if unmerged else 0


def _due_for_merge(document: Document, unmerged: list[DocumentSummary]) -> list[DocumentSummary]:
    latest = unmerged[-MERGED_AT_ONCE:]
    if _end(unmerged) < document.allowed:
        return latest if len(latest) == MERGED_AT_ONCE and latest[0].level == latest[-1].level else []
    is_short = len(latest) == 1 and tokens.estimate(latest[0].text) <= SHORTEST_SUMMARY
    return [] if is_short else latest


def _merge(parts: list[DocumentSummary], writer: Budget, watch: ErasureWatch) -> DocumentSummary:
    """Merge neighbours into one summary, or shorten a single one."""
    first, last = parts[0], parts[-1]
    summary = DocumentSummary(
        document=first.document,
        level=max(part.level for part in parts) + 1,
        start=first.start,
        end=last.end,
        first_page=first.first_page,
        last_page=last.last_page,
    )
    source = "\n".join(f"({part.place}) {part.text}" for part in parts)
    cap = _cap(writer) if len(parts) > 1 else SHORTEST_SUMMARY
    try:
        summary.text, summary.model = _summarise(source, cap, writer, watch)
    except completion.ContentRefused:
        summary.text = tokens.excerpts(source, cap)
    return summary


def _next_piece(document: Document, start: int, writer: Budget, watch: ErasureWatch) -> DocumentSummary:
    text = Attachment.objects.filter(pk=document.pk).values_list("text", flat=True).first()
    if text is None:
        raise Erased
    room = min(summariser.input_room(writer, summariser.FOR_DOCUMENTS), LONGEST_PIECE)
    piece = _opening(text[start:], room)
    pages, end = Pages(text), start + len(piece)
    summary = DocumentSummary(
        document=document, start=start, end=end, first_page=pages.at(start), last_page=pages.at(end - 1)
    )
    try:
        summary.text, summary.model = _summarise(piece, _cap(writer), writer, watch)
    except completion.ContentRefused:
        summary.text = REFUSED
        document.refused.append(summary.place)
    return summary


def _opening(text: str, room: int) -> str:
    """Return as much as fits, up to the end of a page or a paragraph, a line or a word if it can."""
    piece = tokens.head(text, room) or text[0]
    for ending in ("\n\n", "\n", " ") if len(piece) < len(text) else ():
        if (at := piece.rfind(ending, len(piece) // 2)) >= 0:
            return piece[: at + len(ending)]
    return piece


def _cap(writer: Budget) -> int:
    """Return a length at which a merge's parts, with their places, fit one call."""
    room = summariser.input_room(writer, summariser.FOR_DOCUMENTS)
    return max(min(room // (MERGED_AT_ONCE + 1), LONGEST_SUMMARY), SHORTEST_SUMMARY // 2)


def _summarise(source: str, cap: int, writer: Budget, watch: ErasureWatch) -> tuple[str, str]:
    if tokens.estimate(source) <= cap:
        return source.strip(), ""
    return summariser.summarise(source, cap, writer, watch, summariser.FOR_DOCUMENTS)


def _finish(document: Document, unmerged: list[DocumentSummary], conversation: Conversation) -> None:
    """Offer whatever is past the limit, and let a compaction that was waiting go on."""
    with writing(conversation.account_id) as write:
        unfinished = Document.objects.filter(pk=document.pk, allowed=document.allowed, finished=False)
        if unfinished.update(finished=True) and (rest := document.length - _end(unmerged)):
            attachment = Attachment.objects.defer("text").get(pk=document.pk)
            next_page = min(unmerged[-1].last_page + 1 if unmerged else 1, document.last_page)
            attachment.notes["unread_rest"] = {
                "tokens": max(round(document.tokens * rest // document.length, -3), 1000),
                "from_page": next_page or None,
            }
            record_notes(write, attachment)
        jobs.request("compact", conversation.pk)
