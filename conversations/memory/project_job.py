"""The job that measures a project's long files, and has those summarised that its model cannot take whole."""

from django.db.models import BigIntegerField, F, Sum
from django.db.models.functions import Cast

from conversations.attachments import scan_job
from conversations.llm import budget as budgets
from conversations.log.writing import writing
from conversations.memory import document_job, project_files
from conversations.memory.document_outline import outline
from conversations.memory.documents import LEEWAY, SHORT_FILE, TOKENS_PER_TURN
from conversations.models import Attachment, Document, Project
from pippa.accounts.models import Surface


def prepare(project_id: int) -> bool:
    """Run the job: measure the smallest long file that is new, and say whether there may be more."""
    project = Project.objects.filter(pk=project_id, deleted=False).select_related("file_log").first()
    if project is None:
        return False
    # An import spends no model calls: its files wait until a prompt needs them.
    by_hand = project.files.exclude(turn__surface=Surface.IMPORT).values("attachment")
    for attachment in Attachment.objects.filter(pk__in=by_hand, notes__has_key="unread_pages").defer("text"):
        # Without this check, the end of a scan that found no model would start the next.
        if not attachment.notes.get("scan", {}).get("lacks_model"):
            scan_job.claim(attachment)
    # A scan's text is still growing. Its job asks for this one when it ends.
    long = project.files.filter(tokens__gt=SHORT_FILE).exclude(attachment__notes__has_key="scanning")
    unmeasured = long.filter(attachment__document=None).order_by("tokens", "pk")
    if new := unmeasured.values_list("attachment_id", "attachment__text").first():
        document = outline(*new)
        with writing(project.account_id):
            if unmeasured.filter(attachment=document.pk).exists():
                document.allowed = 0 if document.rows else _allowance(project, document)
                document.save(force_insert=True)
        return True
    if long.exists():
        room = project_files.room(budgets.for_conversation(project.file_log))
        _, large = project_files.divide(project_files.listed(project), room)
        due = Document.objects.filter(pk__in=[file.attachment_id for file in large], finished=False)
        document_job.request(project.file_log, due.filter(pk__in=by_hand).defer("excerpts"))
    return False


def _allowance(project: Project, document: Document) -> int:
    """Return how many of its characters may be summarised unasked, after what the other files have spent."""
    others = Document.objects.filter(attachment__project_files__project=project)
    allowed_tokens = Cast("tokens", BigIntegerField()) * F("allowed") / F("length")
    spent = others.aggregate(spent=Sum(allowed_tokens, output_field=BigIntegerField()))["spent"] or 0
    if spent + document.tokens <= TOKENS_PER_TURN * LEEWAY:
        return document.length
    left = TOKENS_PER_TURN - int(spent)
    # Any allowance at all costs a whole piece.
    return document.length * left // document.tokens if left > SHORT_FILE else 0
