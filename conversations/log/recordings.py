"""Queue recordings for transcription, and write the results to the log.

A voice note's transcript is appended to its turn's `text`, so whatever reads the person's words has it.
That of any other recording is the attachment's own `text`, as for a document.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from django.db.models import QuerySet

from conversations.log import signals
from conversations.log.attachments import update_project_files
from conversations.log.writing import Write, writing
from conversations.models import Attachment, Turn
from conversations.workers import dispatch, jobs


class Problem(StrEnum):
    """Why a recording has no words. Stored as `Attachment.problem`, and as a reply's error code."""

    DAMAGED = "recording_damaged"
    TOO_LONG = "recording_too_long"
    SILENT = "heard_nothing"
    NO_MODEL = "no_speech_model"
    NOT_INSTALLED = "speech_not_installed"
    NOT_PRIVATE = "speech_not_private"
    UNREACHABLE = "speech_unreachable"
    REFUSED = "speech_refused"
    TOO_LARGE = "speech_too_large"
    NOT_TRIED = "not_transcribed"


FINAL = (Problem.DAMAGED, Problem.TOO_LONG)
"""No model and no later try can help with these."""


def claim(write: Write, turn: Turn, attachments: Sequence[Attachment]) -> None:
    """Have a new turn's recordings transcribed. Until then, nothing says which models may hear them."""
    if any(each.is_recording for each in attachments):
        add_spoken_words(turn)
        request_missing(turn)
        _announce_if_complete(write, turn)


def request_missing(turn: Turn) -> None:
    """Queue the turn's recordings that have no words yet, inside a write. Each resumes where it stopped."""
    for recording in of_turn(turn).exclude(problem__in=FINAL).exclude(transcript__gt=""):
        if recording.reading != Attachment.Reading.WAITING:
            recording.reading, recording.problem, recording.transcript = Attachment.Reading.WAITING, "", None
            recording.notes = {name: recording.notes[name] for name in {"progress"} & recording.notes.keys()}
            recording.save(update_fields=["reading", "problem", "transcript", "notes"])
        jobs.request("transcribe", recording.pk)


def of_turn(turn: Turn) -> QuerySet[Attachment]:
    found = Attachment.objects.filter(enclosures__turn=turn, is_recording=True)
    return found.defer("text").order_by("enclosures__position")


def add_spoken_words(turn: Turn) -> None:
    """Set the turn's text to what was typed and what its voice notes say, inside a write."""
    typed = turn.typed
    spoken = of_turn(turn).filter(voice_note=True).values_list("transcript", flat=True)
    turn.typed_length, turn.text = len(typed), "\n\n".join(filter(None, [typed, *spoken]))
    turn.save(update_fields=["typed_length", "text"])


def record_progress(recording: Attachment) -> None:
    """Save the length and the notes of a recording that is still being transcribed."""
    with writing(recording.account_id):
        _waiting(recording).update(duration=recording.duration, notes=recording.notes)


def record_transcript(recording: Attachment, transcript: str) -> None:
    notes = {"silent": True} if not transcript else {} if recording.voice_note else {"transcribed": True}
    text = "" if recording.voice_note else transcript
    _settle(recording, reading=Attachment.Reading.DOCUMENT, transcript=transcript, text=text, notes=notes)


def record_problem(recording: Attachment, problem: Problem, detail: str = "") -> None:
    notes = recording.notes | {"detail": detail}
    _settle(recording, reading=Attachment.Reading.UNREADABLE, problem=problem, notes=notes)


def _waiting(recording: Attachment) -> QuerySet[Attachment]:
    return Attachment.objects.filter(pk=recording.pk, reading=Attachment.Reading.WAITING)


def _settle(recording: Attachment, **values: Any) -> None:
    with writing(recording.account_id) as write:
        if not _waiting(recording).update(duration=recording.duration, **values):
            return
        update_project_files(write, recording, values.get("text", ""))
        for turn in Turn.objects.filter(enclosures__attachment=recording).distinct():
            add_spoken_words(turn)
            write.change(turn)
            signals.send_turns_changed([turn])
            _announce_if_complete(write, turn)
            dispatch.notify_answer(turn.conversation_id)
            if turn.finished and turn.text and not turn.conversation.title:
                jobs.request("title", turn.conversation_id)


def _announce_if_complete(write: Write, turn: Turn) -> None:
    if not of_turn(turn).filter(reading=Attachment.Reading.WAITING).exists():
        signals.turn_transcribed.send(Turn, write=write, turn=turn)
