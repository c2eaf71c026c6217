"""Check that the models answer. Only a real request tests address, key, name and credit at once."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec

from conversations import providers
from conversations.answering import status_messages
from conversations.llm import budget, connection_test, outgoing, selection
from conversations.llm.config import Role, effective_config
from conversations.providers import Address, Problem, ProviderError
from pippa.operations.doctor.findings import Finding, advice, ok, problem

TIMEOUT_SECONDS = 20


def models(*, has_database: bool = True) -> Iterator[Finding]:
    config = replace(effective_config(), has_database=has_database)
    try:
        answering = config.answering_model.value
        summarising = config.summary_model.value
        embedding = config.embedding_model.value
    except ValueError as error:
        yield problem("The model's settings cannot be used.", fix=str(error))
        return
    yield _examine("The model", answering, _ask)
    if selection.is_built_in(answering):
        yield advice(
            "A model inside Pippa is slow and small: a way to try her, not to live with her.",
            fix="Choose Ollama or a provider in Settings, or set PIPPA_MODEL.",
        )
    if summarising != answering:
        yield _examine(config.overriding_variable(Role.SUMMARIES) or "The summary model", summarising, _ask)
    if embedding:
        yield _examine(
            config.overriding_variable(Role.EMBEDDINGS) or "The embedding model", embedding, _embed
        )


def _examine(role: str, address: Address, probe: Callable[[Address], None]) -> Finding:
    if selection.is_built_in(address):
        if find_spec("torch") and find_spec("transformers"):
            return ok(f"{role}, {address}, runs inside Pippa, and its runtime is installed.")
        return problem(
            f"{role}, {address}, has no runtime.", fix=status_messages.failure(Problem.NOT_INSTALLED)
        )
    try:
        probe(address)
    except ProviderError as error:
        finding = advice if error.problem in (Problem.BUSY, Problem.STALLED) else problem
        return finding(
            f"{role}, {address}, did not answer: {error.detail}", fix=status_messages.failure(error.problem)
        )
    return ok(f"{role}, {address}, answers.")


def _ask(address: Address) -> None:
    # Ollama loads a model afresh for each size of window, so this asks for the one that answers use.
    window = effective_config().window.value or providers.abilities(address).window or budget.DEFAULT_WINDOW
    connection_test.try_model(address, window)


def _embed(address: Address) -> None:
    outgoing.embed(address, ["OK"], TIMEOUT_SECONDS, origin=None)
