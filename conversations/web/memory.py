"""Desktop views for the Memory page: the facts, their dialogs, and reading earlier messages for more."""

from uuid import UUID, uuid4

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from conversations import facts, limits, reading
from conversations.facts import history, listing, suggestions
from conversations.models import Fact
from conversations.web.access import cleaned, desktop_view
from conversations.web.forms import Text
from conversations.web.memory_models import MemoryModels
from pippa.accounts.models import Account

PAGE_FACTS = 50


class ListForm(forms.Form):
    q = Text(required=False)
    outdated = forms.BooleanField(required=False)
    cursor = forms.CharField(required=False)


class WordingForm(forms.Form):
    text = Text(required=False)


class NewFactForm(WordingForm):
    fact_id = forms.UUIDField()


@desktop_view("GET")
def page(request: HttpRequest, account: Account) -> HttpResponse:
    asked = cleaned(ListForm, request.GET)
    status = Fact.Status.OUTDATED if asked["outdated"] else Fact.Status.CURRENT
    context = {
        **asked,
        "page": listing.page(account, q=asked["q"], status=status, limit=PAGE_FACTS, cursor=asked["cursor"]),
        "has_outdated": account.facts.filter(status=Fact.Status.OUTDATED).exists(),
        "has_suggestions": suggestions.waiting(account).exists(),
        "longest_query": listing.LONGEST_QUERY,
        "models": MemoryModels.current(),
        # The estimate measures every unread message, and a search or a refresh swaps only the list.
        "history": None if "HX-Request" in request.headers else history.offer(account),
    }
    return render(request, "recall/memory.html", context)


@desktop_view("GET", "POST")
def add(request: HttpRequest, account: Account) -> HttpResponse:
    """The dialog carries the new fact's id, so submitting it twice adds one fact."""
    if request.method == "GET":
        return _dialog(request, fact_id=uuid4())
    new = cleaned(NewFactForm, request.POST)
    facts.add_fact(account, new["fact_id"], new["text"])
    return HttpResponse(status=204)


@desktop_view("GET", "POST")
def edit(request: HttpRequest, account: Account, fact_id: UUID) -> HttpResponse:
    if request.method == "GET":
        return _dialog(request, fact=listing.fact(account, fact_id))
    facts.edit_fact(account, fact_id, **cleaned(WordingForm, request.POST))
    return HttpResponse(status=204)


@desktop_view("POST")
def forget(request: HttpRequest, account: Account, fact_id: UUID) -> HttpResponse:
    """Forget the fact, and offer to erase the turns that it came from."""
    if turns := [reading.turn(account, each.request_id) for each in facts.forget_fact(account, fact_id)]:
        return render(request, "recall/dialog_sources.html", {"turns": turns})
    return HttpResponse(status=204)


@desktop_view("GET", "POST", "DELETE")
def earlier_messages(request: HttpRequest, account: Account) -> HttpResponse:
    """Render the offer or its progress, after starting to read (POST) or stopping (DELETE)."""
    if request.method == "POST":
        history.start(account)
    elif request.method == "DELETE":
        history.stop(account)
    context = {"history": history.offer(account), "models": MemoryModels.current(), "followed": True}
    return render(request, "recall/history.html", context)


def _dialog(request: HttpRequest, **context: object) -> HttpResponse:
    return render(request, "recall/dialog_fact.html", {**context, "longest": limits.FACT_CHARACTERS})
