"""The form in which the owner turns the web on, and chooses its search engine."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from conversations.tools.web import config
from conversations.tools.web.engines import ENGINES

OFF = "off"


class WebForm(forms.Form):
    """Once it is valid, `chosen` is the engine that it describes, or None for off."""

    prefix = "web"

    engine = forms.ChoiceField(
        label=_("Search engine"),
        required=False,
        choices=[(OFF, _("Off")), *((name, engine.label) for name, engine in ENGINES.items())],
        widget=forms.Select({"autocomplete": "off"}),
    )
    url = forms.CharField(
        label=_("Address"),
        required=False,
        max_length=500,
        widget=forms.TextInput({"inputmode": "url", "autocapitalize": "none", "spellcheck": "false"}),
        help_text=_("Such as http://localhost:8888. The server must have json among its formats."),
    )
    key = forms.CharField(
        label=_("Key"),
        required=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("From Brave's Search API. It is never shown again."),
    )

    def __init__(self, data: QueryDict | None = None) -> None:
        self.from_environment = config.is_set_by_environment()
        self.current = self.chosen = current = config.search_engine()
        super().__init__(data, initial={"engine": current.name, "url": current.url} if current else {})
        if current and current.key:
            self.fields["key"].help_text = _("A key is saved. Leave this empty to keep it.")

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors or self.from_environment:
            return given
        if given["engine"] in (OFF, ""):
            self.chosen = None
            return given
        saved_key = self.current.key if self.current and self.current.name == given["engine"] else ""
        try:
            self.chosen = config.build(given["engine"], given["url"], given["key"] or saved_key)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        return given
