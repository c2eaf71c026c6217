"""Choosing the model. Everyone sees which one answers; only the owner sees where it is, or changes it."""

from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from conversations import choice, providers, voice
from conversations.providers import Address, ProviderError
from conversations.trial import try_model
from conversations.web.access import desktop_view
from pippa.accounts.models import Account
from pippa.preferences.access import require_owner
from pippa.preferences.model_form import ModelForm


@sensitive_post_parameters()
@desktop_view("GET", "POST")
def page(request: HttpRequest, account: Account) -> HttpResponse:
    if request.method == "POST":
        require_owner(account)
    form = ModelForm(None if settings.PIPPA_MODEL else request.POST or None)
    if form.is_valid():
        choice.choose(form.cleaned_data["address"])
        messages.success(request, _("Saved. Pippa's next answer comes from this model."))
        return redirect("settings-model")
    context = {
        "form": form,
        "model": str(form.current),
        "built_in": form.current == providers.BUILT_IN,
        "from_environment": bool(settings.PIPPA_MODEL),
    }
    return render(request, "settings/model.html", context)


@desktop_view("POST")
def on_offer(request: HttpRequest, account: Account) -> HttpResponse:
    form = ModelForm(request.POST, needs_name=False)
    return _probe(request, account, form, "names", providers.list_models)


@desktop_view("POST")
def trial(request: HttpRequest, account: Account) -> HttpResponse:
    return _probe(request, account, ModelForm(request.POST), "greeting", try_model)


def _probe(
    request: HttpRequest, account: Account, form: ModelForm, finding: str, ask: Callable[[Address], object]
) -> HttpResponse:
    """Ask the model in the form, which has not been saved, and draw what came of it."""
    require_owner(account)
    context: dict[str, object] = {"form": form}
    if settings.PIPPA_MODEL or form.is_valid():
        try:
            context = {finding: ask(form.current if settings.PIPPA_MODEL else form.cleaned_data["address"])}
        except ProviderError as error:
            context = {"failure": voice.failure(error.problem), "detail": error.detail}
    return render(request, "settings/model_finding.html", context)
