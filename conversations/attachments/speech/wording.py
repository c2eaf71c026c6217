"""What people read about a recording that has no words."""

from collections.abc import Iterator, Mapping

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from conversations.log.recordings import Problem

HEARD_NOTHING = _("I heard nothing in this recording.")
_DAMAGED = _("This recording is damaged or has no sound, so I couldn't listen to it.")
_TOO_LONG = _("A recording can be 2 hours at most. Send it in parts.")
_NOT_YET = _("This recording hasn't been transcribed. Its sound is kept.")

EXPLANATIONS: dict[str, StrOrPromise] = {
    **dict.fromkeys(Problem, _NOT_YET),
    Problem.DAMAGED: _DAMAGED,
    Problem.TOO_LONG: _TOO_LONG,
    **dict.fromkeys(
        (Problem.NO_MODEL, Problem.NOT_INSTALLED),
        _("This recording hasn't been transcribed, because no speech model is set up."),
    ),
    Problem.NOT_PRIVATE: _("This recording hasn't been transcribed, because the speech model isn't private."),
}
"""Shown with the attachment."""

FAILURES: dict[str, StrOrPromise] = {
    Problem.DAMAGED: _DAMAGED,
    Problem.TOO_LONG: _TOO_LONG,
    Problem.SILENT: _("I heard nothing. Check your microphone, and record it again."),
    Problem.NO_MODEL: _(
        "I need a speech model to listen. Choose one under Settings → Model, or set PIPPA_SPEECH_MODEL."
    ),
    Problem.NOT_INSTALLED: _(
        "Whisper isn't installed. Run scripts/setup --speech, or install Pippa's “speech” extra, and restart."
    ),
    Problem.NOT_PRIVATE: _(
        "This conversation is private and the speech model isn't, so I sent it nothing. "
        "Choose a private one, or Whisper inside Pippa, under Settings → Model."
    ),
    Problem.UNREACHABLE: _("I couldn't reach the speech model. Try again in a little while."),
    Problem.REFUSED: _("The speech model refused the recording. Check its name and key in Settings."),
    Problem.TOO_LARGE: _(
        "That is too large for the speech model's server. Send it in parts, "
        "or have Pippa's “speech” extra installed, which cuts long recordings."
    ),
    Problem.NOT_TRIED: _("I couldn't listen to that just now. Try again."),
}
"""Shown in place of an answer or a dictation."""

FAILURES_FOR_MEMBERS: dict[str, StrOrPromise] = {
    **dict.fromkeys(
        (Problem.NO_MODEL, Problem.NOT_INSTALLED),
        _("I need a speech model to listen. Please ask the owner to set one up."),
    ),
    Problem.NOT_PRIVATE: _(
        "This conversation is private and the speech model isn't, so I sent it nothing. "
        "Please type, or ask the owner for a private one."
    ),
    Problem.REFUSED: _("The speech model refused the recording. Tell the owner if it goes on."),
}


def failure(problem: Problem, *, for_owner: bool) -> str:
    return str(FAILURES[problem] if for_owner else FAILURES_FOR_MEMBERS.get(problem, FAILURES[problem]))


def notices(notes: Mapping[str, object]) -> Iterator[str]:
    if notes.get("silent"):
        yield str(HEARD_NOTHING)
    if notes.get("transcribed"):
        yield gettext("This was transcribed from a recording, so some words may be misheard.")
