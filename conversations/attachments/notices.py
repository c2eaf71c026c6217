"""Messages about an attachment that was not read, was read in part, or had its encoding guessed."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from django.utils import translation
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from conversations.attachments.readers import Notes, Problem, UnreadRest
from conversations.attachments.speech import wording as speech_wording

MOST_PAGE_RANGES = 20

_EXPLANATIONS = {
    Problem.DAMAGED: _("This file is damaged or cut short, so I couldn't read it."),
    Problem.EMPTY: _("This file has no text in it."),
    Problem.LOCKED: _("This PDF needs a password. Attach a copy without one."),
    Problem.NO_TEXT: _("This PDF has pictures but no text, like a scan. Attach its pages as photos."),
    Problem.OLD_FORMAT: _(
        "This file is in a format like .doc, .hwp or .rtf, or has a password. Save it as .docx or PDF."
    ),
    Problem.PARTLY_READ: _("This file is very long, so I read only the first part. All of it is stored."),
    Problem.TOO_HEAVY: _("This file took too much time or memory to read."),
    Problem.UNKNOWN_ENCODING: _("I couldn't tell how this text is encoded. Save it as UTF-8."),
    Problem.UNKNOWN_KIND: _(
        "I can read photos, text, PDF and Word files, but not this. If it's text, save it as UTF-8."
    ),
}
_PARTS = {
    "charts": _("charts and diagrams"),
    "equations": _("the layout of equations"),
    "files": _("embedded files"),
    "forms": _("form fields"),
    "frames": _("pages or frames after the first"),
    "handwriting": _("handwriting"),
    "pictures": _("pictures"),
}


def explain(problem: str) -> str:
    return str(speech_wording.EXPLANATIONS.get(problem) or _EXPLANATIONS[Problem(problem)])


def notice(notes: Notes) -> str:
    """Say in the reader's language what was left out or guessed, or return "" if nothing was."""
    offer = [_offer(rest)] if (rest := notes.get("unread_rest")) else []
    return " ".join([*_sentences(notes), *speech_wording.notices(notes), *offer])


def for_model(problem: str, notes: Notes) -> str:
    """Say the same in English, whoever's request builds the prompt."""
    cut = ["Only its first part was read."] if problem == Problem.PARTLY_READ else []
    with translation.override(None):
        return " ".join([*cut, *_sentences(notes), *speech_wording.notices(notes)])


def _offer(rest: UnreadRest) -> str:
    if rest["from_page"]:
        offer = gettext("Not read yet: page %(page)d onwards. Reading it takes about %(tokens)s tokens.")
    else:
        offer = gettext("Some of it has not been read yet. Reading the rest takes about %(tokens)s tokens.")
    return offer % {"page": rest["from_page"], "tokens": f"{rest['tokens']:,}"}


def _sentences(notes: Notes) -> Iterator[str]:
    if pages := notes.get("unread_pages"):
        yield ngettext(
            "Page %(pages)s was not read: it has no readable text, like a scan.",
            "Pages %(pages)s were not read: they have no readable text, like scans.",
            len(pages),
        ) % {"pages": _ranges(pages)}
    if pages := notes.get("picture_pages"):
        yield ngettext(
            "Pictures on page %(pages)s were not read.",
            "Pictures on pages %(pages)s were not read.",
            len(pages),
        ) % {"pages": _ranges(pages)}
    if pages := notes.get("garbled_pages"):
        yield ngettext(
            "The text of page %(pages)s may be garbled by its fonts.",
            "The text of pages %(pages)s may be garbled by their fonts.",
            len(pages),
        ) % {"pages": _ranges(pages)}
    if page := notes.get("stopped_at_page"):
        yield gettext("Reading stopped at page %(page)d.") % {"page": page}
    if left_out := notes.get("left_out"):
        parts = ", ".join(str(words) for part, words in _PARTS.items() if part in left_out)
        yield gettext("Not read: %(parts)s.") % {"parts": parts}
    if encoding := notes.get("encoding"):
        guessed = gettext("Its encoding was guessed as %(encoding)s. If it reads wrongly, save it as UTF-8.")
        yield guessed % {"encoding": encoding}
    if count := notes.get("lost_characters"):
        yield ngettext(
            "%(count)d character could not be read. If it matters, save the file as UTF-8.",
            "%(count)d characters could not be read. If they matter, save the file as UTF-8.",
            count,
        ) % {"count": count}


def _ranges(pages: Sequence[int]) -> str:
    """List ascending pages, with each unbroken run as its first and last."""
    runs = ([page for _, page in run] for _, run in groupby(enumerate(pages), lambda pair: pair[1] - pair[0]))
    ranges = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(ranges if len(ranges) <= MOST_PAGE_RANGES else [*ranges[:MOST_PAGE_RANGES], "…"])
