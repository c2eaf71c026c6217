"""The owner's pages for connections and each job's model, and everyone's table of tokens."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django_htmx.http import HttpResponseClientRedirect

from conversations import providers
from conversations.llm import model_lists, offers, usage
from conversations.providers import Address, ProviderError
from conversations.recall.index import embeddings
from conversations.web.access import desktop_view
from pippa.accounts.models import Account
from pippa.base.text import storable
from pippa.errors import Refusal
from pippa.preferences import connections
from pippa.preferences.access import require_owner
from pippa.preferences.connections_forms import ConnectionForm, JobsForm
from pippa.preferences.model_diagnosis import explain
from pippa.preferences.model_presets import PRESETS

FINDING = "settings/connection_finding.html"


@desktop_view("GET")
def page(request: HttpRequest, account: Account) -> HttpResponse:
    require_owner(account)
    rows = [(entry, PRESETS.get(entry.provider)) for entry in connections.listed()]
    return render(request, "settings/connections.html", {"rows": rows})


@sensitive_post_parameters()
@desktop_view("GET", "POST")
def edit(request: HttpRequest, account: Account, name: str = "") -> HttpResponse:
    """Add a connection, or change the named one. A new address or key is tested before it is saved."""
    require_owner(account)
    entry = connections.entry(storable(name)) if name else None
    if request.method == "GET":
        context = {"form": ConnectionForm(None, entry), "presets": connections.PROVIDERS.values()}
        return render(request, "settings/connection.html", context)
    form = ConnectionForm(request.POST, entry)
    if not form.is_valid():
        return render(request, FINDING, {"form": form})
    if "test" in request.POST:
        return render(request, FINDING, _test(form.server))
    if form.has_moved and "untested" not in request.POST and "failure" in (finding := _test(form.server)):
        return render(request, FINDING, finding | {"unsaved": True})
    return _save(request, form)


@desktop_view("POST")
def remove(request: HttpRequest, account: Account, name: str) -> HttpResponse:
    require_owner(account)
    connections.remove(storable(name))
    messages.success(request, _("The connection has been removed."))
    return HttpResponseClientRedirect(reverse("settings-connections"))


@desktop_view("GET", "POST")
def jobs(request: HttpRequest, account: Account) -> HttpResponse:
    """The page asks for this form once it is drawn, since a server may be slow to list its models."""
    require_owner(account)
    if request.method == "GET":
        context = {"form": JobsForm(None, offers.for_account(account)), "progress": embeddings.progress()}
        return render(request, "settings/connections_jobs.html", context)
    form = JobsForm(request.POST)
    return _save(request, form) if form.is_valid() else render(request, FINDING, {"form": form})


@desktop_view("GET")
def tokens(request: HttpRequest, account: Account) -> HttpResponse:
    return render(request, "settings/usage.html", {"rows": usage.visible_to(account)})


def _test(server: Address) -> dict[str, Any]:
    """Ask for its models, which costs no tokens."""
    if server.kind == providers.BUILT_IN.kind:
        return {"names": [server.name]}
    try:
        return {"names": model_lists.fetch(server)}
    except ProviderError as error:
        return {"failure": explain(server, error), "detail": error.detail}


def _save(request: HttpRequest, form: ConnectionForm | JobsForm) -> HttpResponse:
    try:
        form.save()
    except Refusal as refusal:
        return render(request, FINDING, {"failure": refusal.message})
    messages.success(request, _("Saved."))
    return HttpResponseClientRedirect(reverse("settings-connections"))


urlpatterns = [
    path("", page, name="settings-connections"),
    path("add", edit, name="settings-connection-add"),
    path("jobs", jobs, name="settings-jobs"),
    path("usage", tokens, name="settings-usage"),
    path("<str:name>/", edit, name="settings-connection"),
    path("<str:name>/remove", remove, name="settings-connection-remove"),
]
