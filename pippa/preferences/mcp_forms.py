"""The owner's forms for adding an MCP server, and for choosing how one is used."""

import re
from collections.abc import Iterator
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from conversations.tools.mcp import policies, servers
from conversations.tools.mcp.models import Consent, ListedTool, Listing
from conversations.tools.mcp.servers import Server
from pippa.accounts.models import Account

AS_TYPED = {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}


class AddServerForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=30,
        validators=[
            RegexValidator(
                r"^[A-Za-z][A-Za-z0-9-]*(_[A-Za-z0-9-]+)*\Z",
                _("Begin the name with a letter, and use only A to Z, digits and hyphens."),
            )
        ],
        widget=forms.TextInput(AS_TYPED | {"placeholder": "calendar"}),
    )
    url = forms.CharField(
        label=_("Address"),
        max_length=2000,
        widget=forms.URLInput(AS_TYPED | {"placeholder": "https://example.org/mcp"}),
    )
    headers = forms.CharField(
        label=_("Headers"),
        required=False,
        max_length=10_000,
        help_text=_("One a line, if the server needs any. They are never shown again."),
        widget=forms.Textarea(AS_TYPED | {"rows": 2, "placeholder": "Authorization: Bearer …"}),
    )

    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data, auto_id="mcp-%s")

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if any(server.name == name for server in servers.configured()):
            raise ValidationError(_("A server already has this name."))
        return name

    def clean_url(self) -> str:
        try:
            return servers.web_address(self.cleaned_data["url"])
        except ValueError:
            raise ValidationError(_("The address must begin with http:// or https://.")) from None

    def clean_headers(self) -> dict[str, str]:
        headers = {}
        for line in filter(str.strip, self.cleaned_data["headers"].splitlines()):
            name, _colon, value = map(str.strip, line.partition(":"))
            if not (value and re.match(servers.HEADER_NAME, name) and re.match(servers.HEADER_VALUE, value)):
                raise ValidationError(_("Write each header as Name: value, in plain ASCII."))
            headers[name] = value
        return headers


class ChoicesForm(forms.Form):
    shown = forms.CharField(widget=forms.HiddenInput)
    trusted = forms.BooleanField(
        label=_("Trust this server"),
        required=False,
        help_text=_("Tools that it marks as read-only then run without asking."),
    )
    members = forms.ModelMultipleChoiceField(
        Account.objects.filter(is_active=True, is_superuser=False).order_by("username"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, server: Server, listing: Listing, data: QueryDict | None = None) -> None:
        self.server, self.listing, self.tools = server, listing, listing.tools
        self.choices = policies.choices(server)
        initial = {
            "shown": servers.fingerprint([server.fingerprint, sorted(t.fingerprint for t in self.tools)]),
            "trusted": self.choices.trusted,
            "members": list(self.choices.member_ids),
        }
        super().__init__(data, initial=initial, auto_id=f"mcp-{server.fingerprint[:8]}-%s")
        for tool in self.tools:
            default = [("", _("Ask unless trusted"))] if tool.read_only else []
            self.fields[tool.name] = forms.ChoiceField(
                label=tool.own_name,
                choices=[*default, *Consent.choices],
                required=False,
                initial=self.choices.chosen(tool) or ("" if default else Consent.ASK),
            )

    def rows(self) -> Iterator[tuple[ListedTool, forms.BoundField, bool]]:
        return ((tool, self[tool.name], self.choices.has_lapsed(tool)) for tool in self.tools)

    @property
    def has_lapsed_tools(self) -> bool:
        return any(map(self.choices.has_lapsed, self.tools))

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("shown") != self.initial["shown"]:
            raise ValidationError(_("The server changed while this page was open. Look again, then save."))
        return self.cleaned_data

    def save(self) -> None:
        chosen = self.cleaned_data
        consents = [(tool, chosen[tool.name]) for tool in self.tools if tool.name in self.data]
        policies.save(self.server, trusted=chosen["trusted"], members=chosen["members"], consents=consents)
