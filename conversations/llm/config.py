"""The effective model configuration, and where each value came from.

The environment overrides the Settings page, which overrides the defaults.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Generic, TypeVar

from django.conf import settings
from django.db.models import QuerySet

from conversations import providers
from conversations.models import Connection, ModelChoice, ModelSettings
from conversations.providers import Address
from pippa.base.prepared import prepared

T = TypeVar("T", covariant=True)
Role = ModelSettings.Role

LOCAL_EMBEDDINGS = Address("local", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
# The smallest Whisper that is of use in Korean.
LOCAL_SPEECH = Address("local", "openai/whisper-small")


class Source(StrEnum):
    ENVIRONMENT = "environment"
    SETTINGS_PAGE = "Settings page"
    DEFAULT = "default"


@dataclass(frozen=True)
class Setting(Generic[T]):
    value: T
    source: Source


@dataclass(frozen=True)
class ModelEnvironment:
    """The environment's model variables, unparsed. One that is unset or off is empty."""

    model: str
    url: str
    key: str = field(repr=False)
    summary_model: str
    embedding_model: str
    embeddings_off: bool
    """Unlike an unset variable, `off` overrides the Settings page."""
    speech_model: str = ""
    speech_off: bool = False

    @property
    def secondary_models(self) -> dict[str, str]:
        return {
            "PIPPA_SUMMARY_MODEL": self.summary_model,
            "PIPPA_EMBEDDINGS": self.embedding_model,
            "PIPPA_SPEECH_MODEL": self.speech_model,
        }


@dataclass(frozen=True)
class ModelConfig:
    """The models and token limits in effect.

    Models are resolved on first use, and each table is read once at most. So reading a limit needs no
    database, and a malformed variable raises ValueError only for callers that need its model.
    """

    environment: ModelEnvironment
    window: Setting[int]
    """0 leaves the limit to the model, as it does for `reply_tokens`."""
    reply_tokens: Setting[int]
    has_database: bool = True
    """Without one, what the Settings page has saved is left out."""

    @cached_property
    def default_connection(self) -> Setting[Address]:
        """The server that the environment or the model's page names, with the model named there."""
        given = self.environment
        if given.model:
            return Setting(providers.parse_address(given.model, given.url, given.key), Source.ENVIRONMENT)
        if saved := self._saved.get(Role.ANSWERS):
            return Setting(providers.parse_address(saved.model, saved.url, saved.key), Source.SETTINGS_PAGE)
        return Setting(providers.BUILT_IN, Source.DEFAULT)

    @property
    def answering_model(self) -> Setting[Address]:
        """The owner's choice from another connection, or else the default connection's model."""
        chosen = self._choices.get(Role.ANSWERS)
        return Setting(chosen, Source.SETTINGS_PAGE) if chosen else self.default_connection

    @property
    def summary_model(self) -> Setting[Address]:
        """The model named for summaries or, if that has no address, the answering model."""
        spec = self.environment.summary_model
        if spec and (address := self._locate(spec)):
            return Setting(address, Source.ENVIRONMENT)
        if not spec and (address := self._chosen(Role.SUMMARIES)):
            return Setting(address, Source.SETTINGS_PAGE)
        return Setting(self.answering_model.value, Source.DEFAULT)

    @property
    def embedding_model(self) -> Setting[Address | None]:
        """The embedding model, if any. It is a ValueError for PIPPA_EMBEDDINGS to have no address."""
        return self._optional(
            Role.EMBEDDINGS, self.environment.embedding_model, self.environment.embeddings_off
        )

    @property
    def speech_model(self) -> Setting[Address | None]:
        """The speech model, if any. It is a ValueError for PIPPA_SPEECH_MODEL to have no address."""
        return self._optional(Role.SPEECH, self.environment.speech_model, self.environment.speech_off)

    def _optional(self, role: Role, spec: str, is_off: bool) -> Setting[Address | None]:
        if is_off:
            return Setting(None, Source.ENVIRONMENT)
        if not spec:
            address = self._chosen(role)
            return Setting(address, Source.SETTINGS_PAGE if address else Source.DEFAULT)
        if address := self._locate(spec):
            return Setting(address, Source.ENVIRONMENT)
        raise ValueError(f"{spec} has no address: another provider answers. Name one of its models instead.")

    @cached_property
    def connections(self) -> dict[str, Connection]:
        """The stored connections by name. The default one is among them once it has been changed."""
        return {each.name: each for each in _stored_connections()} if self.has_database else {}

    def servers(self) -> list[Address]:
        """List every connection's address, the default one first."""
        others = (each for each in self.connections.values() if each.name != Connection.DEFAULT)
        return [self.default_connection.value, *(_address(each, "") for each in others)]

    def locate(self, model: str) -> Address | None:
        """Return a model's address with its own connection's key, or None if no connection can have it."""
        named = Address.named(model)
        for server in self.servers():
            if (server.connection, server.kind) == (named.connection, named.kind) and named.name:
                is_other_built_in = server.kind == providers.BUILT_IN.kind and named.name != server.name
                return None if is_other_built_in else replace(server, name=named.name)
        return None

    def is_private(self, address: Address) -> bool:
        """Say whether a model's connection is marked private, and at this very address."""
        marked = self.connections.get(address.connection or Connection.DEFAULT)
        if marked is None or not marked.private:
            return False
        # An empty URL means a different server for each provider.
        return marked.url == address.url and (bool(marked.url) or marked.kind == address.kind)

    def is_for_members(self, address: Address) -> bool:
        """Say whether members may use a model. They may always use the one that answers by default."""
        connection = self.connections.get(address.connection or Connection.DEFAULT)
        allowed = connection.member_models if connection else None
        return allowed is None or address.name in allowed or address == self.answering_model.value

    def unused_variables(self) -> list[str]:
        """List the variables that name a model whose provider has been given no address or key."""
        unused = []
        for name, spec in self.environment.secondary_models.items():
            with suppress(ValueError):
                if spec and not self._locate(spec):
                    unused.append(name)
        return unused

    def overriding_variable(self, role: Role) -> str:
        """Name the variable that is set for this role, if one is."""
        given = self.environment
        name, value = {
            Role.ANSWERS: ("PIPPA_MODEL", given.model),
            Role.SUMMARIES: ("PIPPA_SUMMARY_MODEL", given.summary_model),
            Role.EMBEDDINGS: ("PIPPA_EMBEDDINGS", given.embedding_model or given.embeddings_off),
            Role.SPEECH: ("PIPPA_SPEECH_MODEL", given.speech_model or given.speech_off),
        }[role]
        return name if value else ""

    def suspended_choice(self, role: Role) -> str:
        """Name the model saved for this role, if it is unused because another server answers."""
        return self._saved[role].model if role in self._saved and not self._chosen(role) else ""

    @cached_property
    def _saved(self) -> dict[int, ModelSettings]:
        return {each.pk: each for each in _stored_settings()} if self.has_database else {}

    @cached_property
    def _choices(self) -> dict[int, Address]:
        rows = _stored_choices() if self.connections else []
        return {row.role: _address(row.connection, row.name) for row in rows}

    def _chosen(self, role: Role) -> Address | None:
        """Return a secondary model saved on the page. It never follows the default connection elsewhere."""
        if role in self._choices:
            return self._choices[role]
        if not (saved := self._saved.get(role)):
            return None
        address = providers.parse_address(saved.model, saved.url)
        if address.kind == providers.BUILT_IN.kind:
            return address
        answering = self.default_connection.value
        is_same_server = (address.kind, address.url) == (answering.kind, answering.url)
        return replace(address, key=answering.key) if is_same_server else None

    def _locate(self, spec: str) -> Address | None:
        """Return a secondary model's address, which is usually the default connection's."""
        answering, address = self.default_connection.value, providers.parse_address(spec)
        if address.kind == providers.BUILT_IN.kind:
            return address
        # With no URL set, the key belongs to one provider and must not be sent to another.
        if address.kind == answering.kind or answering.url:
            return replace(address, url=answering.url, key=answering.key)
        if self.environment.url:
            return providers.parse_address(spec, self.environment.url, self.environment.key)
        # Ollama's default URL is this machine. The others' is a company that nobody chose to send text to.
        return address if address.kind == "ollama" else None


