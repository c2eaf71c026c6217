"""Views that read: the chat page, and the fragments that keep it up to date."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from conversations import choice, reading
from conversations.models import Conversation
from conversations.streams.followers import current_revision
from conversations.streams.sse import event_stream
from conversations.web import forms, transcript
from conversations.web.access import cleaned, desktop_view
from conversations.web.answers import MOST_ANSWERS, AnswersFollower
from conversations.web.shelf import shelf
from pippa.accounts.models import Account
from pippa.errors import Refusal


@desktop_view("GET", "HEAD")
def home(request: HttpRequest, account: Account) -> HttpResponse:
    blank = Conversation(model=cleaned(forms.OpeningForm, request.GET)["model"])
    return _chat(request, account, {**_heading(blank), "revision": current_revision(account)})


@desktop_view("GET", "HEAD")
def conversation(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    seq = cleaned(forms.OpeningForm, request.GET)["turn"]
    state = _state(account, conversation_id)
    sought = min(seq or 0, state["conversation"].turn_count)
    turns = transcript.stretch(state["conversation"], after=sought - 1 if sought else None)
    return _chat(request, account, {**state, "turns": turns, "sought": sought})


@desktop_view("GET")
def stretch(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    found = reading.conversation(account, conversation_id)
    turns = transcript.stretch(found, **cleaned(forms.StretchForm, request.GET))
    return render(request, "desktop/turns.html", {"turns": turns})


@desktop_view("GET")
def changes(request: HttpRequest, account: Account, conversation_id: UUID) -> HttpResponse:
    view = cleaned(forms.ChangesForm, request.GET)
    state = _state(account, conversation_id)
    turns = transcript.changed(state["conversation"], **view)
    return render(request, "desktop/changes.html", {**state, "turns": turns})


@desktop_view("GET")
def attempt(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    number = cleaned(forms.AttemptForm, request.GET)["attempt"]
    shown = transcript.with_attempt(reading.turn(account, request_id), number)
    return render(request, "desktop/turns.html", {"turns": [shown]})


@desktop_view("GET")
def models(request: HttpRequest, account: Account, conversation_id: UUID | None = None) -> HttpResponse:
    blank = Conversation(model=cleaned(forms.OpeningForm, request.GET)["model"])
    found = reading.conversation(account, conversation_id) if conversation_id else blank
    offered = [(spec, spec.partition(":")[2]) for spec in choice.offered_models()]
    return render(request, "desktop/models.html", {**_heading(found), "offered": offered})


@desktop_view("GET")
def sidebar(request: HttpRequest, account: Account) -> HttpResponse:
    listed = shelf(account, **cleaned(forms.ShelfForm, request.GET))
    if request.GET.get("stamp") == listed.stamp:
        return HttpResponse(status=204)
    return render(request, "desktop/shelf.html", {"shelf": listed})


@desktop_view("GET")
def pulse(request: HttpRequest, account: Account) -> HttpResponse:
    """Tells a page that the engine is there, and whether it has missed anything."""
    return JsonResponse({"revision": current_revision(account)})


@desktop_view("GET")
def answers(request: HttpRequest, account: Account) -> HttpResponseBase:
    try:
        request_ids = [UUID(each) for each in request.GET.getlist("turn")[:MOST_ANSWERS]]
    except ValueError:
        raise Refusal("invalid", _("That is not the id of a message.")) from None
    return event_stream(AnswersFollower(account, request_ids))


def _state(account: Account, conversation_id: UUID) -> dict[str, Any]:
    # Read first, so that a change made while the page is drawn counts as one that it has missed.
    revision = current_revision(account)
    found = reading.conversation(account, conversation_id)
    return {**_heading(found), "revision": revision, "retry_from": transcript.first_retriable_seq(found)}


def _heading(of: Conversation) -> dict[str, Any]:
    model = choice.answering_model(of)
    return {"conversation": of, "model": model, "built_in": choice.is_built_in(model)}


def _chat(request: HttpRequest, account: Account, context: dict[str, Any]) -> HttpResponse:
    if "HX-Boosted" in request.headers:
        return render(request, "desktop/switch.html", context)
    return render(request, "desktop/chat.html", {**context, "shelf": shelf(account)})
