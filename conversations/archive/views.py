"""The import and export pages, and their downloads."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from conversations import limits, reading
from conversations.archive import export, transcript, uploads
from conversations.facts import suggestions
from conversations.log import temporary
from conversations.web.access import desktop_view
from pippa.accounts.models import Account
from pippa.base.http.downloads import download


@desktop_view("GET", "POST")
def import_page(request: HttpRequest, account: Account) -> HttpResponse:
    if request.method == "POST":
        for file in request.FILES.getlist("file"):
            uploads.receive(account, file.name or "", file.chunks())
        return redirect("uploads" if "HX-Request" in request.headers else "import")
    context = {
        "uploads": uploads.listed(account),
        "most_bytes": limits.ARCHIVE_BYTES,
        "has_suggestions": suggestions.waiting(account).exists(),
    }
    return render(request, "archive/import.html", context)


@desktop_view("GET")
def upload_list(request: HttpRequest, account: Account) -> HttpResponse:
    return render(request, "archive/uploads.html", {"uploads": uploads.listed(account)})


@desktop_view("GET", "POST", "DELETE")
def one_upload(request: HttpRequest, account: Account, upload_id: UUID) -> HttpResponse:
    """Render an upload's card, after stopping it (POST) or dismissing it (DELETE)."""
    if request.method == "POST":
        uploads.stop(account, upload_id)
    elif request.method == "DELETE":
        uploads.dismiss(account, upload_id)
    return render(request, "archive/uploads.html", {"uploads": uploads.listed(account, public_id=upload_id)})


@desktop_view("GET")
def export_page(request: HttpRequest, account: Account) -> HttpResponse:
    return render(request, "archive/export.html", export.contents(account))


@desktop_view("GET")
def export_zip(request: HttpRequest, account: Account) -> StreamingHttpResponse:
    return download(export.zipped(account), name=export.file_name(), content_type="application/zip")


@desktop_view("GET")
def conversation_markdown(
    request: HttpRequest, account: Account, conversation_id: UUID
) -> StreamingHttpResponse:
    conversation = reading.conversation(account, conversation_id)
    temporary.refuse(conversation)
    name = transcript.file_name(conversation)
    return download(transcript.markdown(conversation), name=name, content_type="text/markdown; charset=utf-8")
