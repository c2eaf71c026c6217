"""Views behind the page's buttons. They return nothing to draw: the page then asks what has changed."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from conversations import log, reading
from conversations.log.turns import check_question
from conversations.web import forms
from conversations.web.access import cleaned, desktop_view
from pippa.accounts.models import Account, Surface


@desktop_view("POST")
def update(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    fields = cleaned(forms.ConversationForm, request.POST)
    log.update_conversation(
        account, conversation_id, **{k: v for k, v in fields.items() if k in request.POST}
    )
    return HttpResponse(status=204)


@desktop_view("POST")
def delete(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    log.delete_conversation(account, conversation_id)
    return HttpResponseClientRedirect(reverse("home"))


@desktop_view("POST")
def retry(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    log.retry_turn(account, request_id, **cleaned(forms.AttemptForm, request.POST))
    return HttpResponse(status=204)


@desktop_view("POST")
def pin(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    log.pin_turn(account, request_id, **cleaned(forms.PinForm, request.POST))
    return HttpResponse(status=204)


@desktop_view("POST")
def erase(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    log.erase_turn(account, request_id)
    return HttpResponse(status=204)


@desktop_view("POST")
def fork(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    """Ask an earlier question differently, with the same files, in a copy of what came before it."""
    edit = cleaned(forms.ForkForm, request.POST)
    original = reading.turn(account, request_id)
    files = [attachment.public_id for attachment in original.attachments]
    check_question(edit["text"], files)
    log.fork_conversation(
        account,
        edit["fork_id"],
        source_id=original.conversation.public_id,
        before_seq=original.seq,
        origin_surface=Surface.DESKTOP,
    )
    log.submit_turn(
        account,
        edit["fork_id"],
        edit["request_id"],
        text=edit["text"],
        surface=Surface.DESKTOP,
        attachments=files,
    )
    return HttpResponseClientRedirect(reverse("conversation", args=[edit["fork_id"]]))
