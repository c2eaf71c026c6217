"""Add, change and remove connections, and choose each job's model. The API and the pages both call these.

The caller checks that the person is an owner. What cannot be done raises a `Refusal`, and changes nothing.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from conversations import providers
from conversations.attachments.speech import transcription
from conversations.llm import model_lists, selection
from conversations.llm.config import (
    LOCAL_EMBEDDINGS,
    LOCAL_SPEECH,
    ModelConfig,
    Role,
    Source,
    effective_config,
)
from conversations.log import privacy
from conversations.models import Connection, ModelChoice, ModelSettings
from conversations.providers import Address, ProviderError
from conversations.providers.local.download import has_runtime
from conversations.recall.index import embeddings
from conversations.workers import jobs
from pippa.base.database import sqlite_write_lock
from pippa.errors import Conflict, NotFound, Refusal
from pippa.preferences import speech_form
from pippa.preferences.model_presets import PRESETS, preset_for
from pippa.preferences.model_secondary_forms import NO_RUNTIME

PROVIDERS = {name: preset for name, preset in PRESETS.items() if preset.kind != providers.BUILT_IN.kind}
_NAME = re.compile(r"\w(?:[\w .-]*\w)?")


@dataclass(frozen=True)
class Entry:
    """A connection as the owner sees it, which is without its key."""

    name: str
    provider: str
    url: str
    has_key: bool
    private: bool
    member_models: list[str] | None
    default: bool


def listed() -> list[Entry]:
    """Return every connection, the default one first."""
    config = effective_config()
    return [_entry(config, server) for server in config.servers()]


def entry(name: str) -> Entry:
    return _entry(effective_config(), server_of(name))


def server_of(name: str) -> Address:
    """Return a connection's address and key, for a request to it."""
    for server in effective_config().servers():
        if name == (server.connection or Connection.DEFAULT):
            return server
    raise NotFound("connection_not_found", _("There is no such connection."))


def server_to_add(name: str, provider: str, url: str = "", key: str = "") -> Address:
    """Check a connection that is not yet added, and return its address, so that it can be tested first."""
    _check_name(name)
    return _server(name, _located(provider, url, key))


def server_after(name: str, **changes: Any) -> Address:
    """Return the address and key that `change` would leave a connection with."""
    if name == Connection.DEFAULT:
        return server_of(name)
    return _server(name, _relocated(_stored(Connection.objects.all(), name), changes))


def add(
    name: str,
    provider: str,
    url: str = "",
    key: str = "",
    *,
    private: bool = False,
    member_models: list[str] | None = None,
) -> tuple[Entry, bool]:
    """Return the connection of this name, and whether this call made it. The server is not asked anything."""
    _check_name(name)
    fields = _located(provider, url, key) | {"private": private, "member_models": member_models}
    with _changing():
        stored, created = Connection.objects.get_or_create(name=name, defaults=fields)
        if any(getattr(stored, field) != value for field, value in fields.items()):
            raise Conflict("connection_exists", _("Another connection has that name."))
        if created and private:
            privacy.follow_connection(server_of(name))
    return entry(name), created


def change(name: str, **changes: Any) -> Entry:
    """Change any of `provider`, `url`, `key`, `private` and `member_models`.

    A new provider or address forgets the key. Conversations that are private stay so, whatever changes.
    """
    with _changing():
        stored = _default_row(changes) if name == Connection.DEFAULT else _named_row(name, changes)
        stored.private = changes.get("private", stored.private)
        stored.member_models = changes.get("member_models", stored.member_models)
        stored.save()
        if changes.get("private"):
            privacy.follow_connection(server_of(name))
    return entry(name)


def remove(name: str) -> None:
    """Delete it with its key. Its jobs, and its conversations that are not private, go to the default."""
    if name == Connection.DEFAULT:
        raise Conflict("default_connection", _("The default connection cannot be deleted."))
    with _changing():
        if Connection.objects.filter(name=name).delete()[0]:
            # The key would stay in the database file's free pages.
            jobs.request("scrub", jobs.WHOLE_ENGINE)


def choices() -> dict[str, str]:
    """Return each job's model by the job's name. It is empty where the job has its default."""
    config = effective_config()
    summaries, embedding, speech = config.summary_model, None, None
    with suppress(ValueError):
        speech = config.speech_model.value
    with suppress(ValueError):
        embedding = config.embedding_model.value
    return {
        "answers": str(config.answering_model.value),
        "summaries": "" if summaries.source is Source.DEFAULT else str(summaries.value),
        "embeddings": str(embedding or ""),
        "speech": str(speech or ""),
    }


def choose(models: Mapping[str, str]) -> None:
    """Give jobs, named as in `choices`, their models from any connection. Empty restores a job's default."""
    now = choices()
    changed = {ModelSettings.Role[job.upper()]: model for job, model in models.items() if model != now[job]}
    found = {role: _model_to_choose(role, model) for role, model in changed.items()}
    with _changing():
        for role, model in found.items():
            if model and model.connection:
                server_of(model.connection)
            if role is Role.ANSWERS and model in (None, effective_config().default_connection.value):
                ModelChoice.objects.filter(role=role).delete()
            else:
                selection.choose_for(role, model)


@contextmanager
def _changing() -> Iterator[None]:
    """Make a change in one transaction, and have the jobs that it bears on look again."""
    with sqlite_write_lock(), transaction.atomic():
        before = _embedding_state()
        yield
        jobs.retry_failed()
        if _embedding_state() != before:
            embeddings.apply_settings()


