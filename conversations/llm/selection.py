"""Select the model for a job in a conversation, and save the owner's choices."""

from django.db import transaction

from conversations import providers
from conversations.llm import model_lists, privacy
from conversations.llm.config import ModelConfig, Role, Source, effective_config
from conversations.models import Conversation, ModelChoice, ModelSettings
from conversations.providers import Address, Problem, ProviderError
from conversations.workers import jobs


def default_model() -> Address:
    return effective_config().answering_model.value


def summary_model() -> Address:
    """Return the model named for summaries. For the words of a conversation, use `model_for`."""
    return effective_config().summary_model.value


def model_for(role: Role, conversation: Conversation) -> Address:
    """Return the model that answers in this conversation, or that writes its summaries, title and facts.

    For a private conversation it is a private one, or else this raises `NoPrivateModel`.
    """
    config = effective_config()
    if role is Role.SUMMARIES:
        model, is_chosen = config.summary_model.value, config.summary_model.source is not Source.DEFAULT
        if conversation.private:
            if is_chosen and privacy.takes_private_words(model):
                return model
        elif is_chosen or not is_built_in(model):
            return model
    own = _own_model(config, conversation)
    if conversation.private and not (own and config.is_private(own)):
        raise privacy.NoPrivateModel
    return own or config.answering_model.value


def embedding_model_for(conversation: Conversation) -> Address | None:
    """Return the embedding model, unless it is off or this conversation's words may not be sent to it."""
    config = effective_config()
    model = config.embedding_model.value
    if model is None or privacy.takes_private_words(model):
        return model
    # A draft can be previewed before a turn has set the mark.
    return None if conversation.private or config.is_private(answering_model(conversation)) else model


def answering_model(conversation: Conversation) -> Address:
    """Return the model to show for a conversation. That of a private one may be gone, and have no address."""
    config = effective_config()
    if own := _own_model(config, conversation):
        return own
    return Address.named(conversation.model) if conversation.private else config.answering_model.value


def model_is_gone(conversation: Conversation) -> bool:
    """Say whether the conversation names a model that is not on offer to its account. May ask the server."""
    config = effective_config()
    own = _own_model(config, conversation)
    if own is None:
        return True
    if own in (config.answering_model.value, config.default_connection.value):
        return False
    try:
        return not model_lists.holds(own)
    except ProviderError as error:
        # Without a list, the default connection offers one model. Other failures say nothing of the model.
        return error.problem is Problem.UNKNOWN_MODEL and not own.connection


def _own_model(config: ModelConfig, conversation: Conversation) -> Address | None:
    if not conversation.model:
        return config.answering_model.value
    own = config.locate(conversation.model)
    return own if own and (config.is_for_members(own) or conversation.account.is_superuser) else None


def is_built_in(address: Address) -> bool:
    return address.kind == providers.BUILT_IN.kind


def choose(address: Address) -> None:
    """Save the owner's choice. Every worker uses it from its next turn on."""
    choose_for(Role.ANSWERS, None if address == providers.BUILT_IN else address)


@transaction.atomic
def choose_for(role: Role, address: Address | None) -> None:
    """Save the owner's choice for one role. None restores the default."""
    ModelChoice.objects.filter(role=role).delete()
    if address is None:
        ModelSettings.objects.filter(pk=role).delete()
    elif address.connection:
        connection = effective_config().connections[address.connection]
        ModelChoice.objects.create(role=role, connection=connection, name=address.name)
        # The row for answers also says where the default connection is.
        ModelSettings.objects.filter(pk=role).exclude(pk=Role.ANSWERS).delete()
    else:
        key = address.key if role is Role.ANSWERS else ""
        chosen = {"model": str(address), "url": address.url, "key": key}
        ModelSettings.objects.update_or_create(pk=role, defaults=chosen)
    jobs.retry_failed()
