"""The model's settings page. Everyone sees which one answers; only the owner sees where, or changes it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django_htmx.http import HttpResponseClientRedirect

from conversations import providers
from conversations.llm import selection
from conversations.llm.config import Source, effective_config
from conversations.llm.connection_test import try_model
from conversations.providers import Address, ProviderError
from conversations.providers.local.download import has_runtime
from conversations.providers.local.provider import download_of
from conversations.recall.index import embeddings
from conversations.web.access import desktop_view
from pippa.accounts.models import Account
from pippa.preferences.access import require_owner
from pippa.preferences.model_diagnosis import explain
from pippa.preferences.model_form import ModelForm
from pippa.preferences.model_presets import PRESETS
from pippa.preferences.model_secondary_forms import EmbeddingsForm, SecondaryForm, SummariesForm
from pippa.preferences.speech_form import SpeechForm


@sensitive_post_parameters()
@desktop_view("GET", "POST")
def page(request: HttpRequest, account: Account) -> HttpResponse:
    if request.method == "POST":
        require_owner(account)
        if not _is_set_by_environment():
            return _save(request)
    return _page(request, ModelForm(None, request.session))


@desktop_view("GET")
def status(request: HttpRequest, account: Account) -> HttpResponse:
    return render(request, "settings/model_status.html", _status(selection.default_model()))


@sensitive_post_parameters()
@desktop_view("POST")
def list_models(request: HttpRequest, account: Account) -> HttpResponse:
    form = ModelForm(request.POST, request.session, needs_name=False)
    return _probe(request, account, form, "names", providers.list_models)


@sensitive_post_parameters()
@desktop_view("POST")
def test_connection(request: HttpRequest, account: Account) -> HttpResponse:
    return _probe(request, account, ModelForm(request.POST, request.session), "greeting", try_model)


@desktop_view("GET")
def names(request: HttpRequest, account: Account) -> HttpResponse:
    """Suggest the answering server's models. A name can be typed without them, so a failure is not shown."""
    require_owner(account)
    offered = []
    with suppress(ProviderError):
        offered = providers.list_models(selection.default_model())
    return render(request, "settings/model_names.html", {"names": offered})


@desktop_view("POST")
def save_secondary(request: HttpRequest, account: Account, form_class: type[SecondaryForm]) -> HttpResponse:
    """Test the model chosen for summaries, embeddings or speech and save it, or say what is wrong."""
    require_owner(account)
    form, in_place = form_class(request.POST), "HX-Request" in request.headers
    if form.is_valid():
        form.save()
        messages.success(request, _("Saved."))
        return (HttpResponseClientRedirect if in_place else redirect)(reverse("settings-model"))
    if in_place:
        return render(request, "settings/model_secondary_finding.html", {"form": form})
    return _page(request, ModelForm(None, request.session), **{form.prefix: form})


@desktop_view("GET")
def embeddings_status(request: HttpRequest, account: Account) -> HttpResponse:
    require_owner(account)
    return render(request, "settings/model_embeddings_status.html", {"form": EmbeddingsForm()})


@desktop_view("GET")
def speech_status(request: HttpRequest, account: Account) -> HttpResponse:
    require_owner(account)
    return render(request, "settings/model_speech_status.html", {"form": SpeechForm()})


def _is_set_by_environment() -> bool:
    return effective_config().default_connection.source is Source.ENVIRONMENT


def _save(request: HttpRequest) -> HttpResponse:
    """Test the model in the form and save it, or say what is wrong."""
    form, in_place = ModelForm(request.POST, request.session), "HX-Request" in request.headers
    finding: dict[str, Any] = {}
    if form.is_valid():
        address = form.cleaned_data["address"]
        if selection.is_built_in(address):
            # Its download takes minutes, so the page shows how that goes in place of a test.
            providers.provider_at(address).prepare()
        elif "untested" not in request.POST:
            finding = _ask(address, "greeting", try_model)
        if "failure" not in finding:
            form.save()
            if embeddings.is_on():
                embeddings.apply_settings()
            messages.success(request, _("Saved. Pippa's next answer comes from this model."))
            return (HttpResponseClientRedirect if in_place else redirect)(reverse("settings-model"))
        finding["unsaved"] = True
    if in_place:
        return render(request, "settings/model_finding.html", finding or {"form": form})
    form.keep_key()
    return _page(request, form, **finding)


def _probe(
    request: HttpRequest, account: Account, form: ModelForm, name: str, question: Callable[[Address], object]
) -> HttpResponse:
    """Send `question` to the unsaved model in the form, and render the result."""
    require_owner(account)
    finding: dict[str, Any] = {"form": form}
    if _is_set_by_environment():
        finding = _ask(form.current, name, question)
    elif form.is_valid():
        finding = _ask(form.cleaned_data["address"], name, question)
    return render(request, "settings/model_finding.html", finding)


def _ask(address: Address, name: str, question: Callable[[Address], object]) -> dict[str, Any]:
    try:
        return {name: question(address)}
    except ProviderError as error:
        return {"failure": explain(address, error), "detail": error.detail}


def _page(request: HttpRequest, form: ModelForm, **finding: Any) -> HttpResponse:
    context = {
        "form": form,
        "presets": PRESETS.values(),
        "from_environment": _is_set_by_environment(),
        "unused_settings": effective_config().unused_variables(),
        "embeddings": EmbeddingsForm(),
        "summaries": SummariesForm(),
        "speech": SpeechForm(),
    }
    return render(request, "settings/model.html", context | _status(selection.default_model()) | finding)


def _status(model: Address) -> dict[str, Any]:
    return {
        "model": model,
        "built_in": model == providers.BUILT_IN,
        "lacks_runtime": selection.is_built_in(model) and not has_runtime(),
        "download": download_of(model),
    }
