"""The form in which the owner names a provider, its address, a key and a model."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib.sessions.backends.base import SessionBase
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from conversations import providers
from conversations.answering import status_messages
from conversations.llm import selection
from conversations.llm.config import effective_config
from conversations.providers import Address, Problem
from conversations.providers.local.download import has_runtime
from pippa.preferences.model_presets import GROUPS, PRESETS, Preset, preset_for

AS_TYPED = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}
UNSAVED_KEY = "unsaved_model_key"
"""The session's entry for a key whose Save failed."""


class ModelForm(forms.Form):
    """The model form. Once it is valid, `cleaned_data["address"]` is the model that it describes."""

    provider = forms.ChoiceField(
        label=_("Provider"),
        choices=[(label, [(preset.id, preset.label) for preset in presets]) for label, presets in GROUPS],
        widget=forms.Select({"autocomplete": "off"}),
    )
    url = forms.CharField(label=_("Address"), required=False, max_length=500, widget=forms.URLInput(AS_TYPED))
    key = forms.CharField(
        label=_("Key"),
        required=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Only if the provider asks for one. It is never shown again."),
    )
    name = forms.CharField(label=_("Model"), required=False, max_length=180, widget=forms.TextInput(AS_TYPED))

    def __init__(self, data: QueryDict | None, session: SessionBase, *, needs_name: bool = True) -> None:
        self.current = effective_config().default_connection.value
        self.session, self.needs_name = session, needs_name
        preset = preset_for(self.current)
        name = "" if preset.model else self.current.name
        initial = {"provider": preset.id, "url": self.current.shown_url or preset.url, "name": name}
        super().__init__(data, initial=initial)
        if self.current.key:
            self.fields["key"].help_text = _(
                "A key is saved. Leave this empty to keep it. A new provider or address forgets it."
            )

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        return self.current.url if url == self.current.shown_url else url

    def clean(self) -> dict[str, Any] | None:
        if not self.errors:
            self.cleaned_data["address"] = self._address(**self.cleaned_data)
        return self.cleaned_data

    def keep_key(self) -> None:
        """Hold the typed key for the next try at the same server, since a page never carries it back."""
        typed = self.cleaned_data
        if typed.get("key") and "provider" in typed and "url" in typed:
            server = _server(PRESETS[typed["provider"]], typed["url"])
            self.session[UNSAVED_KEY] = {server: typed["key"]}
            self.fields["key"].help_text = _(
                "The key that you typed is kept for this server. Leave this empty to use it."
            )

    def save(self) -> None:
        selection.choose(self.cleaned_data["address"])
        self.session.pop(UNSAVED_KEY, None)

    def _address(self, provider: str, url: str, key: str, name: str) -> Address:
        preset = PRESETS[provider]
        if preset.model:
            if not has_runtime():
                raise forms.ValidationError({"provider": status_messages.failure(Problem.NOT_INSTALLED)})
            return Address(preset.kind, preset.model)
        if not (url or preset.url):
            raise forms.ValidationError({"url": _("Give the server's address.")})
        if self.needs_name and not name:
            raise forms.ValidationError({"name": _("Name a model. “List models” shows those on offer.")})
        key = key or self.session.get(UNSAVED_KEY, {}).get(_server(preset, url), "")
        try:
            address = providers.parse_address(f"{preset.kind}:{name or 'any'}", url or preset.url, key)
        except ValueError as error:
            raise forms.ValidationError(_(str(error))) from None
        address = _without_default_url(address)
        # A saved key goes only where it went before. Otherwise a new address would be a way to read it.
        same_place = (address.kind, address.url) == (
            self.current.kind,
            _without_default_url(self.current).url,
        )
        return replace(address, key=self.current.key) if same_place and not key else address


def _without_default_url(address: Address) -> Address:
    """Leave a provider's default address empty, which keeps its key from other providers' models."""
    preset = preset_for(address)
    return replace(address, url="") if preset.is_default_url and address.url == preset.url else address


def _server(preset: Preset, url: str) -> str:
    """Return the scheme, host and port, so that correcting the path does not lose a key."""
    try:
        parts = urlsplit(url or preset.url)
    except ValueError:
        return url
    return f"{parts.scheme}://{parts.netloc}"
