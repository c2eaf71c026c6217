"""Word a step for the person, in Pippa's voice. It is translated for each reader."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from conversations.models import Step
from conversations.models.steps import RECALL_PAGES
from pippa.base import hidden_characters
from pippa.base.text import one_line

LONGEST_SUBJECT = 80


def host(url: str) -> str:
    with suppress(ValueError):
        return (urlsplit(url).hostname or url).removeprefix("www.")
    return url


class Wording(NamedTuple):
    doing: StrOrPromise
    """Never shown alone: `_STATUSES` completes it, so a translation may leave it unfinished."""
    done: StrOrPromise
    argument: str = ""
    """The argument that `%(subject)s` stands for."""
    shorten: Callable[[str], str] = str


_WORDINGS = {
    "search_memory": Wording(
        _("Looking back for “%(subject)s”"), _("Looked back for “%(subject)s”"), "query"
    ),
    "read_attachment": Wording(_("Reading %(subject)s"), _("Read %(subject)s"), "name"),
    "remember": Wording(_("Making a note"), _("Made a note")),
    "forget": Wording(_("Forgetting something"), _("Forgot something")),
    "web_search": Wording(_("Searching for “%(subject)s”"), _("Searched for “%(subject)s”"), "query"),
    "read_page": Wording(_("Reading %(subject)s"), _("Read %(subject)s"), "url", host),
    RECALL_PAGES: Wording(
        _("Looking again at what I read on the web"), _("Looked again at what I read on the web")
    ),
    "set_reminder": Wording(_("Setting a reminder"), _("Set a reminder for you")),
    "list_reminders": Wording(_("Checking your reminders"), _("Checked your reminders")),
    "cancel_reminder": Wording(_("Cancelling a reminder"), _("Cancelled a reminder")),
}
_ANY_TOOL = Wording(_("Using %(subject)s"), _("Used %(subject)s"))

_STATUSES: dict[str, StrOrPromise] = {
    Step.Status.RUNNING: _("%(doing)s…"),
    Step.Status.AWAITING_APPROVAL: _("%(doing)s needs your go-ahead"),
    Step.Status.FAILED: _("%(doing)s didn't work"),
    Step.Status.DECLINED: _("%(doing)s was declined"),
    Step.Status.UNKNOWN: _("%(doing)s was cut off, so I don't know if it went through"),
}

_REASONS: dict[str, StrOrPromise] = {
    Step.Reason.TOOL_ASKS: _("I only do this when you allow it."),
    Step.Reason.REPEAT: _("I may have done this already for this message, so it could happen twice."),
    Step.Reason.READ_OUTSIDE: _("I've just read something from outside, so I'm checking that you want this."),
    Step.Reason.PRIVATE: _("This conversation is private, and this would send something out of it."),
    Step.Reason.PERSON: _("You said no, so I didn't do it."),
    Step.Reason.NEXT_MESSAGE: _("You sent another message, so I didn't do it."),
    Step.Reason.EXPIRED: _("A day went by without an answer, so I didn't do it."),
    Step.Reason.STOPPED: _("You stopped me before this finished."),
    Step.Reason.INTERRUPTED: _("I was interrupted before this finished."),
}
_WHY_THE_TOOL_ASKS: dict[str, StrOrPromise] = {
    "read_page": _("This address didn't come from you, a search or a page, and the site will see all of it."),
    **dict.fromkeys(("remember", "forget"), _("I'm not sure that this came from you, so I'm checking.")),
}


def line(step: Step) -> str:
    """Return the one line that stands for a step in the conversation."""
    wording = _WORDINGS.get(step.tool, _ANY_TOOL)
    given = step.parsed_arguments.get(wording.argument) if wording.argument else None
    if isinstance(given, str) and given.strip():
        subject = wording.shorten(given)
    else:
        wording, subject = _ANY_TOOL if wording.argument else wording, step.tool.replace("__", ": ", 1)
    values = {"subject": hidden_characters.escaped(one_line(subject, LONGEST_SUBJECT))}
    if step.status == Step.Status.DONE:
        return str(wording.done) % values
    return str(_STATUSES[step.status]) % {"doing": str(wording.doing) % values}


def explanation(step: Step) -> str:
    """Say why a step awaits consent, or why it has no result."""
    if step.reason == Step.Reason.TOOL_ASKS and step.tool in _WHY_THE_TOOL_ASKS:
        return str(_WHY_THE_TOOL_ASKS[step.tool])
    return str(_REASONS.get(step.reason, ""))


def activity(steps: Sequence[Step]) -> str:
    """Return Pippa's sentence while one of these steps runs or waits. Some clients show nothing else."""
    if running := [step for step in steps if step.status == Step.Status.RUNNING]:
        return line(running[0])
    if waiting := [step for step in steps if step.status == Step.Status.AWAITING_APPROVAL]:
        return _("%(request)s. Allow it in Pippa, or send another message to skip it.") % {
            "request": line(waiting[0])
        }
    return ""


def activity_beside(steps: Sequence[Step]) -> str:
    """Return her sentence for a screen that draws the steps, where `activity` would repeat one."""
    statuses = {step.status for step in steps}
    if Step.Status.RUNNING in statuses:
        return str(_("I'm on it."))
    return str(_("I'm waiting for your answer.")) if Step.Status.AWAITING_APPROVAL in statuses else ""
