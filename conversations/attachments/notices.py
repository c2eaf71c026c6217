"""Messages about an attachment that was not read, was read in part, or had its encoding guessed."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from django.utils import translation
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from conversations.attachments.readers import MOST_SCANNED_PAGES, Notes, Problem, UnreadRest
from conversations.attachments.speech import wording as speech_wording

MOST_PAGE_RANGES = 20
MOST_FILE_NAMES = 20

_EXPLANATIONS = {
    Problem.DAMAGED: _("This file is damaged or cut short, so I couldn't read it."),
    Problem.EMPTY: _("This file has no text in it."),
    Problem.LOCKED: _("This file needs a password. Attach a copy without one."),
    Problem.NO_TEXT: _("This PDF has pictures but no text, like a scan."),
    Problem.OLD_FORMAT: _(
        "This file is in a format that I can't read, like .doc, .ppt or .xlsb. "
        "Save it as .docx, .pptx, .xlsx or PDF."
    ),
    Problem.PARTLY_READ: _("This file is very long, so I read only the first part. All of it is stored."),
    Problem.PROTECTED: _(
        "This file is encrypted or protected against copying (DRM). Attach a copy without the protection."
    ),
    Problem.TOO_HEAVY: _("This file took too much time or memory to read."),
    Problem.UNKNOWN_ENCODING: _("I couldn't tell how this text is encoded. Save it as UTF-8."),
    Problem.UNKNOWN_KIND: _(
        "I can read photos, recordings, text, documents, spreadsheets, slides, e-books and email, "
        "but not this. If it's text, save it as UTF-8."
    ),
}
_PARTS = {
    "chapters": _("chapters that are missing from the file"),
    "charts": _("charts and diagrams"),
    "comments": _("comments"),
    "equations": _("the layout of equations"),
    "files": _("embedded files"),
    "forms": _("form fields"),
    "frames": _("pages or frames after the first"),
    "handwriting": _("handwriting"),
    "notes": _("footnotes"),
    "pictures": _("pictures"),
    "text_boxes": _("text boxes"),
}


def explain(problem: str) -> str:
    """Say why a file was not read, or not to its end."""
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
    yield from _about_scans(notes)
    yield from _about_pages(notes)
    yield from _about_parts(notes)
    yield from _about_characters(notes)


def _about_scans(notes: Notes) -> Iterator[str]:
    scanned, unread = notes.get("scanned_pages", []), notes.get("unread_pages", [])
    if scanned:
        yield ngettext(
            "Page %(pages)s was read from a scan, so it may have mistakes.",
            "Pages %(pages)s were read from scans, so they may have mistakes.",
            len(scanned),
        ) % {"pages": _ranges(scanned)}
    if pages := notes.get("cut_pages"):
        yield ngettext(
            "The end of page %(pages)s was not read.",
            "The ends of pages %(pages)s were not read.",
            len(pages),
        ) % {"pages": _ranges(pages)}
    if unread and notes.get("scanning"):
        yield ngettext(
            "Page %(pages)s is a scan, and has not been read yet.",
            "Pages %(pages)s are scans, and have not been read yet.",
            len(unread),
        ) % {"pages": _ranges(unread)}
    elif unread:
        yield ngettext(
            "Page %(pages)s was not read: it has no readable text, like a scan.",
            "Pages %(pages)s were not read: they have no readable text, like scans.",
            len(unread),
        ) % {"pages": _ranges(unread)}
    if notes.get("scan", {}).get("lacks_model"):
        if "ocr" in notes["scan"]:
            yield gettext("A model that can see pictures may be able to read more.")
        else:
            yield gettext("Reading scans takes a model that can see pictures, or Tesseract on the server.")
    if len(scanned) + len(unread) > MOST_SCANNED_PAGES:
        yield gettext("At most %(most)d scanned pages of a file are read.") % {"most": MOST_SCANNED_PAGES}


def _about_pages(notes: Notes) -> Iterator[str]:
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


def _about_parts(notes: Notes) -> Iterator[str]:
    if left_out := notes.get("left_out"):
        parts = ", ".join(str(words) for part, words in _PARTS.items() if part in left_out)
        yield gettext("Not read: %(parts)s.") % {"parts": parts}
    if names := notes.get("unread_files"):
        listed = ", ".join([*names[:MOST_FILE_NAMES], *["…"] * (len(names) > MOST_FILE_NAMES)])
        yield gettext("This email's attachments were not read: %(names)s.") % {"names": listed}
    if count := notes.get("uncalculated_formulas"):
        yield ngettext(
            "%(count)d formula has no saved result. Open the file in a spreadsheet program and save it.",
            "%(count)d formulas have no saved result. Open the file in a spreadsheet program and save it.",
            count,
        ) % {"count": count}
    if notes.get("has_hidden_text"):
        yield gettext("Text that the page hides is left out.")
    if notes.get("is_cut_short"):
        yield gettext("The file is cut short, so its end is missing.")


def _about_characters(notes: Notes) -> Iterator[str]:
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
