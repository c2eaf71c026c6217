"""List the models that an account may use, from every connection."""

from dataclasses import dataclass, replace

from conversations.llm import model_lists
from conversations.llm.config import ModelConfig, effective_config
from conversations.models import Connection
from conversations.providers import Address, ProviderError
from pippa.accounts.models import Account

LONGEST_ID = 200
"""What `Conversation.model` holds."""


@dataclass(frozen=True)
class Offer:
    id: str
    """`provider:name`, after `CONNECTION/` unless it is on the default connection."""
    name: str
    connection: str
    private: bool


@dataclass(frozen=True)
class Offers:
    models: list[Offer]
    """The default comes first."""
    unlisted: list[str]
    """The connections that are down, slow, or have no list of models."""

    @property
    def ids(self) -> list[str]:
        return [model.id for model in self.models]

    @property
    def by_connection(self) -> list[tuple[str, list[Offer]]]:
        groups: dict[str, list[Offer]] = {}
        for model in self.models:
            groups.setdefault(model.connection, []).append(model)
        return list(groups.items())


def for_account(account: Account) -> Offers:
    """Ask every connection at once, so that one that is down or slow costs only its own models."""
    config = effective_config()
    servers = config.servers()
    found, unlisted = [config.answering_model.value, config.default_connection.value], []
    for server, names in zip(servers, model_lists.of_each(servers), strict=True):
        if names is None:
            unlisted.append(server.connection or Connection.DEFAULT)
        found += [replace(server, name=name) for name in names or ()]
    models = [
        Offer(str(model), model.name, model.connection or Connection.DEFAULT, config.is_private(model))
        for model in dict.fromkeys(found)
        if _may_use(config, account, model) and len(str(model)) <= LONGEST_ID
    ]
    return Offers(models, unlisted)


def includes(account: Account, model_id: str) -> bool:
    """Say whether the account may give a conversation this model. Asks that model's server and no other."""
    config = effective_config()
    model = config.locate(model_id)
    if model is None or not _may_use(config, account, model):
        return False
    if model in (config.answering_model.value, config.default_connection.value):
        return True
    try:
        return model_lists.holds(model)
    except ProviderError:
        # A message that waited in an outbox must not be refused because its server is asleep.
        return bool(model.connection)


def _may_use(config: ModelConfig, account: Account, model: Address) -> bool:
    return account.is_superuser or config.is_for_members(model)
