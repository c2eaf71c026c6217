"""The owner's settings page for tools, and the actions of its section on the web."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django_htmx.http import HttpResponseClientRedirect

from conversations.tools.web import config
from conversations.tools.web.engines import TEST_QUERY, SearchError
from conversations.web.access import desktop_view
from pippa.accounts.models import Account
from pippa.preferences import mcp
from pippa.preferences.access import require_owner
from pippa.preferences.web_form import WebForm


@desktop_view("GET")
def page(request: HttpRequest, account: Account) -> HttpResponse:
    require_owner(account)
    return render(request, "settings/tools.html", {"web": WebForm(), "mcp": mcp.section()})


@sensitive_post_parameters()
@desktop_view("POST")
def save_web(request: HttpRequest, account: Account) -> HttpResponse:
    require_owner(account)
    form, in_place = WebForm(request.POST), "HX-Request" in request.headers
    if not form.is_valid():
        template = "settings/tools_web_finding.html" if in_place else "settings/tools.html"
        return render(request, template, {"web": form, "mcp": mcp.section()})
    if not form.from_environment:
        config.choose(form.chosen)
        messages.success(request, _("Saved. The web is on.") if form.chosen else _("Saved. The web is off."))
    return (HttpResponseClientRedirect if in_place else redirect)(reverse("settings-tools"))


@sensitive_post_parameters()
@desktop_view("POST")
def test_web(request: HttpRequest, account: Account) -> HttpResponse:
    """Search once through the engine in the form, without saving it."""
    require_owner(account)
    form = WebForm(request.POST)
    finding: dict[str, object] = {"web": form}
    if form.is_valid() and form.chosen:
        try:
            finding |= {"tested": True, "hits": form.chosen.search(TEST_QUERY)}
        except SearchError as error:
            finding["failure"] = str(error)
    return render(request, "settings/tools_web_finding.html", finding)
