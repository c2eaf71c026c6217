"""The form in which the owner chooses the speech model."""

from contextlib import suppress
from functools import cached_property
from typing import cast
from urllib.parse import urlsplit

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from conversations import providers
from conversations.attachments.speech import transcription, wording
from conversations.llm.config import LOCAL_SPEECH, Role
from conversations.llm.connection_test import TIMEOUT_SECONDS
from conversations.log import recordings
from conversations.models import Connection
from conversations.providers import Address, Problem, ProviderError
from conversations.providers.local.download import Download
from conversations.providers.local.provider import download_of
from pippa.preferences.model_presets import preset_for
from pippa.preferences.model_secondary_forms import SecondaryForm

NO_RUNTIME = wording.FAILURES[recordings.Problem.NOT_INSTALLED]


class SpeechForm(SecondaryForm):
    """Unlike the other models, this one is often on another connection than the one that answers."""

    role = Role.SPEECH
    prefix = "speech"

    connection = forms.ChoiceField(label=_("Connection"), required=False)

    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data)
        choices = {name: f"{name} · {_host(server)}" for name, server in self.servers.items()}
        cast(forms.ChoiceField, self.fields["connection"]).choices = choices
        # The suggestions are of the answering server's models.
        self.fields["name"].widget.attrs |= {"list": False, "placeholder": "whisper-1"}
        self.initial["connection"] = self.current.connection if self.current else ""

    @cached_property
    def servers(self) -> dict[str, Address]:
        """The connections that may have `/audio/transcriptions`, by name."""
        found = (each for each in self.config.servers() if each.kind == "openai")
        return {each.connection or Connection.DEFAULT: each for each in found}

    @property
    def current(self) -> Address | None:
        with suppress(ValueError):
            return self.config.speech_model.value
        return None

    @property
    def missing_runtime(self) -> StrOrPromise:
        return "" if transcription.can_run_locally() else NO_RUNTIME

    @cached_property
    def download(self) -> Download | None:
        return download_of(self.current) if self.current else None

    def sources(self) -> dict[str, StrOrPromise]:
        on_server = {"server": _("A model on a connection")} if self.servers else {}
        return {"default": _("Off"), "local": _("Whisper, inside Pippa (970 MB)"), **on_server}

    def test(self, address: Address) -> None:
        transcription.try_model(address, TIMEOUT_SECONDS)

    def explain(self, address: Address, error: ProviderError) -> str:
        if error.problem in (Problem.BAD_KEY, Problem.NO_CREDIT) or error.problem.transient:
            return super().explain(address, error)
        return str(_("The server transcribed nothing with that model. Check that it is a speech model."))

    def save(self) -> None:
        super().save()
        if self.cleaned_data["source"] == "local":
            providers.provider_at(LOCAL_SPEECH).prepare()

    def _tested_address(
        self, source: str, name: str, shown_server: str, connection: str = ""
    ) -> Address | None:
        if source == "local":
            if self.missing_runtime:
                raise forms.ValidationError(NO_RUNTIME)
            return LOCAL_SPEECH
        if source == "server":
            self.answering = self.servers.get(connection) or next(iter(self.servers.values()))
        return super()._tested_address(source, name, shown_server="")


def _host(server: Address) -> str:
    return urlsplit(server.url or preset_for(server).url).netloc.rpartition("@")[2]
