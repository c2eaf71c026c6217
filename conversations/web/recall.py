"""Desktop views for the search page and the "What Pippa saw" dialog."""

from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from conversations import limits, reading
from conversations.memory import inspection
from conversations.recall.search import results
from conversations.recall.search.filters import NO_FILTERS, Filters, Speaker
from conversations.web.access import cleaned, desktop_view
from conversations.web.context_chart import Bar
from conversations.web.steps import ShownSteps
from pippa.accounts.models import Account
from pippa.base.text import storable


class PageForm(forms.Form):
    limit = forms.IntegerField(required=False, min_value=1, max_value=limits.PAGE_SIZE)
    cursor = forms.CharField(required=False)
    since = forms.DateField(required=False)
    until = forms.DateField(required=False)
    speaker = forms.ChoiceField(choices=Speaker.choices, required=False)
    project = forms.UUIDField(required=False)


class AttemptForm(forms.Form):
    attempt = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)


@desktop_view("GET")
def search_page(request: HttpRequest, account: Account) -> HttpResponse:
    query = storable(request.GET.get("q", "")).strip()
    asked = cleaned(PageForm, request.GET)
    too_long = len(query) > results.LONGEST_QUERY
    project = asked["project"] and reading.project(account, asked["project"])
    filters = Filters(asked["since"], asked["until"], asked["speaker"], project)
    paging = {"limit": asked["limit"] or results.PAGE, "cursor": asked["cursor"]}
    page = results.search(account, "" if too_long else query, filters=filters, **paging)
    context = {"query": query, "too_long": too_long, "longest": results.LONGEST_QUERY, "page": page}
    context |= {"filters": filters, "filtered": filters != NO_FILTERS, "speakers": Speaker.choices}
    context["projects"] = reading.projects(account)
    return render(request, "recall/search.html", context)


@desktop_view("GET")
def saw(request: HttpRequest, account: Account, request_id: UUID) -> HttpResponse:
    turn = reading.turn(account, request_id)
    attempt = cleaned(AttemptForm, request.GET)["attempt"]
    seen = inspection.for_turn(turn, attempt)
    context = {
        "seen": seen,
        "bar": Bar(seen),
        "turn": turn,
        "steps": ShownSteps(reading.steps(turn, attempt)),
    }
    return render(request, "recall/saw.html", context)
