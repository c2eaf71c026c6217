"""Desktop views for the Files page, and the page on which many conversations are selected."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from conversations import reading
from conversations.browsing import files
from conversations.web.access import cleaned, desktop_view
from conversations.web.forms import ListingForm
from pippa.accounts.models import Account

PAGE_ROWS = 100


class FilesForm(forms.Form):
    order = forms.ChoiceField(choices=files.Order.choices, required=False)
    cursor = forms.CharField(required=False)


@desktop_view("GET")
def files_page(request: HttpRequest, account: Account) -> HttpResponse:
    asked = cleaned(FilesForm, request.GET)
    order = asked["order"] or files.Order.NEWEST
    page = files.page(account, order=order, cursor=asked["cursor"])
    return render(
        request, "browsing/files.html", {"page": page, "order": order, "orders": files.Order.choices}
    )


@desktop_view("GET")
def selection_page(request: HttpRequest, account: Account) -> HttpResponse:
    asked = cleaned(ListingForm, request.GET)
    page = reading.conversations(
        account, limit=PAGE_ROWS, cursor=asked["cursor"], archived=asked["archived"], superseded=False
    )
    context = {"page": page, "archived": asked["archived"], "projects": reading.projects(account)}
    return render(request, "browsing/selection.html", context)
