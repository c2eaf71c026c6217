"""Desktop views that read: the chat page, and the fragments that keep it up to date."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import replace_url

from conversations import log, providers, reading
from conversations.browsing import days
from conversations.llm import offers, selection
from conversations.serializers import AttachmentSerializer
from conversations.streams.followers import current_revision
from conversations.streams.sse import event_stream
from conversations.tools.web import config as web_config
from conversations.web import forms, transcript
from conversations.web.access import cleaned, desktop_view
from conversations.web.answer_stream import AnswersFollower
from conversations.web.heading import Heading
from conversations.web.memory_models import MemoryModels
from conversations.web.sidebar import listing
from pippa.accounts.models import Account, Engine
from pippa.accounts.preferences import MEMORY_SWITCHES


@desktop_view("GET", "HEAD")
def home(request: HttpRequest, account: Account) -> HttpResponse:
    opening = cleaned(forms.OpeningForm, request.GET)
    context = {"heading": _new_heading(request, account), **opening}
    if account.memory_offer_pending:
        form = forms.MemoryOfferForm(initial=dict.fromkeys(MEMORY_SWITCHES, True))
        context["memory_offer"] = {"form": form, "models": MemoryModels.current()}
    return _chat(request, context)


@desktop_view("GET", "HEAD")
def conversation(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    return _chat(request, _opened(request, account, conversation_id))


@desktop_view("POST")
def version(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    """Page to another version, which its row opens from now on."""
    log.show_version(account, conversation_id)
    response = render(request, "desktop/switch.html", _opened(request, account, conversation_id))
    return replace_url(response, reverse("conversation", args=[conversation_id]))


def _opened(request: HttpRequest, account: Account, conversation_id: UUID) -> dict[str, Any]:
    heading, opening = Heading.of(account, conversation_id), cleaned(forms.OpeningForm, request.GET)
    seq = days.first_seq(heading.conversation, opening["date"]) if opening["date"] else opening["turn"]
    sought = min(seq or 0, heading.conversation.turn_count)
    turns = transcript.stretch(heading.conversation, after=sought - 1 if sought else None)
    return {"heading": heading, "turns": turns, "sought": sought}


@desktop_view("GET")
def stretch(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    found = reading.conversation(account, conversation_id)
    turns = transcript.stretch(found, **cleaned(forms.StretchForm, request.GET))
    return render(request, "desktop/turns.html", {"turns": turns})


@desktop_view("GET")
def changes(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    heading = Heading.of(account, conversation_id)
    turns = transcript.changed(heading.conversation, **cleaned(forms.ChangesForm, request.GET))
    return render(request, "desktop/changes.html", {"heading": heading, "turns": turns})


@desktop_view("GET")
def attempt(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    number = cleaned(forms.AttemptForm, request.GET)["attempt"]
    shown = transcript.with_attempt(reading.turn(account, request_id), number)
    return render(request, "desktop/turns.html", {"turns": [shown]})


@desktop_view("GET")
def attachment(request: HttpRequest, account: Account, attachment_id: UUID) -> HttpResponse:
    """Tell the tray whether an upload could be read, before it is sent."""
    return JsonResponse(AttachmentSerializer(reading.attachment(account, attachment_id)).data)


@desktop_view("GET")
def models(request: HttpRequest, account: Account, conversation_id: UUID | None = None) -> HttpResponse:
    heading = Heading.of(account, conversation_id) if conversation_id else _new_heading(request, account)
    return render(request, "desktop/models.html", {"heading": heading, "offers": offers.for_account(account)})


@desktop_view("GET")
def download(request: HttpRequest, account: Account) -> HttpResponse:
    percent = providers.download_percent(selection.default_model())
    return render(request, "desktop/download.html", {"percent": percent})


@desktop_view("GET")
def sidebar(request: HttpRequest, account: Account) -> HttpResponse:
    listed = listing(account, **cleaned(forms.ListingForm, request.GET))
    if request.GET.get("stamp") == listed.stamp:
        return HttpResponse(status=204)
    return render(request, "desktop/conversation_list.html", {"listing": listed})


@desktop_view("GET")
def pulse(request: HttpRequest, account: Account) -> HttpResponse:
    """Answer a page's poll, from which it learns that the engine is up and whether it missed a change."""
    return JsonResponse(
        {
            "revision": current_revision(account),
            "epoch": Engine.current().log_epoch,
            "csrf_token": get_token(request),
            "unseen": reading.unseen_conversations(account),
        }
    )


@desktop_view("GET")
def answers(request: HttpRequest, account: Account) -> HttpResponseBase:
    follower = AnswersFollower(account, cleaned(forms.TurnsForm, request.GET)["turn"])
    return event_stream(follower, request)


def _new_heading(request: HttpRequest, account: Account) -> Heading:
    return Heading.of_new(account, **cleaned(forms.StartsForm, request.GET))


def _chat(request: HttpRequest, context: dict[str, Any]) -> HttpResponse:
    boosted = "HX-Boosted" in request.headers
    template = "desktop/switch.html" if boosted else "desktop/chat.html"
    return render(request, template, context | {"web_is_on": web_config.is_on})
