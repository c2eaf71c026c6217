"""Transcribe a short recording while its speaker waits. Neither the sound nor the words are kept."""

import threading
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils.translation import gettext as _

from conversations import limits
from conversations.attachments.speech import samples, transcription, wording
from conversations.attachments.speech.transcription import NotTranscribed
from conversations.llm import privacy, selection
from conversations.llm.config import effective_config
from conversations.llm.privacy import Origin
from conversations.log.recordings import Problem
from conversations.models import Conversation
from conversations.providers import Address
from pippa.base.database import release_connection
from pippa.errors import Conflict, Refusal, TooLarge, Unavailable

_at_once = threading.BoundedSemaphore(4)
"""Each holds one of the threads that serve pages."""
_REFUSALS: dict[Problem, type[Refusal]] = {Problem.DAMAGED: Refusal, Problem.UNREACHABLE: Unavailable}


def transcribe(conversation: Conversation, chunks: Iterable[bytes]) -> str:
    """Return the words that are meant for this conversation, which need not be stored yet."""
    if not _at_once.acquire(blocking=False):
        raise Unavailable(Problem.UNREACHABLE, _("I'm listening to several people. Try again in a moment."))
    try:
        address = _model_for(conversation)
        origin = Origin.of(conversation) if conversation.pk else Origin(conversation.account_id)
        release_connection()
        with TemporaryDirectory(prefix="pippa-dictation-") as folder:
            return _words(address, Path(folder), chunks, origin)
    except NotTranscribed as failure:
        if failure.problem in (Problem.TOO_LONG, Problem.TOO_LARGE):
            raise TooLarge(_("A dictation can be 5 minutes at most. Send a voice note instead.")) from None
        message = wording.failure(failure.problem, for_owner=conversation.account.is_superuser)
        raise _REFUSALS.get(failure.problem, Conflict)(failure.problem, message) from None
    finally:
        _at_once.release()


def _model_for(conversation: Conversation) -> Address:
    address = transcription.model()
    # Only its first turn marks a conversation as private.
    is_private = conversation.private or effective_config().is_private(
        selection.answering_model(conversation)
    )
    if is_private and not privacy.takes_private_words(address):
        raise NotTranscribed(Problem.NOT_PRIVATE)
    return address


def _words(address: Address, folder: Path, chunks: Iterable[bytes], origin: Origin) -> str:
    source, decoded = folder / "recorded", folder / "decoded"
    with source.open("wb") as file:
        file.writelines(chunks)
    if not samples.has_decoder():
        return transcription.of_file(address, source, origin).text
    pieces = transcription.decode(source, decoded, limits.DICTATION_SECONDS).pieces
    return " ".join(filter(None, (transcription.of_piece(address, decoded, each, origin) for each in pieces)))
