from dataclasses import replace
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from conversations import choice, providers
from conversations.providers import Address

PROVIDERS = {
    "ollama": "Ollama",
    "openai": _("OpenAI, or a compatible server"),
    "anthropic": "Anthropic",
    providers.BUILT_IN.kind: _("The small built-in model"),
}
AS_TYPED = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


class ModelForm(forms.Form):
    """Once it is valid, `cleaned_data["address"]` is the model that it describes."""

    provider = forms.ChoiceField(label=_("Provider"), choices=PROVIDERS)
    url = forms.CharField(
        label=_("Address"),
        required=False,
        max_length=500,
        widget=forms.URLInput(AS_TYPED),
        help_text=_(
            "Leave it empty for OpenAI, Anthropic, or Ollama on Pippa's own machine. "
            "A compatible server's address ends in /v1."
        ),
    )
    key = forms.CharField(
        label=_("Key"),
        required=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Only if the provider asks for one. It is never shown again."),
    )
    name = forms.CharField(label=_("Model"), required=False, max_length=180, widget=forms.TextInput(AS_TYPED))

    def __init__(self, data: QueryDict | None = None, *, needs_name: bool = True) -> None:
        self.current, self.needs_name = choice.default_model(), needs_name
        name = "" if choice.is_built_in(self.current) else self.current.name
        super().__init__(data, initial={"provider": self.current.kind, "url": self.current.url, "name": name})
        if self.current.key:
            self.fields["key"].help_text = _(
                "A key is saved. Leave this empty to keep it. A new provider or address forgets it."
            )

    def clean(self) -> dict[str, Any] | None:
        if not self.errors:
            self.cleaned_data["address"] = self._address(**self.cleaned_data)
        return self.cleaned_data

    def _address(self, provider: str, url: str, key: str, name: str) -> Address:
        if provider == providers.BUILT_IN.kind:
            return providers.BUILT_IN
        if self.needs_name and not name:
            raise forms.ValidationError({"name": _("Name a model. “List models” shows those on offer.")})
        try:
            address = providers.parse_address(f"{provider}:{name or 'any'}", url, key)
        except ValueError as error:
            raise forms.ValidationError(_(str(error))) from None
        # A saved key goes only where it went before. Otherwise a new address would be a way to read it.
        same_place = (address.kind, address.url) == (self.current.kind, self.current.url)
        return replace(address, key=self.current.key) if same_place and not key else address
