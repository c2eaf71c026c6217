"""Desktop views that write. They return a dialog at most: the page then fetches what has changed."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from conversations import log, reading
from conversations.log.turns import check_question
from conversations.memory import document_job
from conversations.models import Conversation
from conversations.reminders.listing import in_conversations
from conversations.web import forms
from conversations.web.access import cleaned, desktop_view
from pippa.accounts import preferences
from pippa.accounts.models import Account, Surface


@desktop_view("POST")
def update(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    fields = cleaned(forms.ConversationForm, request.POST)
    log.update_conversation(
        account, conversation_id, **{k: v for k, v in fields.items() if k in request.POST}
    )
    return HttpResponse(status=204)


@desktop_view("GET", "POST")
def delete(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    """Ask first, naming the forks that hold copies; then delete it with all its versions."""
    if request.method == "GET":
        conversation = reading.conversation(account, conversation_id)
        versions = list(reading.versions(conversation).visible())
        forks = [each for each in reading.relatives(conversation) if each not in versions]
        context = {
            "conversation": conversation,
            "versions": versions,
            "relatives": [each for each in forks if not each.superseded],
            "own_reminders": in_conversations(account, versions),
            "their_reminders": in_conversations(account, forks),
        }
        return render(request, "desktop/dialog_delete.html", context)
    reading.conversation(account, conversation_id, deleted_too=True)
    if cleaned(forms.DeletionForm, request.POST)["family"]:
        log.delete_conversation(account, conversation_id, family=True)
    else:
        log.delete_conversations(account, [conversation_id])
    return HttpResponseClientRedirect(reverse("home"))


@desktop_view("POST")
def answer_memory_offer(request: HttpRequest, account: Account) -> HttpResponse:
    """End the offer. Declining it leaves both switches as they were."""
    switches = cleaned(forms.MemoryOfferForm, request.POST)
    preferences.update(account, memory_offer_pending=False, **(switches if switches.pop("accepted") else {}))
    return HttpResponse()


@desktop_view("POST")
def retry(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    log.retry_turn(account, request_id, **cleaned(forms.AttemptForm, request.POST))
    return HttpResponse(status=204)


@desktop_view("POST")
def pin(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    log.pin_turn(account, request_id, **cleaned(forms.PinForm, request.POST))
    return HttpResponse(status=204)


@desktop_view("POST")
def read_rest(request: HttpRequest, account: Account, attachment_id: UUID) -> HttpResponse:
    document_job.read_rest(account, attachment_id)
    return HttpResponse(status=204)


@desktop_view("POST")
def erase(request: HttpRequest, account: Account, request_id: UUID | None = None) -> HttpResponse:
    """Erase the route's turn or else the form's, and offer to clear the titles that may describe them."""
    request_ids = [request_id] if request_id else cleaned(forms.TurnsForm, request.POST)["turn"]
    for each in request_ids:
        log.erase_turn(account, each)
    if titles := dict.fromkeys(each.title for each in _given_titles(account, request_ids)):
        return render(request, "desktop/dialog_titles.html", {"titles": titles, "request_ids": request_ids})
    return HttpResponse(status=204)


@desktop_view("POST")
def clear_titles(request: HttpRequest, account: Account) -> HttpResponse:
    for conversation in _given_titles(account, cleaned(forms.TurnsForm, request.POST)["turn"]):
        if conversation.title in request.POST.getlist("title"):
            log.update_conversation(account, conversation.public_id, title="")
    return HttpResponse(status=204)


def _given_titles(account: Account, request_ids: list[UUID]) -> list[Conversation]:
    turns = [reading.turn(account, each, erased_too=True) for each in request_ids]
    return [titled for turn in turns for titled in reading.given_titles(turn.conversation)]


@desktop_view("POST")
def fork(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    """Ask an earlier question differently, with the same files, in a new version or a separate fork."""
    edit = cleaned(forms.ForkForm, request.POST)
    original = reading.turn(account, request_id)
    # The corrected words take a voice note's place, or the misheard ones would count again.
    files = [
        file.public_id for file in original.attachments if not file.voice_note or file.transcript is None
    ]
    check_question(edit["text"], files)
    log.fork_conversation(
        account,
        edit["fork_id"],
        source_id=original.conversation.public_id,
        before_seq=original.seq,
        origin_surface=Surface.DESKTOP,
        as_version=not edit["separate"],
    )
    log.submit_turn(
        account,
        edit["fork_id"],
        edit["request_id"],
        text=edit["text"],
        surface=Surface.DESKTOP,
        attachments=files,
        search_web=original.search_web,
    )
    return HttpResponseClientRedirect(reverse("conversation", args=[edit["fork_id"]]))
