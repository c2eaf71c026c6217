"""The background job that transcribes a recording, a piece at each step.

So a voice note waits for one piece of a meeting at most, and a crash or an outage repeats only one.
"""

import logging
from typing import TypedDict

from conversations import limits
from conversations.attachments.speech import samples, transcription
from conversations.attachments.speech.transcription import NotTranscribed
from conversations.llm.privacy import Origin
from conversations.log import files, recordings
from conversations.log.recordings import Problem
from conversations.models import Attachment, Conversation
from conversations.workers.jobs import RetryLater
from conversations.workers.lifecycle import Stopping
from pippa.base.database import release_connection
from pippa.errors import DATABASE_TROUBLE

logger = logging.getLogger(__name__)

TRIES = 3
"""After this many failures in a row the turn fails, so that the messages behind it are answered."""
MOST_RETRY_AFTER = 60


class Progress(TypedDict):
    """Kept in the recording's `notes` until it is transcribed."""

    pieces: list[list[float]]
    words: list[str]
    """Those of the first pieces."""


def transcribe_next(attachment_id: int) -> bool:
    waiting = Attachment.objects.filter(pk=attachment_id, reading=Attachment.Reading.WAITING)
    if not (recording := waiting.first()):
        return False
    try:
        return _step(recording)
    except NotTranscribed as failure:
        _retry_or_give_up(recording, failure.problem, failure.detail, failure.retry_after)
    except OSError as error:
        _retry_or_give_up(recording, Problem.NOT_TRIED, str(error))
    except (Stopping, *DATABASE_TROUBLE):
        raise
    except Exception as fault:
        # A job is retried for ever, and the conversation's turns would wait as long.
        logger.exception("Transcribing attachment %s failed", attachment_id)
        _retry_or_give_up(recording, Problem.NOT_TRIED, type(fault).__name__)
    finally:
        if not waiting.exists():
            files.samples_path(recording.file_key).unlink(missing_ok=True)
    return False


def _step(recording: Attachment) -> bool:
    source, decoded = files.path(recording.file_key), files.samples_path(recording.file_key)
    has_decoder = samples.has_decoder()
    if has_decoder and not ("progress" in recording.notes and decoded.exists()):
        _decode(recording)
    if not (origin := _origin(recording)):
        return False
    if not has_decoder:
        heard = transcription.of_file(transcription.model(), source, origin)
        recording.duration = heard.seconds
        recordings.record_transcript(recording, heard.text)
        return False
    progress: Progress = recording.notes["progress"]
    pieces, words = progress["pieces"], progress["words"]
    if pieces:
        words.append(transcription.of_piece(transcription.model(), decoded, pieces[len(words)], origin))
    if len(words) < len(pieces):
        recording.notes.pop("failures", None)
        recordings.record_progress(recording)
        return True
    recordings.record_transcript(recording, " ".join(filter(None, words)))
    return False


def _decode(recording: Attachment) -> None:
    release_connection()
    key = recording.file_key
    decoded = transcription.decode(files.path(key), files.samples_path(key), limits.RECORDING_SECONDS)
    recording.duration = round(decoded.seconds, 2)
    recording.notes.setdefault("progress", Progress(pieces=decoded.pieces, words=[]))
    recordings.record_progress(recording)


def _origin(recording: Attachment) -> Origin | None:
    """Name the conversations that hold the recording, or return None if no turn has claimed it."""
    holders = Conversation.objects.filter(turns__enclosures__attachment=recording)
    keys = frozenset(holders.exclude(state=Conversation.State.DELETED).values_list("pk", flat=True))
    return Origin(recording.account_id, keys) if keys else None


def _retry_or_give_up(recording: Attachment, problem: Problem, detail: str, retry_after: float = 0) -> None:
    recording.notes["failures"] = failures = recording.notes.get("failures", 0) + 1
    may_pass = problem in (Problem.UNREACHABLE, Problem.NOT_TRIED) and retry_after <= MOST_RETRY_AFTER
    if may_pass and failures < TRIES:
        recordings.record_progress(recording)
        raise RetryLater(detail, round(retry_after))
    recordings.record_problem(recording, problem, detail)
