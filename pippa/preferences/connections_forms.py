"""The forms in which the owner describes a connection, and gives each job a model."""

from dataclasses import replace
from typing import Any, cast

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from conversations import providers
from conversations.llm import model_lists
from conversations.llm.config import LOCAL_EMBEDDINGS, Role, effective_config
from conversations.llm.connection_test import try_embedding, try_model
from conversations.llm.offers import Offers
from conversations.models import Connection
from conversations.providers import Address, ProviderError
from pippa.errors import Refusal
from pippa.preferences import connections
from pippa.preferences.model_diagnosis import explain, explain_embedding
from pippa.preferences.model_form import AS_TYPED
from pippa.preferences.model_presets import GROUPS

PROVIDER_CHOICES = [
    (label, choices)
    for label, presets in GROUPS
    if (choices := [(each.id, each.label) for each in presets if each.id in connections.PROVIDERS])
]


class ModelNames(forms.MultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        """Take any name, since a server's list can change between the page and its Save."""
        return len(value) <= 200 and value.isprintable()


class ConnectionForm(forms.Form):
    """A new connection, or changes to `entry`. Once it is valid, `server` is where it is."""

    name = forms.CharField(
        label=_("Name"),
        max_length=Connection.NAME_CHARACTERS,
        widget=forms.TextInput(AS_TYPED),
        help_text=_("Its models are listed under this name, which cannot be changed later."),
    )
    provider = forms.ChoiceField(
        label=_("Provider"), choices=PROVIDER_CHOICES, widget=forms.Select({"autocomplete": "off"})
    )
    url = forms.CharField(label=_("Address"), required=False, max_length=500, widget=forms.URLInput(AS_TYPED))
    key = forms.CharField(
        label=_("Key"),
        required=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Only if the provider asks for one. It is never shown again."),
    )
    forget_key = forms.BooleanField(label=_("Forget the saved key"), required=False)
    private = forms.BooleanField(
        label=_("Private"),
        required=False,
        help_text=_(
            "What is said to it goes to no connection that is not private, even as a summary or a fact. "
            "Pippa takes your word for it: choose this for a server that you run yourself."
        ),
    )
    members = forms.ChoiceField(
        label=_("Members may use"),
        choices={"all": _("All its models"), "chosen": _("Only those that I choose")},
        help_text=_("They may always use the model that answers by default."),
    )
    member_models = ModelNames(
        label=_("Models for members"), required=False, widget=forms.CheckboxSelectMultiple
    )

    server: Address

    def __init__(self, data: QueryDict | None, entry: connections.Entry | None = None) -> None:
        self.entry = entry
        super().__init__(data, initial=self._initial())
        for name in self._fields_left_out():
            del self.fields[name]
        if "forget_key" in self.fields:
            self.fields["key"].help_text = _(
                "A key is saved. Leave this empty to keep it. A new provider or address forgets it."
            )
        if entry and data is None:
            (listed,) = model_lists.of_each([connections.server_of(entry.name)])
            names = dict.fromkeys([*(entry.member_models or ()), *(listed or ())])
            cast(ModelNames, self.fields["member_models"]).choices = {name: name for name in names}

    @property
    def has_moved(self) -> bool:
        """Whether its address or key is one that has not been saved."""
        return not self.entry or self.server != connections.server_of(self.entry.name)

    def clean(self) -> dict[str, Any] | None:
        if not self.errors:
            try:
                self.server = self._server()
            except Refusal as refusal:
                raise forms.ValidationError(refusal.message) from None
        return self.cleaned_data

    def save(self) -> None:
        typed = self.cleaned_data
        if not self.entry:
            connections.add(typed["name"], **self._location(), private=typed["private"])
            return
        for_members = typed["member_models"] if typed["members"] == "chosen" else None
        connections.change(
            self.entry.name, **self._location(), private=typed["private"], member_models=for_members
        )

    def _initial(self) -> dict[str, Any]:
        if self.entry is None:
            first = next(iter(connections.PROVIDERS.values()))
            return {"provider": first.id, "url": first.url, "name": first.id}
        return vars(self.entry) | {"members": "all" if self.entry.member_models is None else "chosen"}

    def _fields_left_out(self) -> list[str]:
        if self.entry is None:
            return ["forget_key", "members", "member_models"]
        if self.entry.default:
            return ["name", "provider", "url", "key", "forget_key"]
        return ["name"] if self.entry.has_key else ["name", "forget_key"]

    def _location(self) -> dict[str, Any]:
        typed = self.cleaned_data
        location = {name: typed[name] for name in ("provider", "url") if name in typed}
        return location | ({"key": typed["key"]} if typed.get("key") or typed.get("forget_key") else {})

    def _server(self) -> Address:
        if self.entry is None:
            return connections.server_to_add(self.cleaned_data["name"], **self._location())
        return connections.server_after(self.entry.name, **self._location())


JOBS: dict[Role, tuple[StrOrPromise, StrOrPromise, StrOrPromise | None]] = {
    Role.ANSWERS: (_("Answers"), _("For every conversation that has no model of its own."), None),
    Role.SUMMARIES: (
        _("Summaries, titles and facts"),
        _("Everyone's conversations are sent to it. Private ones are only if it is private too."),
        _("The model that answers"),
    ),
    Role.EMBEDDINGS: (
        _("Recall by meaning"),
        _("An embedding model. Everyone's messages are sent to it, old ones too, and a provider may charge."),
        _("Off"),
    ),
}
"""Each job's label, its help, and the name of having no model chosen."""


class JobsForm(forms.Form):
    """A model for each job, from any connection. It is valid only if the new ones pass their tests.

    A choice that ends in a colon is a connection, and the field beside it has the model's name.
    """

    def __init__(self, data: QueryDict | None, offers: Offers | None = None) -> None:
        super().__init__(data)
        self.config, self.current = effective_config(), connections.choices()
        self.failure_detail = ""
        for role, (label, help_text, _none) in JOBS.items():
            job = role.name.lower()
            variable = role is not Role.ANSWERS and self.config.overriding_variable(role)
            if variable:
                help_text = _("%(name)s is set, and wins over this page.") % {"name": variable}
            self.fields[job] = forms.CharField(
                label=label,
                help_text=help_text,
                initial=self.current[job],
                required=False,
                disabled=bool(variable),
                max_length=200,
                widget=forms.Select({"autocomplete": "off"}, self._choices(role, offers) if offers else ()),
            )
            self.fields[f"{job}_name"] = forms.CharField(
                label=_("Its name"), required=False, max_length=140, widget=forms.TextInput(AS_TYPED)
            )

    @property
    def rows(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[role.name.lower()], self[f"{role.name.lower()}_name"]) for role in JOBS]

    def clean(self) -> dict[str, Any]:
        return {} if self.errors else {role.name.lower(): self._tested(role) for role in JOBS}

    def save(self) -> None:
        connections.choose(self.cleaned_data)

    def _choices(self, role: Role, offers: Offers) -> list[Any]:
        none, current = JOBS[role][2], self.current[role.name.lower()]
        plain: dict[str, StrOrPromise] = {"": none} if none else {}
        if role is Role.EMBEDDINGS:
            plain[str(LOCAL_EMBEDDINGS)] = _("A multilingual model inside Pippa (480 MB)")
        groups, listed = [], dict(offers.by_connection)
        for server in self.config.servers():
            name = server.connection or Connection.DEFAULT
            is_built_in = server.kind == providers.BUILT_IN.kind
            if role is Role.EMBEDDINGS and (is_built_in or server.kind == "anthropic"):
                continue
            prefix = str(replace(server, name=""))
            models: dict[str, StrOrPromise] = {each.id: each.name for each in listed.get(name, ())}
            if current.startswith(prefix):
                models.setdefault(current, current.removeprefix(prefix))
            if not is_built_in:
                models[prefix] = _("Another, by its name…")
            label = server.connection or str(_("Default connection"))
            groups.append((label, [(id_, f"{each} · {label}") for id_, each in models.items()]))
        if not any(current == id_ for _label, models in groups for id_, _name in models):
            plain.setdefault(current, current)
        return [*plain.items(), *groups]

    def _tested(self, role: Role) -> str:
        job = role.name.lower()
        model_id: str = self.cleaned_data[job]
        if model_id.endswith(":"):
            if not self.cleaned_data[f"{job}_name"]:
                raise forms.ValidationError(_("Give the model's name."))
            model_id += self.cleaned_data[f"{job}_name"]
        model = self.config.locate(model_id)
        # One inside Pippa may take minutes to download. `connections.choose` refuses one that is not found.
        if model and model_id != self.current[job] and model.kind != providers.BUILT_IN.kind:
            test, cause = (
                (try_embedding, explain_embedding) if role is Role.EMBEDDINGS else (try_model, explain)
            )
            try:
                test(model)
            except ProviderError as error:
                self.failure_detail = error.detail
                raise forms.ValidationError(f"{JOBS[role][0]}: {cause(model, error)}") from None
        return model_id
