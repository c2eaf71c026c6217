"""Check the speech model, if one is set up."""

from collections.abc import Iterator
from dataclasses import replace

from conversations.attachments.speech import samples, transcription, wording
from conversations.llm import selection
from conversations.llm.config import effective_config
from conversations.log.recordings import Problem
from conversations.providers import ProviderError
from pippa.operations.doctor.findings import Finding, advice, ok, problem
from pippa.operations.doctor.model import TIMEOUT_SECONDS


def speech(*, has_database: bool = True) -> Iterator[Finding]:
    try:
        address = replace(effective_config(), has_database=has_database).speech_model.value
    except ValueError as error:
        yield problem("PIPPA_SPEECH_MODEL cannot be used.", fix=str(error))
        return
    if address is None:
        return
    name = f"The speech model, {address},"
    if selection.is_built_in(address):
        if transcription.can_run_locally():
            yield ok(f"{name} runs inside Pippa, and its runtime is installed.")
        else:
            yield problem(
                f"{name} has no runtime.", fix=wording.failure(Problem.NOT_INSTALLED, for_owner=True)
            )
        return
    try:
        transcription.try_model(address, TIMEOUT_SECONDS)
    except ProviderError as error:
        yield problem(
            f"{name} did not answer: {error.detail}",
            fix="Check that its server runs and has /audio/transcriptions, and the model's name and key.",
        )
        return
    yield ok(f"{name} answers.")
    if not samples.has_decoder():
        yield advice(
            "Recordings are sent whole, since there is no decoder to cut long ones or to measure silence.",
            fix="Run scripts/setup --speech, or install Pippa's “speech” extra.",
        )
