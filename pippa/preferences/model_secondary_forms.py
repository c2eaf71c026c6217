"""The forms in which the owner chooses the models for summaries and for embeddings."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, cast
from urllib.parse import urlsplit

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from conversations import providers
from conversations.llm import selection
from conversations.llm.config import LOCAL_EMBEDDINGS, Role, Source, effective_config
from conversations.llm.connection_test import try_embedding, try_model
from conversations.providers import Address, ProviderError
from conversations.providers.local.download import Download, has_runtime
from conversations.providers.local.provider import download_of
from conversations.recall.index import embeddings
from pippa.preferences.model_diagnosis import explain, explain_embedding
from pippa.preferences.model_form import AS_TYPED
from pippa.preferences.model_presets import preset_for

NO_RUNTIME = _(
    "This needs torch and transformers, which are not installed. "
    "Run scripts/setup --local, or install Pippa's “local” extra, and restart Pippa."
)


class SecondaryForm(forms.Form):
    """A model that works beside the answering one. The form is valid only if that model passes its test."""

    role: ClassVar[Role]
    prefix: str

    source = forms.ChoiceField(label=_("Use"), widget=forms.Select({"autocomplete": "off"}))
    name = forms.CharField(
        label=_("Its name"),
        required=False,
        max_length=180,
        widget=forms.TextInput(AS_TYPED | {"list": "server-models"}),
    )
    shown_server = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None = None) -> None:
        self.config = effective_config()
        self.answering = self.config.answering_model.value
        self.variable = self.config.overriding_variable(self.role)
        self.suspended = "" if self.variable else self.config.suspended_choice(self.role)
        self.failure_detail = ""
        super().__init__(data, initial=self._initial())
        cast(forms.ChoiceField, self.fields["source"]).choices = self.sources()

    @property
    def current(self) -> Address | None:
        """The model in use, unless that is the default."""
        raise NotImplementedError

    @property
    def is_elsewhere(self) -> bool:
        """Whether it is on a server other than the answering model's, which this form cannot show."""
        model = self.current
        return bool(
            model and not selection.is_built_in(model) and model.connection != self.answering.connection
        )

    def sources(self) -> dict[str, StrOrPromise]:
        raise NotImplementedError

    def test(self, address: Address) -> None:
        raise NotImplementedError

    def explain(self, address: Address, error: ProviderError) -> str:
        return explain(address, error)

    @property
    def server(self) -> str:
        """The answering model's host and port, or nothing if it runs inside Pippa."""
        if selection.is_built_in(self.answering):
            return ""
        return urlsplit(self.answering.url or preset_for(self.answering).url).netloc.rpartition("@")[2]

    def clean(self) -> dict[str, Any] | None:
        if self.variable:
            raise forms.ValidationError(
                _("%(name)s is set, and wins over this page.") % {"name": self.variable}
            )
        if not self.errors:
            self.cleaned_data["address"] = self._tested_address(**self.cleaned_data)
        return self.cleaned_data

    def save(self) -> None:
        selection.choose_for(self.role, self.cleaned_data["address"])

    def _initial(self) -> dict[str, str]:
        initial = {"source": "default", "shown_server": self.server}
        if self.current and selection.is_built_in(self.current):
            return initial | {"source": "local"}
        return initial | {"source": "server", "name": self.current.name} if self.current else initial

    def _tested_address(self, source: str, name: str, shown_server: str) -> Address | None:
        if source == "default":
            return None
        if source == "local":
            # Its download takes minutes, so the page shows how that goes in place of a test.
            if not has_runtime():
                raise forms.ValidationError(NO_RUNTIME)
            return LOCAL_EMBEDDINGS
        if shown_server not in ("", self.server):
            raise forms.ValidationError(_("The server has changed since this page was loaded. Reload it."))
        if not name:
            raise forms.ValidationError(_("Give the model's name."))
        address = replace(self.answering, name=name)
        try:
            self.test(address)
        except ProviderError as error:
            self.failure_detail = error.detail
            raise forms.ValidationError(self.explain(address, error)) from None
        return address

    def _server_source(self) -> dict[str, StrOrPromise]:
        return {"server": _("A model at %(server)s") % {"server": self.server}} if self.server else {}


class SummariesForm(SecondaryForm):
    role = Role.SUMMARIES
    prefix = "summaries"

    @property
    def current(self) -> Address | None:
        setting = self.config.summary_model
        return None if setting.source is Source.DEFAULT else setting.value

    def sources(self) -> dict[str, StrOrPromise]:
        return {"default": _("The model that answers"), **self._server_source()}

    def test(self, address: Address) -> None:
        try_model(address)


class EmbeddingsForm(SecondaryForm):
    role = Role.EMBEDDINGS
    prefix = "embeddings"

    @property
    def current(self) -> Address | None:
        # The page has a warning of its own for a variable whose model has no address.
        with suppress(ValueError):
            return self.config.embedding_model.value
        return None

    @property
    def missing_runtime(self) -> StrOrPromise:
        return "" if has_runtime() else NO_RUNTIME

    @cached_property
    def download(self) -> Download | None:
        return download_of(self.current) if self.current else None

    @cached_property
    def progress(self) -> embeddings.Progress | None:
        return embeddings.progress()

    def sources(self) -> dict[str, StrOrPromise]:
        # Anthropic has no embedding models.
        on_server = {} if self.answering.kind == "anthropic" else self._server_source()
        return {"default": _("Off"), "local": _("A multilingual model inside Pippa (480 MB)"), **on_server}

    def test(self, address: Address) -> None:
        try_embedding(address)

    def explain(self, address: Address, error: ProviderError) -> str:
        return explain_embedding(address, error)

    def save(self) -> None:
        super().save()
        if self.cleaned_data["source"] == "local":
            # A separate worker would download it too, but out of this page's sight.
            providers.provider_at(LOCAL_EMBEDDINGS).prepare()
        embeddings.apply_settings()