def _embedding_state() -> tuple[Address, bool] | None:
    config = effective_config()
    with suppress(ValueError):
        if model := config.embedding_model.value:
            return model, config.is_private(model)
    return None


def _entry(config: ModelConfig, server: Address) -> Entry:
    stored = config.connections.get(server.connection or Connection.DEFAULT, Connection())
    preset = preset_for(server)
    return Entry(
        name=server.connection or Connection.DEFAULT,
        provider=stored.provider if server.connection else preset.id,
        url=_without_password(server.url or preset.url),
        has_key=bool(server.key),
        private=config.is_private(server),
        member_models=stored.member_models,
        default=not server.connection,
    )


def _without_password(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def _check_name(name: str) -> None:
    if len(name) > Connection.NAME_CHARACTERS or not _NAME.fullmatch(name):
        raise Refusal(
            "invalid", _("A name has up to 40 letters and digits, with spaces, dots or dashes between.")
        )
    if name.casefold() == Connection.DEFAULT:
        raise Conflict("connection_exists", _("Another connection has that name."))


def _located(provider: str, url: str, key: str) -> dict[str, Any]:
    """Check where a connection is, and return those of its fields."""
    if not (preset := PROVIDERS.get(provider)):
        raise Refusal(
            "invalid", _("Choose one of these providers: %(names)s.") % {"names": ", ".join(PROVIDERS)}
        )
    try:
        address = providers.parse_address(f"{preset.kind}:any", url.strip() or preset.url, key)
    except ValueError as error:
        raise Refusal("invalid", _(str(error))) from None
    if not address.url:
        raise Refusal("invalid", _("Give the server's address."))
    parts = urlsplit(address.url)
    if "@" in parts.netloc or parts.query:
        raise Refusal(
            "invalid", _("The address is shown in Settings, so it cannot hold a password or a key.")
        )
    return {"provider": provider, "kind": preset.kind, "url": address.url, "key": address.key}


def _server(name: str, fields: Mapping[str, Any]) -> Address:
    return Address(fields["kind"], "", fields["url"], fields["key"], name)


def _stored(among: QuerySet[Connection], name: str) -> Connection:
    if stored := among.filter(name=name).first():
        return stored
    raise NotFound("connection_not_found", _("There is no such connection."))


def _named_row(name: str, changes: Mapping[str, Any]) -> Connection:
    stored = _stored(Connection.objects.select_for_update(), name)
    fields = _relocated(stored, changes)
    if stored.key and fields["key"] != stored.key:
        jobs.request("scrub", jobs.WHOLE_ENGINE)
    for field, value in fields.items():
        setattr(stored, field, value)
    return stored


def _relocated(stored: Connection, changes: Mapping[str, Any]) -> dict[str, Any]:
    provider = changes.get("provider", stored.provider)
    # Another provider is at its own address, unless one is given or it has none.
    has_moved = provider != stored.provider and provider in PROVIDERS and PROVIDERS[provider].url
    fields = _located(provider, changes.get("url", "" if has_moved else stored.url), changes.get("key", ""))
    # A saved key goes only where it went before. Otherwise a new address would be a way to read it.
    if "key" not in changes and (fields["kind"], fields["url"]) == (stored.kind, stored.url):
        fields["key"] = stored.key
    return fields


def _default_row(changes: Mapping[str, Any]) -> Connection:
    shown = entry(Connection.DEFAULT)
    if "key" in changes or any(
        changes.get(each, getattr(shown, each)) != getattr(shown, each) for each in ("provider", "url")
    ):
        raise Conflict(
            "default_connection",
            _("The default connection's address and key are set on the Model page, or in the environment."),
        )
    stored, _created = Connection.objects.select_for_update().get_or_create(name=Connection.DEFAULT)
    if changes.get("private"):
        server = server_of(Connection.DEFAULT)
        stored.provider, stored.kind, stored.url = shown.provider, server.kind, server.url
    return stored


def _model_to_choose(role: Role, model_id: str) -> Address | None:
    """Check a choice. It may ask the model's server, so it runs outside the transaction."""
    config = effective_config()
    model = config.locate(model_id)
    # PIPPA_MODEL describes the default connection. It does not keep the answers from another.
    is_free = role is Role.ANSWERS and (
        not model or model.connection or model == config.default_connection.value
    )
    if not is_free and (variable := config.overriding_variable(role)):
        raise Conflict(
            "set_by_environment", _("%(name)s is set, and wins over this page.") % {"name": variable}
        )
    if not model_id:
        return None
    if role is Role.EMBEDDINGS and model_id == str(LOCAL_EMBEDDINGS):
        if not has_runtime():
            raise Refusal("invalid", str(NO_RUNTIME))
        return LOCAL_EMBEDDINGS
    if role is Role.SPEECH and model_id == str(LOCAL_SPEECH):
        if not transcription.can_run_locally():
            raise Refusal("invalid", str(speech_form.NO_RUNTIME))
        return LOCAL_SPEECH
    if model is None or not _may_exist(role, model):
        raise Refusal("invalid", _("That model is not on offer."))
    return model


def _may_exist(role: Role, model: Address) -> bool:
    if role is Role.SPEECH:
        return model.kind == "openai"
    if role is Role.EMBEDDINGS:
        # Servers often leave their embedding models out of the list.
        return model.kind not in ("anthropic", providers.BUILT_IN.kind)
    if model == effective_config().default_connection.value:
        return True
    try:
        return model_lists.holds(model)
    except ProviderError:
        return True
