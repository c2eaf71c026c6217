"""The steps that the job and dictation share: choose the model, measure a recording, and have it heard."""

from http import HTTPStatus
from pathlib import Path

from django.conf import settings

from conversations.attachments.speech import invented_words, samples
from conversations.attachments.speech.samples import Decoded
from conversations.llm import outgoing, selection
from conversations.llm.config import effective_config
from conversations.llm.privacy import NoPrivateModel, Origin
from conversations.log import sound_formats
from conversations.log.recordings import Problem
from conversations.providers import Address, ProviderError, Sound, Transcript
from conversations.providers.local.download import has_runtime

SLOWEST_BYTES_PER_SECOND = 20_000
GRACE_SECONDS = 2
"""A recorder that stops at the limit goes a little past it."""


class NotTranscribed(Exception):
    """`detail` is for the operator."""

    def __init__(self, problem: Problem, detail: str = "", retry_after: float = 0) -> None:
        super().__init__(detail or problem)
        self.problem, self.detail, self.retry_after = problem, detail, retry_after


def can_run_locally() -> bool:
    return has_runtime() and samples.has_decoder()


def model() -> Address:
    """Return the speech model, or raise if there is none that can run."""
    try:
        address = effective_config().speech_model.value
    except ValueError as error:
        raise NotTranscribed(Problem.NO_MODEL, str(error)) from None
    if address is None:
        raise NotTranscribed(Problem.NO_MODEL)
    if selection.is_built_in(address) and not can_run_locally():
        raise NotTranscribed(Problem.NOT_INSTALLED)
    return address


def decode(source: Path, target: Path, most_seconds: int) -> Decoded:
    decoded = samples.decode(source, target, most_seconds + GRACE_SECONDS)
    if not decoded.seconds:
        raise NotTranscribed(Problem.DAMAGED)
    if decoded.seconds > most_seconds + GRACE_SECONDS:
        raise NotTranscribed(Problem.TOO_LONG)
    return decoded


def of_piece(address: Address, decoded: Path, piece: list[float], origin: Origin | None) -> str:
    start, end = piece
    heard = _ask(address, Sound("sound.wav", "audio/wav", samples.read(decoded, start, end)), origin)
    return invented_words.without(heard, end - start)


def of_file(address: Address, source: Path, origin: Origin) -> Transcript:
    """Send a file as it was recorded, for an engine with no decoder. Servers tell its format by its name."""
    if (content_type := sound_formats.content_type(source)) is None:
        raise NotTranscribed(Problem.DAMAGED)
    sound = Sound(f"sound{sound_formats.SUFFIXES[content_type]}", content_type, source.read_bytes())
    heard = _ask(address, sound, origin)
    return Transcript(invented_words.without(heard, heard.seconds), heard.seconds)


def try_model(address: Address, timeout: float) -> None:
    """Send a second of silence, or raise the `ProviderError` that a recording would meet."""
    silence = samples.as_wav(bytes(samples.RATE * samples.SAMPLE_BYTES))
    outgoing.transcribe(address, Sound("sound.wav", "audio/wav", silence), timeout, origin=None)


def _ask(address: Address, sound: Sound, origin: Origin | None) -> Transcript:
    timeout = 3 * settings.PIPPA_STALL_SECONDS + len(sound.content) / SLOWEST_BYTES_PER_SECOND
    try:
        return outgoing.transcribe(address, sound, timeout, origin=origin)
    except NoPrivateModel:
        raise NotTranscribed(Problem.NOT_PRIVATE) from None
    except ProviderError as error:
        refused = (
            Problem.TOO_LARGE if error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE else Problem.REFUSED
        )
        problem = Problem.UNREACHABLE if error.problem.transient else refused
        raise NotTranscribed(problem, error.detail, error.retry_after or 0) from None
