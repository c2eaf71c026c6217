"""Decide whether a turn can be answered although one of its recordings has no words."""

from conversations.log.recordings import FINAL, Problem
from conversations.models import Attachment, Turn

_OUTAGES = (Problem.UNREACHABLE, Problem.REFUSED, Problem.TOO_LARGE, Problem.NOT_TRIED)


def failure(turn: Turn) -> tuple[str, str] | None:
    """Return the code and the detail that the turn fails with, or None if there is something to answer."""
    if not turn.has_recordings:
        return None
    attachments = turn.attachments
    wordless = [each for each in attachments if each.is_recording and not each.transcript]
    for recording in wordless:
        if _is_worth_a_retry(recording):
            return recording.problem, recording.notes.get("detail", "")
    if wordless and wordless == attachments and not turn.text.strip():
        return wordless[0].problem or Problem.SILENT, ""
    return None


def _is_worth_a_retry(recording: Attachment) -> bool:
    """A voice note is part of the question. Another recording is a file, which may stay unread."""
    if recording.voice_note:
        return recording.problem not in ("", *FINAL)
    return recording.problem in _OUTAGES
