"""Check every connection, and the private conversations that depend on them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from django.db.models import Count

from conversations import providers
from conversations.llm import privacy
from conversations.llm.config import ModelConfig, effective_config
from conversations.models import Connection, Conversation
from conversations.providers import Address, Problem, ProviderError
from pippa.operations.doctor.findings import Finding, advice, ok, problem

TIMEOUT_SECONDS = 10


def connections() -> Iterator[Finding]:
    """Ask each for its list of models, which costs nothing. `model.models` checks the default one."""
    config = effective_config()
    try:
        default, *others = config.servers()
        embedding = config.embedding_model.value
    except ValueError:
        return
    with ThreadPoolExecutor() as threads:
        yield from threads.map(_examine, others)
    marked = config.connections.get(Connection.DEFAULT)
    if marked and marked.private and not config.is_private(default):
        yield advice(
            "The default connection was marked private at another address, and is not private at this one.",
            fix="If this server is private too, mark it again in Settings.",
        )
    if count := _count_without_private_model(config):
        yield advice(
            f"Private conversations that have no private model: {count}.",
            fix="Add their connection again and mark it private, or have people choose other models in them.",
        )
    has_private = Conversation.objects.visible().filter(private=True).exists()
    if has_private and embedding and not privacy.takes_private_words(embedding):
        yield advice(
            f"The embedding model, {embedding}, is not private, "
            "so private conversations are recalled by their words alone.",
            fix="Choose one on a private connection, or the one inside Pippa.",
        )


def _examine(server: Address) -> Finding:
    name = f"The connection {server.connection}"
    try:
        count = len(providers.list_models(server, TIMEOUT_SECONDS))
    except ProviderError as error:
        if error.problem is Problem.UNKNOWN_MODEL:
            return advice(
                f"{name} has no list of models: {error.detail}", fix="Check its address in Settings."
            )
        finding = advice if error.problem in (Problem.BUSY, Problem.STALLED) else problem
        fix = (
            "Put a valid key in Settings."
            if error.problem is Problem.BAD_KEY
            else (f"Check that it runs at {server.url}, or change or delete it in Settings.")
        )
        return finding(f"{name} did not answer: {error.detail}", fix=fix)
    return ok(f"{name} answers. Models listed: {count}.")


def _count_without_private_model(config: ModelConfig) -> int:
    by_model = Conversation.objects.visible().filter(private=True).values_list("model").annotate(Count("pk"))
    return sum(
        count
        for named, count in by_model
        if not (
            (model := config.locate(named or str(config.answering_model.value))) and config.is_private(model)
        )
    )
