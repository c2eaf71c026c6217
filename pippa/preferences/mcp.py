"""The MCP section of the owner's Tools page. It contacts no server: the workers do."""

from typing import Any

from django.contrib import messages
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django_htmx.http import HttpResponseClientRedirect

from conversations.tools.mcp import listings, servers
from conversations.tools.mcp.models import AddedServer, Listing, Policy
from conversations.web.access import desktop_view
from conversations.workers import jobs
from pippa.accounts.models import Account
from pippa.preferences.access import require_owner
from pippa.preferences.mcp_forms import AddServerForm, ChoicesForm


def section() -> dict[str, Any]:
    """Return what `settings/mcp.html` needs, as `mcp`."""
    try:
        servers.from_file()
        bad_file = ""
    except servers.BadFile as error:
        bad_file = str(error)
    configured = servers.configured()
    stored = listings.stored(configured)
    forms = [ChoicesForm(server, stored[server.name]) for server in configured]
    return {"bad_file": bad_file, "forms": forms, "add_form": AddServerForm()}


@sensitive_post_parameters()
@desktop_view("POST")
def add(request: HttpRequest, account: Account) -> HttpResponse:
    require_owner(account)
    form = AddServerForm(request.POST)
    if form.is_valid():
        AddedServer.objects.get_or_create(name=form.cleaned_data["name"], defaults=form.cleaned_data)
    elif "HX-Request" in request.headers:
        # Only the errors are sent, so that the headers stay in their box and are never sent back.
        return render(request, "settings/mcp_errors.html", {"form": form})
    else:
        _report(request, form)
    return _back(request)


@desktop_view("POST")
def choose(request: HttpRequest, account: Account) -> HttpResponse:
    require_owner(account)
    form = ChoicesForm(*_named(request.POST), request.POST)
    if form.is_valid():
        form.save()
        messages.success(request, _("Saved."))
    else:
        _report(request, form)
    return _back(request)


@desktop_view("POST")
def check(request: HttpRequest, account: Account) -> HttpResponse:
    require_owner(account)
    listings.check_soon(_named(request.POST)[0])
    return _back(request)


@desktop_view("GET")
def checked(request: HttpRequest, account: Account) -> HttpResponse:
    """Send the server's card once its check has ended, and nothing until then."""
    require_owner(account)
    server, listing = _named(request.GET)
    if listing.checked_at is None:
        return HttpResponse(status=204)
    return render(request, "settings/mcp_server.html", {"form": ChoicesForm(server, listing)})


@desktop_view("POST")
def remove(request: HttpRequest, account: Account) -> HttpResponse:
    require_owner(account)
    server, _listing = _named(request.POST)
    if not server.in_file:
        Policy.objects.filter(name=server.name).delete()
        AddedServer.objects.filter(name=server.name).delete()
        Listing.objects.filter(fingerprint=server.fingerprint).delete()
        # A key in its address or headers would stay in the database file's free pages.
        jobs.request("scrub", jobs.WHOLE_ENGINE)
    return _back(request)


def _named(data: QueryDict) -> tuple[servers.Server, Listing]:
    for server in servers.configured():
        if server.name == data.get("server"):
            return server, listings.stored([server])[server.name]
    raise Http404


def _back(request: HttpRequest) -> HttpResponse:
    respond = HttpResponseClientRedirect if "HX-Request" in request.headers else redirect
    return respond(reverse("settings-tools"))


def _report(request: HttpRequest, form: Form) -> None:
    messages.error(request, " ".join(str(error) for errors in form.errors.values() for error in errors))


urlpatterns = [
    path("add", add, name="settings-mcp-add"),
    path("choose", choose, name="settings-mcp-choose"),
    path("check", check, name="settings-mcp-check"),
    path("checked", checked, name="settings-mcp-checked"),
    path("remove", remove, name="settings-mcp-remove"),
]