def effective_config() -> ModelConfig:
    """Return the model configuration. Do not keep it: the owner can change the model at any time."""
    embeddings, speech = settings.PIPPA_EMBEDDINGS, settings.PIPPA_SPEECH_MODEL
    environment = ModelEnvironment(
        model=settings.PIPPA_MODEL,
        url=settings.PIPPA_MODEL_URL,
        key=settings.PIPPA_MODEL_KEY,
        summary_model=settings.PIPPA_SUMMARY_MODEL,
        embedding_model={"off": "", "on": str(LOCAL_EMBEDDINGS)}.get(embeddings.lower(), embeddings),
        embeddings_off=embeddings.lower() == "off",
        speech_model={"off": "", "on": str(LOCAL_SPEECH)}.get(speech.lower(), speech),
        speech_off=speech.lower() == "off",
    )
    return ModelConfig(
        environment,
        window=_limit(settings.PIPPA_CONTEXT_TOKENS),
        reply_tokens=_limit(settings.PIPPA_REPLY_TOKENS),
    )


@prepared
def _stored_connections() -> QuerySet[Connection]:
    return Connection.objects.all()


@prepared
def _stored_settings() -> QuerySet[ModelSettings]:
    return ModelSettings.objects.all()


@prepared
def _stored_choices() -> QuerySet[ModelChoice]:
    return ModelChoice.objects.select_related("connection")


def _address(connection: Connection, model_name: str) -> Address:
    return Address(connection.kind, model_name, connection.url, connection.key, connection.name)


def _limit(tokens: int) -> Setting[int]:
    return Setting(tokens, Source.ENVIRONMENT if tokens else Source.DEFAULT)
